"""From a channel in two presses: Continue in DM, and then a card that can tell the thread how it ended."""

from types import SimpleNamespace

import pytest

from bot.approvals.telling import outcome_of
from storage.approvals import CardState
from storage.runs import CallState, EndReason
from tests.harness.model import call, mail
from tests.harness.office import email

AND_TELL = "Approve and tell #launch"


async def card_from(office, channel, text, *turns):
    offer = (await office.mention(office.priya, channel, text, *turns)).with_button("Continue in DM").only
    asked = await office.press(office.priya, offer, "Continue in DM")
    return asked.in_(office.slack.dm(office.priya)).with_button("Deny").only


def promised(card):
    return "Done for " + card.plain.partition("“Done for ")[2].partition("” If it ends")[0]


@pytest.mark.both_databases
async def test_the_thread_hears_nothing_but_a_neutral_line_and_the_sentence_on_the_card(mailing):
    office, priya, launch = mailing, mailing.priya, mailing.launch
    turns = [mail("<!channel> *Date*"), "I have sent it!", "Her reply was a secret."]
    offer = (await office.mention(priya, launch, "email Dana the date", *turns)).only
    assert offer.plain == "The next step is in a DM with me."

    card = (await office.press(priya, offer, "Continue in DM")).cards.only
    sentence, stale = promised(card), card.snapshot()
    assert offer.plain == "Continued in a DM."
    assert "dana@press.example" in sentence
    assert "⚠️" not in card.plain
    assert "Only the person who asked" in await office.press_in_vain(office.ravi, card, AND_TELL)
    await office.restart()
    replies = await office.press(priya, card, AND_TELL)

    told = replies.in_(launch).only
    assert (told.plain, told.thread_ts) == (sentence, offer.thread_ts)
    assert f"was told: “{sentence}”" in card.plain
    assert "secret" in replies.with_button("Share in #launch").only.plain
    assert "already approved" in await office.press_in_vain(priya, stale, AND_TELL)
    assert len(office.slack.mail) == 1

    plain = await card_from(office, launch, email("Quiet"))
    assert (await office.press(priya, plain, "Approve")).in_(launch) == []
    assert AND_TELL not in (await office.dm(priya, email("From the DM"))).buttons


async def test_a_stack_is_told_once_and_warns_of_what_the_channel_cannot_read(mailing):
    office, priya = mailing, mailing.priya
    await office.project(priya, "hush")
    await office.dm(priya, "tasks_create project=hush title=Layoffs")
    turn = mail("One") + mail("Two") + call("tasks_delete", task="hush-1")
    card = await card_from(office, office.launch, "do three things", turn, "Waiting.", "Finished.")
    assert "may name something that they can't otherwise read" in card.plain
    sentence = promised(card)
    assert "Layoffs" in sentence

    assert (await office.press(priya, card, AND_TELL)).in_(office.launch).only.plain == sentence
    assert (len(office.slack.mail), office.tasks()) == (2, [])


async def test_the_asker_chooses_while_a_second_person_decides(mailing):
    office, priya, maya, launch = mailing, mailing.priya, mailing.maya, mailing.launch
    await office.slash(maya, "approvers set @maya --not-requester")

    async def chosen(subject):
        card = await card_from(office, launch, email(subject))
        await office.press(priya, card, "Tell #launch how it ends")
        [copy] = [
            it for it in office.slack.bot_messages if it.channel is office.slack.dm(maya) and "Deny" in it.buttons
        ]
        assert "#launch" not in " ".join(copy.buttons)
        return card, copy

    card, copy = await chosen("Denied")
    sentence = promised(card)
    assert (await office.press(maya, copy, "Deny")).in_(launch).only.plain == sentence.replace("Done", "Not done", 1)

    card, copy = await chosen("Second thoughts")
    await office.press(priya, card, "Don't tell #launch")
    assert (await office.press(maya, copy, "Approve")).in_(launch) == []

    card, copy = await chosen("Approved")
    sentence = promised(card)
    assert (await office.press(maya, copy, "Approve")).in_(launch).only.plain == sentence


async def test_telling_passes_the_gate_like_share(mailing):
    office, priya = mailing, mailing.priya
    room = office.slack.add_channel("room", [priya, office.ravi], private=True)
    grown = await card_from(office, room, email("Grown"))
    await office.slack.join(office.gus, room)
    replies = await office.press(priya, grown, "Approve and tell #room")
    assert replies.in_(room) == []
    assert "I haven't told #room how this ended. More people read it" in replies.text

    ruled = await card_from(office, office.launch, email("Ruled"))
    await office.slash(office.maya, "rule add never write channel:#launch")
    replies = await office.press(priya, ruled, AND_TELL)
    assert replies.in_(office.launch) == []
    assert "#launch was not told" in ruled.plain
    assert len(office.slack.mail) == 2
    assert AND_TELL not in (await card_from(office, office.launch, email("Not offered"))).buttons


async def test_a_long_input_is_read_before_it_is_approved_and_told(mailing):
    office, priya = mailing, mailing.priya
    card = await card_from(office, office.launch, email(body="word " * 1500))
    await office.slack.click(priya, card, AND_TELL)
    [form] = await office.slack.until(lambda: office.slack.views(priya))
    assert office.slack.mail == []
    sentence = promised(card)

    async with office.watching() as replies:
        await office.slack.submit(priya, form, {})
        await office.slack.until(lambda: office.slack.mail)

    assert replies.in_(office.launch).only.plain == sentence


@pytest.mark.parametrize(
    ("states", "changed", "expected"),
    [
        ("done done", {}, "Done"),
        ("failed", {}, "Not done"),
        ("denied expired refused withdrawn", {}, "Not done"),
        ("done failed", {}, "Partly done"),
        ("done", {"warning": "One address was turned down."}, "Partly done"),
        ("done unknown", {}, "Outcome unknown"),
        ("done running", {}, None),
        ("done", {"approval": "a newer card"}, None),
        ("withdrawn", {"end_reason": EndReason.REPLACED}, None),
    ],
)
def test_the_outcome_comes_from_the_ledger(states, changed, expected):
    usual = {"approval": "card", "end_reason": None, "connection": "email", "warning": None}
    calls = {
        at: SimpleNamespace(state=CallState(state), is_open=state == "running", **usual | changed)
        for at, state in enumerate(states.split())
    }
    cards = [SimpleNamespace(id="card", call=at, state=CardState.APPROVED) for at in calls]
    assert outcome_of(cards, calls) == expected
