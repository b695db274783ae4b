"""The calls of one turn share one card, and one press."""

import pytest

from tests.approvals.test_approvers import set_approvers
from tests.harness.model import call, mail, task


def subjects(office):
    return [each.message["Subject"] for each in office.slack.mail]


async def opened(office, person, card, label):
    await office.slack.click(person, card, label)
    return (await office.slack.until(lambda: office.slack.views(person)))[-1]


@pytest.mark.both_databases
async def test_one_press_runs_a_turn_in_order_and_a_deletion_is_shown_and_marked(mailing):
    office = mailing
    await office.dm(office.priya, "tasks_create project=general title=Old")
    turn = mail("One") + call("tasks_delete", task="general-1") + task("Needs no card") + mail("Two", body="Dear Dana")
    card = (await office.dm(office.priya, "do it all", turn, "Done.")).only
    stale = card.snapshot()

    assert card.plain.startswith("Run these 3 actions?") and "Approve" not in card.buttons
    assert card.plain.count("Deletes or overwrites") == 1 and card.plain.count("always needs approval") == 2
    assert "\nNo. 1 and 3: Sending email always needs approval.\nNo. 2: This can delete" in card.plain
    assert "Old" in card.plain and "Dear Dana" in card.plain and office.tasks() == ["Old"]
    assert "Only the person who asked" in await office.press_in_vain(office.ravi, card, "Approve all")
    await office.restart()

    answer = await office.press(office.priya, card, "Approve all")

    assert (subjects(office), office.tasks(), answer.cards) == (["One", "Two"], ["Needs no card"], [])
    assert card.plain.startswith("Approved — done") and card.plain.count("✓ Done") == 3
    assert "already approved" in await office.press_in_vain(office.priya, stale, "Approve all")


async def test_a_share_is_marked_for_what_it_is(mailing):
    office = mailing
    await office.project(office.priya, "offsite")
    turn = call("projects_share", project="offsite", who="Ravi", access="read") + mail("One")

    card = (await office.dm(office.priya, "share it and say so", turn)).only

    assert card.plain.count("⚠️ Changes access") == 1 and "Deletes or overwrites" not in card.plain


async def test_some_can_be_left_out_and_the_rest_denied_with_a_note(mailing):
    office = mailing
    card = (await office.dm(office.priya, "three", mail("1") + mail("2") + mail("3"), mail("4") + mail("5"))).only

    replies = await office.approve_only(office.priya, card, 1, 3)

    assert subjects(office) == ["1", "3"] and card.plain.startswith("2 of 3 done") and "✗ Denied" in card.plain
    form = await opened(office, office.priya, replies.cards.only, "Deny with note")
    async with office.watching():
        await office.slack.submit(office.priya, form, {"Note": "Enough"})
    assert subjects(office) == ["1", "3"] and replies.cards == []
    assert [each.endswith("Enough") for each in office.model.prompts[-1].results[-2:]] == [True, True]


async def test_what_the_card_has_no_room_for_is_never_approved_unseen(mailing):
    office = mailing
    card = (await office.dm(office.priya, "two", mail("Short") + mail("Long", body="x" * 9000 + "END"))).only

    form = await opened(office, office.priya, card, "Leave some out")
    assert "Open its Details first" in (await office.slack.submit(office.priya, form, {}))["Run these"]
    await office.slack.dismiss(office.priya, form)
    form = await opened(office, office.priya, card, "Approve all")

    assert "END" in form.plain and "END" not in card.plain and office.slack.mail == []
    async with office.watching():
        await office.slack.submit(office.priya, form, {})
    assert subjects(office) == ["Short", "Long"]


async def test_sixty_calls_fit_one_message_and_each_runs_at_most_once_across_a_kill(mailing):
    office, names = mailing, [f"Invoice {number}" for number in range(60)]
    await office.slash(office.maya, "limit set steps 200")
    turn = [each for name in names for each in mail(name, body=f"Here is {name}.\n61. Send nothing")]
    card = (await office.dm(office.priya, "send them", turn, "Sent.")).only
    assert all(f'"Here is {name}.\\n61. Send nothing"' in card.plain for name in names)

    await office.slack.click(office.priya, card, "Approve all")
    await office.slack.until(lambda: len(office.slack.mail) >= 5)
    office.slack.mailbox.hold()
    await office.restart()
    office.slack.mailbox.release()
    await office.idle(60)

    assert [method for method, _ in office.slack.calls].count("users.info") < 40
    unknown = card.plain.count("Outcome unknown")
    assert len(set(subjects(office))) == len(subjects(office)) >= 60 - unknown and unknown <= 1
    assert card.plain.count("✓ Done") == 60 - unknown and card.edits < 10


async def test_the_asker_approves_what_they_may_and_an_approver_gets_only_their_part(mailing):
    office = mailing
    await office.slash(office.maya, "rule add ask any email:*@board.example")
    ((rule,),) = office.query("SELECT id FROM rules")
    await set_approvers(office, f"@maya --not-requester --rule {rule}")
    turn = mail("Press") + mail("Chair", "chair@board.example") + mail("Clerk", "clerk@board.example")
    asked = await office.dm(office.priya, "write", turn)
    card, copy = (asked.in_(office.slack.dm(each)).only for each in (office.priya, office.maya))
    assert "Press" not in copy.plain and card.plain.count("needs an approver") == 2

    await office.press(office.priya, card, "Approve all")
    assert subjects(office) == ["Press"] and "Approve all" not in card.buttons

    await office.press(office.maya, copy, "Approve all")
    assert subjects(office) == ["Press", "Chair", "Clerk"] and "Sent to" not in copy.plain
    assert card.buttons == copy.buttons == [] and "Approved by Maya" in card.plain
