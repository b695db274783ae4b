"""Promise 5: no retry, double click or restart repeats a change."""

import asyncio

import pytest

from tests.harness.model import hang, mail, task
from tests.harness.office import email
from tests.promises.scenes import approve_a_deletion_and_hold_its_decision


@pytest.mark.both_databases
async def test_one_post_is_one_request_however_often_it_arrives(office):
    await office.mention(office.priya, office.launch, "tasks_create project=general title=Once")

    async with office.watching() as more:
        await office.slack.redeliver(office.last_said)
        await office.slack.edit(office.last_said, "@Behalf tasks_create project=general title=Twice")
        await office.restart()
        await office.slack.redeliver(office.last_said)

    assert more == []
    assert office.tasks() == ["Once"]


@pytest.mark.both_databases
async def test_racing_clicks_have_one_ending_and_at_most_one_effect(mailing):
    office = mailing
    for number, labels in enumerate([("Approve", "Approve"), ("Approve", "Deny"), ("Deny", "Approve")]):
        card = (await office.dm(office.priya, email(f"Race {number}"))).only
        shown = card.snapshot()

        await asyncio.gather(*(office.slack.click(office.priya, shown, label) for label in labels * 3))
        await office.idle()

        sent = [each for each in office.slack.mail if each.message["Subject"] == f"Race {number}"]
        assert (len(sent), card.plain.splitlines()[0]) in [(1, "Approved — done"), (0, "Denied — not run")]
    assert office.query("SELECT count(*) FROM records WHERE event = 'approval'") == [(3,)]


@pytest.mark.both_databases
async def test_a_model_that_repeats_a_change_gets_the_first_outcome(mailing):
    office = mailing
    turns = [task("Once") + task("Once", " General") + mail() + mail(), task("Once"), mail()]
    card = (await office.dm(office.priya, "go", *turns)).only

    answer = await office.press(office.priya, card, "Approve")

    assert office.tasks() == ["Once"]
    assert len(office.slack.mail) == 1
    said, _, receipt = answer.text.partition("✓")
    assert [text.count(done) for text in (said, receipt) for done in ("Created general-1", "Sent to")] == [3, 3, 1, 1]


@pytest.mark.both_databases
async def test_a_kill_between_claim_and_result_is_unknown_and_never_retried(mailing):
    office = mailing
    card = (await office.dm(office.priya, "write", mail(), mail(), "It's sent!")).only
    office.slack.mailbox.hold()
    await office.slack.click(office.priya, card, "Approve")
    await office.slack.until(lambda: office.slack.mail)

    async with office.watching() as told:
        office.behalf.kill()
        office.slack.mailbox.release()
        await office.start()

    assert len(office.slack.mail) == 1
    assert "It is unknown whether my attempt to send an email went through" in told.only.plain
    assert "outcome unknown" in card.plain


async def approve_a_mail_and_hold_its_envelope(office):
    card = (await office.dm(office.priya, email())).only
    office.slack.mailbox.hold("RCPT")
    await office.slack.click(office.priya, card, "Approve")
    await office.slack.until(lambda: office.slack.mailbox.addressed)
    return card


async def test_a_kill_while_connecting_loses_nothing(mailing):
    office = mailing
    card = await approve_a_mail_and_hold_its_envelope(office)

    office.behalf.kill()
    office.slack.mailbox.release()
    await office.start()
    await office.idle()

    assert len(office.slack.mail) == 1
    assert "Approved — done" in card.plain


@pytest.mark.parametrize(
    ("person", "command"), [("priya", "stop"), ("maya", "rule add never any email:*@press.example")]
)
async def test_a_stop_or_a_rule_that_comes_while_connecting_still_holds(mailing, person, command):
    office = mailing
    card = await approve_a_mail_and_hold_its_envelope(office)

    await office.slash(getattr(office, person), command)
    office.slack.mailbox.release()
    await office.idle()

    assert office.slack.mail == []
    assert "not run" in card.plain.lower()


@pytest.mark.both_databases
async def test_a_kill_after_a_workspace_change_does_not_repeat_it(office):
    office.model.on("add it", task("Once"), hang, task("Once"))
    await office.slack.say(office.priya, office.slack.dm(office.priya), "add it")
    await office.slack.until(lambda: len(office.model.prompts) == 2)

    async with office.watching() as told:
        await office.restart()

    assert office.tasks() == ["Once"]
    assert "Created general-1" in told.only.plain


@pytest.mark.both_databases
async def test_a_kill_while_slack_takes_the_card_does_not_post_it_twice(mailing):
    office, dm = mailing, mailing.slack.dm(mailing.priya)
    held = office.slack.hold("chat.postMessage", when=lambda args: args["channel"] == dm.id)
    await office.slack.say(office.priya, dm, email())
    await office.slack.until(lambda: held.calls)

    office.behalf.kill()
    held.release()
    await office.start()
    await office.idle()

    (card,) = (each for each in office.slack.bot_messages if each.channel is dm)
    await office.press(office.priya, card, "Deny")
    assert card.buttons == []


async def test_a_post_whose_answer_is_lost_is_not_posted_again(office):
    office.slack.fail("chat.postMessage", status=500, after=True)

    assert (await office.mention(office.priya, office.launch, "hello", "Hi.")).only.plain == "Hi."


async def test_a_new_draft_does_not_set_off_what_waited_behind_the_old_one(mailing):
    office = mailing
    await office.dm(office.priya, "mail Dana and add a follow-up", mail() + task("Follow up"))

    again = await office.dm(office.priya, "make it warmer", mail(body="Dear Dana") + task("Follow up"))
    before_approval = office.tasks()
    await office.press(office.priya, again.cards.only, "Approve")

    assert (before_approval, office.tasks()) == ([], ["Follow up"])


@pytest.mark.both_databases
async def test_a_call_that_is_stopped_between_its_decision_and_its_claim_is_not_run(office):
    card, held = await approve_a_deletion_and_hold_its_decision(office)

    await office.slash(office.priya, "stop")
    held.release()
    await office.idle()

    assert office.tasks() == ["Keep"]
    assert "Withdrawn — not run" in card.plain
