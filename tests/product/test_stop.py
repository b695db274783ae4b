"""`stop`, wherever and whenever it arrives."""

import asyncio

import pytest

from tests.harness.model import hang, mail
from tests.harness.office import email


@pytest.mark.both_databases
async def test_stop_is_obeyed_at_once_and_touches_only_ones_own_requests(office):
    await office.grant_email()
    dm = office.slack.dm(office.priya)
    mine = (await office.dm(office.priya, "write", mail())).only
    as_first_shown = mine.snapshot()
    theirs = (await office.dm(office.ravi, email())).only
    office.model.on("think", hang)
    await office.slack.say(office.priya, dm, "think")
    await office.slack.say(office.priya, dm, "tasks_create project=general title=Queued")
    await office.slack.until(lambda: len(office.model.prompts) == 2)

    assert "Stopped 3 requests" in (await office.dm(office.priya, "Stop!")).only.plain

    assert "Withdrawn — not run" in mine.plain
    assert "already withdrawn" in await office.press_in_vain(office.priya, as_first_shown, "Approve")
    assert (mine.buttons, theirs.buttons) == ([], ["Approve", "Deny", "Deny with note", "Edit"])
    assert office.tasks() == office.slack.mail == []
    assert len(office.model.prompts) == 2


async def test_stop_in_reply_to_a_card_withdraws_it(mailing):
    office = mailing
    card = (await office.dm(office.priya, email())).only

    told = await office.dm(office.priya, "stop", thread=card)

    assert card.buttons == [], told.text


async def test_stop_in_a_thread_reaches_what_was_continued_from_it(mailing):
    office = mailing
    offer = (await office.mention(office.priya, office.launch, email())).only
    root = office.last_said
    card = (await office.press(office.priya, offer, "Continue in DM")).cards.only

    told = await office.mention(office.priya, office.launch, "stop", thread=root)

    assert card.buttons == [], told.text


async def test_a_request_retried_after_its_stop_does_not_run(office):
    dm = office.slack.dm(office.priya)
    late = await office.slack.say(office.priya, dm, "tasks_create project=general title=Oops", deliver=False)
    await office.dm(office.priya, "stop")

    async with office.watching():
        await office.slack.redeliver(late)

    assert office.tasks() == []


async def test_a_retried_stop_spares_what_was_asked_after_it(mailing):
    office = mailing
    late = await office.slack.say(office.priya, office.slack.dm(office.priya), "stop", deliver=False)
    card = (await office.dm(office.priya, email())).only

    async with office.watching():
        await office.slack.redeliver(late)

    assert "Approve" in card.buttons


async def test_the_command_spares_a_later_request_while_both_wait_for_the_database(mailing):
    office, slack = mailing, mailing.slack
    first = (await office.dm(office.priya, email("First"))).only
    steps = [
        slack.say(office.ravi, slack.dm(office.ravi), "This holds up the writer."),
        slack.command(office.priya, "stop"),
        slack.say(office.priya, slack.dm(office.priya), email("Second", to="lee@press.example")),
    ]

    async with office.watching() as replies, asyncio.TaskGroup() as under_way:
        with office.db._begin():
            for step in steps:
                under_way.create_task(step)
                # It writes nothing, so its answer shows that the step before it has got as far as it can.
                await office.slash(office.maya, "whoami")

    assert first.buttons == []
    assert "Second" in replies.cards.only.plain


async def test_stop_in_a_channel_spares_cards_from_elsewhere_and_names_what_it_ends(mailing):
    office = mailing
    unrelated = (await office.dm(office.priya, email("Unrelated", to="lee@press.example"))).only
    await office.mention(office.priya, office.launch, "hello", "Hi.")
    quiet = office.last_said
    offer = (await office.mention(office.priya, office.launch, "write to Dana", mail())).only
    busy = office.last_said
    card = (await office.press(office.priya, offer, "Continue in DM")).cards.only

    assert (
        "nothing running or waiting here"
        in (await office.mention(office.priya, office.launch, "stop", thread=quiet)).text
    )
    assert "nothing running or waiting here" in (await office.mention(office.priya, office.leadership, "stop")).text
    assert "Approve" in card.buttons

    told = await office.mention(office.priya, office.launch, "stop", thread=busy)

    assert told.only.plain.startswith("Stopped 1 request: “write to Dana”.")
    assert (card.buttons, "Approve" in unrelated.buttons) == ([], True)


async def test_a_stop_in_one_thread_spares_a_late_request_in_another(office):
    await office.mention(office.priya, office.launch, "hello", "Hi.")
    root = office.last_said
    late = await office.slack.say(
        office.priya, office.launch, "@Behalf tasks_create project=general title=Kept", deliver=False
    )
    await office.mention(office.priya, office.launch, "stop", thread=root)

    async with office.watching():
        await office.slack.redeliver(late)

    assert office.tasks() == ["Kept"]


async def test_stop_cuts_a_slow_read_short(office):
    await office.slash(office.maya, "grant add slack slack_read")
    held = office.slack.hold("conversations.history")
    await office.slack.say(office.priya, office.slack.dm(office.priya), "slack_read channel=launch")
    await office.slack.until(lambda: held.calls)

    told = await office.dm(office.priya, "stop")

    assert "already under way" not in told.only.plain
    assert (len(held.calls), office.query("SELECT state FROM calls")) == (1, [("withdrawn",)])


async def test_a_file_beside_a_typed_command_is_named_as_left_out(mailing):
    office, file = mailing, mailing.slack.add_file(mailing.priya, "offer.csv", b"a,b")

    note, card = await office.dm(office.priya, email(), files=[file])

    assert "“offer.csv”" in note.plain
    assert "left out" in note.plain
    assert "Approve" in card.buttons


@pytest.mark.parametrize("name", ["costs.csv", "notes.txt"], ids=["an attachment", "perhaps a transcript"])
async def test_stop_cuts_a_slow_download_short(office, name):
    slack, dm = office.slack, office.slack.dm(office.priya)
    held = slack.hold("download")
    office.model.on("next", "NEXT")
    await slack.say(office.priya, dm, "read it", files=[slack.add_file(office.priya, name, b"a,b")])
    await slack.until(lambda: held.calls)

    await slack.say(office.priya, dm, "stop")
    await slack.say(office.priya, dm, "next")

    await slack.until(lambda: any("NEXT" in each.plain for each in slack.bot_messages), timeout=8)
