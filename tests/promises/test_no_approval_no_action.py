"""Promise 3: a call that asks runs only once the asker has approved exactly what they were shown."""

import pytest

from tests.harness.model import call, mail, task
from tests.harness.office import email


@pytest.mark.both_databases
async def test_mail_leaves_only_on_approve_and_names_the_asker(mailing):
    office = mailing
    card = (await office.dm(office.priya, "write to Dana", mail(), "It's sent.")).only
    assert "Run this action?" in card.plain
    assert "Sending email always needs approval" in card.plain
    assert card.buttons == ["Approve", "Deny", "Deny with note", "Edit"]
    assert office.slack.mail == []

    answer = await office.press(office.priya, card, "Approve")

    (sent,) = office.slack.mail
    assert sent.recipients == ["dana@press.example"]
    assert sent.message["From"] == "Priya Nair via Behalf <behalf@acme.example>"
    assert sent.message["Reply-To"] == office.priya.email
    assert sent.body.startswith("Hi Dana")
    assert answer.only.plain == "It's sent.\n✓ Sent to dana@press.example."
    assert "Approved — done" in card.plain
    assert card.buttons == []


@pytest.mark.both_databases
async def test_a_denied_call_is_not_run_and_raises_no_second_card(mailing):
    office = mailing
    card = (await office.dm(office.priya, "write to Dana", mail(), mail(), mail(to="Dana <dana@PRESS.example>"))).only

    answer = await office.press(office.priya, card, "Deny")

    assert answer.cards == []
    assert answer.text.count("This was denied") == 3
    assert "Denied — not run" in card.plain
    assert card.buttons == []
    assert office.slack.mail == []


async def test_nobody_else_can_decide_and_the_card_still_works(mailing):
    office = mailing
    card = (await office.dm(office.priya, email())).only

    for other, label in [(office.maya, "Approve"), (office.olga, "Approve"), (office.ravi, "Deny")]:
        assert "Only the person who asked" in await office.press_in_vain(other, card, label)
    assert office.slack.mail == []

    await office.press(office.priya, card, "Approve")
    assert len(office.slack.mail) == 1


@pytest.mark.both_databases
async def test_each_call_of_one_turn_resolves_alone(mailing):
    office = mailing
    card = (await office.dm(office.priya, "do all three", call("tasks_list") + mail("One") + mail("Two"))).only

    await office.approve_only(office.priya, card, 2)

    assert office.model.prompts[-1].results == [
        "No tasks match.",
        "This was denied, so it was not run. Don't try it again.",
        "Sent to dana@press.example.",
    ]
    assert [each.message["Subject"] for each in office.slack.mail] == ["Two"]


@pytest.mark.both_databases
async def test_a_later_call_does_not_run_ahead_of_a_card(office):
    await office.slash(office.maya, "rule add ask projects_create project:*")
    card = (await office.dm(office.priya, "set up", call("projects_create", name="q3") + task("First", "q3"))).only

    await office.press(office.priya, card, "Approve")

    assert office.tasks() == ["First"]


async def test_the_card_shows_what_will_run_and_not_what_was_written(mailing):
    office = mailing
    await office.slash(office.maya, "rule add ask write project:general")
    written = mail("Hi\r\nBcc: spy@evil.example", to="Dana <dana@аcme.example>") + task("x", assignee="ravi")

    card = (await office.dm(office.priya, "go", written)).only

    assert "To: dana@xn--cme-5cd.example" in card.plain
    assert "Subject: Hi Bcc: spy@evil.example" in card.plain
    assert "Assignee: Ravi Patel (@ravi)" in card.plain
    await office.press(office.priya, card, "Approve all")
    (sent,) = office.slack.mail
    assert sent.recipients == ["dana@xn--cme-5cd.example"]
    assert sent.message["Bcc"] is None


@pytest.mark.parametrize("length", [20_000, 100_000])
async def test_long_input_is_never_approved_unseen(mailing, length):
    office = mailing
    body = "word " * (length // 5 - 1) + "TAIL"
    card = (await office.dm(office.priya, "write at length", mail(body=body))).only
    assert "TAIL" not in card.plain

    await office.press(office.priya, card, "Approve")
    assert office.slack.mail == []
    read = ""
    while "Next" in (view := office.slack.views(office.priya)[-1]).buttons:
        assert view.submit_label is None
        read += view.plain
        await office.slack.click(office.priya, view, "Next")
    read += view.plain
    assert read.count("word") == body.count("word")
    assert "TAIL" in read

    await office.slack.submit(office.priya, view)
    await office.idle()
    assert office.slack.mail[0].body.startswith(body)
    assert "Approved — done" in card.plain


@pytest.mark.both_databases
async def test_a_card_expires_and_the_model_is_told(unstarted):
    office = unstarted
    await office.start(BEHALF_APPROVAL_SECONDS=0.5)
    await office.grant_email()
    office.model.on("write", mail())
    await office.slack.say(office.priya, office.slack.dm(office.priya), "write")
    card = await office.slack.until(lambda: next((m for m in office.slack.bot_messages if "Deny" in m.buttons), None))
    as_first_shown = card.snapshot()

    await office.slack.until(lambda: "expired without a decision" in card.plain)
    assert "already expired" in await office.press_in_vain(office.priya, as_first_shown, "Approve")

    assert card.buttons == []
    assert office.slack.mail == []
    assert "expired without a decision" in office.model.prompts[-1].results[0]


async def test_other_messages_leave_a_card_waiting_and_yes_only_points_to_it(mailing):
    office = mailing
    card = (await office.dm(office.priya, "write", mail())).only

    assert "Press Approve" in (await office.dm(office.priya, "Yes!")).text
    assert (await office.dm(office.priya, "what else?", "Nothing.")).text == "Nothing."

    assert "waiting for the person" in office.model.prompts[-1].text
    assert card.buttons == ["Approve", "Deny", "Deny with note", "Edit"]
    assert office.slack.mail == []


@pytest.mark.both_databases
async def test_a_new_draft_withdraws_the_old_card_and_leaves_others(mailing):
    office = mailing
    old = (await office.dm(office.priya, "write", mail(body="Long"))).only
    other = (await office.dm(office.priya, "and another", mail("Invoice"))).only

    new = (await office.dm(office.priya, "shorter", mail(body="Short"))).only

    assert "Withdrawn — not run" in old.plain
    assert (old.buttons, other.buttons, new.buttons) == (
        [],
        ["Approve", "Deny", "Deny with note", "Edit"],
        ["Approve", "Deny", "Deny with note", "Edit"],
    )


@pytest.mark.both_databases
async def test_an_approval_does_not_cover_an_audience_that_grew_after_the_card(secretive):
    office = secretive
    await office.project(office.priya, "notes")
    await office.slash(office.priya, "my rule add ask write project:notes")
    copy = [call("docs_read", project="board", title="Budget"), task("CANARY copy", "notes")]
    card = (await office.dm(office.priya, "copy it", *copy)).only
    await office.slash(office.priya, "project share notes everyone read")

    again = await office.press(office.priya, card, "Approve")

    assert "CANARY copy" not in office.tasks()
    assert card.buttons == []
    assert "where more people can read it" in again.cards.only.plain
    await office.press(office.priya, again.only, "Approve")
    assert "CANARY copy" in office.tasks()


@pytest.mark.both_databases
async def test_an_approval_does_not_cover_targets_that_the_call_gained_after_the_card(office):
    await office.project(office.maya, "payroll", "everyone edit")
    await office.dm(office.maya, "tasks_create project=general title=Lunch")
    await office.slash(office.priya, "my rule add ask read project:*")
    card = (await office.dm(office.priya, "tasks_list")).only
    await office.dm(office.maya, "tasks_create project=payroll title=CANARY")

    again = await office.press(office.priya, card, "Approve")

    assert "CANARY" not in again.text + card.plain
    assert len(again.cards) == 1


async def test_a_long_result_and_wide_characters_fit_the_cards_update(office):
    await office.dm(office.priya, f"docs_write project=general title=Long content={'語' * 20_000}")
    await office.slash(office.priya, "my rule add ask read doc:general/long")
    card = (await office.dm(office.priya, "docs_read project=general title=Long")).only

    answer = await office.press(office.priya, card, "Approve")

    assert card.buttons == []
    assert answer.text.count("語") == 20_000


async def test_a_card_loses_its_buttons_even_if_slack_refuses_its_update(mailing):
    office = mailing
    card = (await office.dm(office.priya, email())).only
    office.slack.fail("chat.update", "invalid_blocks")

    told = await office.press(office.priya, card, "Deny")

    assert card.buttons == []
    assert "Denied — not run" in told.text
