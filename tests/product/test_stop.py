"""`stop`, wherever and whenever it arrives."""

import asyncio

import pytest

from tests.harness.model import hang, mail
from tests.harness.office import email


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
    assert (mine.buttons, theirs.buttons) == ([], ["Approve", "Deny", "Deny with note"])
    assert office.tasks() == office.slack.mail == []
    assert len(office.model.prompts) == 2


@pytest.mark.one_database
async def test_stop_in_reply_to_a_card_withdraws_it(mailing):
    office = mailing
    card = (await office.dm(office.priya, email())).only

    told = await office.dm(office.priya, "stop", thread=card)

    assert card.buttons == [], told.text


@pytest.mark.one_database
async def test_stop_in_a_thread_reaches_what_was_continued_from_it(mailing):
    office = mailing
    offer = (await office.mention(office.priya, office.launch, email())).only
    root = office.last_said
    card = (await office.press(office.priya, offer, "Continue in DM")).cards.only

    told = await office.mention(office.priya, office.launch, "stop", thread=root)

    assert card.buttons == [], told.text


@pytest.mark.one_database
async def test_a_request_retried_after_its_stop_does_not_run(office):
    dm = office.slack.dm(office.priya)
    late = await office.slack.say(office.priya, dm, "tasks_create project=general title=Oops", deliver=False)
    await office.dm(office.priya, "stop")

    async with office.watching():
        await office.slack.redeliver(late)

    assert office.tasks() == []


@pytest.mark.one_database
async def test_a_retried_stop_spares_what_was_asked_after_it(mailing):
    office = mailing
    late = await office.slack.say(office.priya, office.slack.dm(office.priya), "stop", deliver=False)
    card = (await office.dm(office.priya, email())).only

    async with office.watching():
        await office.slack.redeliver(late)

    assert "Approve" in card.buttons


@pytest.mark.one_database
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
