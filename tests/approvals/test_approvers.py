"""Who may decide a card besides its asker, and who is shown it."""

import pytest

from tests.apps.scenes import fill_in
from tests.harness.model import call, leak, mail, task
from tests.harness.office import email
from tests.home.tab import Tab


async def set_approvers(office, words):
    assert "are decided by" in await office.slash(office.maya, f"approvers set {words}")


def cards_of(office, person):
    """The messages in their DM on which they can still decide something."""
    return [
        each for each in office.slack.bot_messages if each.channel is office.slack.dm(person) and "Deny" in each.buttons
    ]


def copy_for(office, replies, person):
    return replies.in_(office.slack.dm(person)).only


@pytest.mark.both_databases
async def test_a_second_person_decides_and_every_copy_shows_it(mailing):
    office = mailing
    await set_approvers(office, "@maya @design --not-requester")
    asked = await office.dm(office.priya, email())
    own, mayas, ravis = (copy_for(office, asked, each) for each in (office.priya, office.maya, office.ravi))
    assert "Approve" not in own.buttons
    assert "needs a second person" in await office.press_in_vain(office.priya, mayas, "Approve")
    assert "aren't among" in await office.press_in_vain(office.gus, mayas, "Approve")
    assert "dana@press.example for Priya" in await office.slash(office.ravi, "approvals")
    stale = mayas.snapshot()
    await office.restart()

    told = await office.press(office.ravi, ravis, "Approve")

    assert [each.message["Reply-To"] for each in office.slack.mail] == ["priya@acme.example"]
    assert [("Approved by Ravi" in each.plain, each.buttons) for each in (own, mayas, ravis)] == [(True, [])] * 3
    assert "Sent to" in copy_for(office, told, office.priya).plain
    assert "Sent to" not in ravis.plain
    assert "already approved" in await office.press_in_vain(office.maya, stale, "Deny")


async def test_any_member_decides_in_the_approvals_channel(mailing):
    office = mailing
    await set_approvers(office, "everyone in #contractors")
    asked = await office.dm(office.priya, "mail her", mail(), leak)
    copy = asked.in_(office.contractors).only
    assert "Approve" in copy_for(office, asked, office.priya).buttons
    assert "aren't among" in await office.press_in_vain(office.gus, copy, "Deny")

    _, replies = await fill_in(office, office.maya, copy, "Deny with note", {"Note": "Not yet"})

    assert "Maya Chen's note: Not yet" in copy_for(office, replies, office.priya).plain
    assert office.slack.mail == []


async def test_a_card_reaches_someone_who_cannot_read_its_sources_only_once_the_asker_agrees(secretive):
    office = secretive
    await set_approvers(office, "@maya @ravi --not-requester")
    asked = await office.dm(office.priya, "tasks_delete task=board-1")
    own, mayas = copy_for(office, asked, office.priya), copy_for(office, asked, office.maya)
    assert asked.in_(office.slack.dm(office.ravi)) == []
    assert "hasn't agreed" in await office.press_in_vain(office.ravi, mayas, "Approve")
    assert "Nothing is waiting" in await office.slash(office.ravi, "approvals")

    ravis = copy_for(office, await office.press(office.priya, own, "Send to approvers"), office.ravi)
    await office.press(office.ravi, ravis, "Approve")

    assert office.tasks() == []


@pytest.mark.parametrize("second_person", [False, True])
async def test_only_the_asker_lifts_the_warning_of_a_wider_audience(secretive, second_person):
    office = secretive
    await office.grant_email()
    await set_approvers(office, f"@maya{' --not-requester' * second_person}")
    own = (await office.dm(office.priya, "send", call("docs_read", project="board", title="Budget"), mail())).only
    await office.press_in_vain(office.maya, own, "Deny")

    if second_person:
        sent = await office.press(office.priya, own, "Send to approvers")
        assert office.slack.mail == []
        await office.press(office.maya, sent.only, "Approve")
    else:
        await office.press(office.priya, own, "Approve")

    assert len(office.slack.mail) == 1


async def test_a_rules_approvers_hold_even_where_an_earlier_row_or_rule_asks(mailing):
    office = mailing
    await office.slash(office.priya, "my rule add ask any email:*")
    await office.slash(office.maya, "rule add ask any email:*@press.example")
    await set_approvers(office, "@ravi --not-requester --rule 2")

    to_press = await office.dm(office.priya, email())
    elsewhere = await office.dm(office.priya, email(to="sam@other.example"))

    assert to_press.cards.only.channel is office.slack.dm(office.ravi)
    assert elsewhere.cards.only.channel is office.slack.dm(office.priya)


async def test_a_yes_counts_only_from_someone_who_may_still_give_it(mailing):
    office = mailing
    before = (await office.dm(office.priya, email())).cards.only
    stale = before.snapshot()
    await set_approvers(office, "@design --not-requester")

    assert "needs a second person" in await office.press_in_vain(office.priya, stale, "Approve")
    ravis = await office.slack.until(lambda: cards_of(office, office.ravi))
    await office.slack.set_group(office.slack.groups["design"], [office.priya, office.maya], notify=False)
    mayas = (await office.press(office.ravi, ravis[0], "Approve")).cards.only

    assert mayas.channel is office.slack.dm(office.maya)
    assert office.slack.mail == []


async def test_nobody_gets_round_a_second_person_with_a_rule_of_their_own(posting):
    office = posting
    await set_approvers(office, "@maya --not-requester")
    await office.slash(office.priya, "my rule add allow any connection:slack")

    asked = await office.dm(office.priya, "slack_post channel=general text=Hello")

    assert asked.in_(office.general) == []
    assert "Always allow" not in asked.buttons


async def test_an_approver_lends_no_access_and_must_open_a_long_input_themselves(careful):
    office = careful
    await office.project(office.maya, "hr", "@priya edit")
    await set_approvers(office, "@maya")
    asked = await office.dm(office.priya, "add", task("Long", "hr", notes="x" * 9000))
    own, mayas = copy_for(office, asked, office.priya), copy_for(office, asked, office.maya)
    await office.slack.click(office.priya, own, "Details")
    await office.slash(office.maya, "project unshare hr @priya")

    await office.slack.click(office.maya, mayas, "Approve")
    [form] = await office.slack.until(lambda: office.slack.views(office.maya))
    assert "Approve" in mayas.buttons
    async with office.watching():
        await office.slack.submit(office.maya, form, {})

    assert "Approved — but not run" in own.plain
    assert office.tasks() == []


async def test_a_rule_that_nobody_could_satisfy_is_refused(mailing):
    office = mailing
    assert "Nobody could approve" in await office.slash(office.maya, "approvers set @gus --not-requester")
    assert "Nobody could approve" in await office.slash(office.maya, "approvers set @ravi in #leadership")
    assert "other organisations" in await office.slash(office.maya, "approvers set everyone in #partners")
    assert "Only admins" in await office.slash(office.priya, "approvers set @ravi")
    assert "one person" in await office.slash(office.maya, "approvers set @maya --not-requester")

    assert "nobody who could give it" in (await office.dm(office.maya, email())).only.plain
    assert office.query("SELECT outcome FROM records WHERE event = 'decision'") == [("refuse",)]


async def test_an_approver_whom_a_never_rule_keeps_from_a_source_finds_the_card_nowhere(office):
    await office.dm(office.priya, "tasks_create project=general title=CANARY")
    await office.slash(office.maya, "rule add never read project:general for @ravi")
    await set_approvers(office, "@maya @ravi")

    asked = await office.dm(office.priya, "tasks_delete task=general-1")

    assert asked.in_(office.slack.dm(office.ravi)) == []
    assert "Nothing is waiting" in await office.slash(office.ravi, "approvals")
    assert "CANARY" not in (await Tab.opened(office, office.ravi)).text
    assert "hasn't agreed" in await office.press_in_vain(office.ravi, copy_for(office, asked, office.maya), "Approve")


async def test_an_approvers_approve_all_covers_only_the_cards_that_were_sent_there(careful):
    office = careful
    await office.project(office.priya, "board", "#leadership edit")
    await set_approvers(office, "@maya --not-requester in #launch")
    asked = await office.dm(office.priya, "add", task("Unseen", "board") + task("One") + task("Two"))
    last = asked.in_(office.launch).with_button("Approve all").only

    shown = last.plain
    await office.press(office.maya, last, "Approve all")

    assert office.tasks() == ["One", "Two"]
    assert "Run these 2 actions?" in shown and "Unseen" not in shown


async def test_cards_go_by_dm_once_their_channel_is_shared_outside_or_archived(mailing):
    office = mailing
    await set_approvers(office, "@maya --not-requester in #launch")
    await office.slack.join(office.olga, office.launch)

    assert (await office.dm(office.priya, email())).cards.only.channel is office.slack.dm(office.maya)

    await set_approvers(office, "@maya --not-requester in #leadership")
    office.leadership.archived = True
    # Any event about a channel makes Behalf look at it again.
    await office.slack.join(office.ravi, office.leadership)

    assert (await office.dm(office.priya, email("Two"))).cards.only.channel is office.slack.dm(office.maya)
