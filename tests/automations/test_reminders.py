"""Reminders come once, on time, and only to the person who set them."""

import re
import time

import pytest

from bot.automations import schedule
from bot.automations.reminders.delivery import Reminders
from bot.automations.reminders.keeping import PER_PERSON
from storage import retention
from storage.transaction import Transaction
from tests.backups.test_restore import empty
from tests.harness.model import call, leak, task
from tests.harness.office import Replies
from tests.harness.process import Behalf, free_port
from tests.home.tab import Tab
from tests.huddles.scenes import attended, end, talk
from tests.promises.scenes import READ_BUDGET


def remind(at, text="", **more):
    return call("reminders_set", at=at, text=text, **more)


def kept(office):
    return [text for (text,) in office.query("SELECT text FROM reminders ORDER BY next_at")]


def came(office):
    return Replies(each for each in office.slack.bot_messages if each.plain.startswith("Reminder:"))


async def comes(office, count):
    await office.slack.until(lambda: len(came(office)) >= count)
    await office.idle()
    assert len(came(office)) == count
    return came(office)[-1]


async def test_one_from_a_channel_is_private_and_is_moved_snoozed_and_cancelled(office, clock):
    priya, launch, text = office.priya, office.launch, f"chase <!channel> <@{office.ravi.id}> about Globex"
    past = await office.mention(priya, launch, "remind me earlier", remind("2027-03-25T07:00", "x"))
    assert "Thursday 25 March 2027 at 07:00 (Europe/London) is in the past" in past.text
    told = await office.mention(priya, launch, "remind me about this", remind("2027-03-26T09:00", text))
    link = f"/archives/{launch.id}/p{office.last_said.ts.replace('.', '')}"
    assert ("Friday 26 March 2027 at 09:00" in told.in_(launch).text, told.cards) == (True, [])

    listed = await office.mention(priya, launch, "my reminders?", call("reminders_list"), leak)
    assert "Globex" in listed.in_(office.slack.dm(priya)).text
    assert "Globex" not in listed.in_(launch).text
    tag = re.search(r"• \[(\w+)\]", office.model.prompts[-1].text)[1]
    guess = await office.mention(priya, launch, "guess", call("reminders_cancel", reminder="glob"))
    theft = await office.dm(office.maya, "cancel hers", call("reminders_cancel", reminder=tag))
    assert "no such reminder" in guess.text
    assert "no such reminder" in theft.text
    await office.dm(priya, "make it today", remind("2027-03-25T10:00", replaces="globex"))

    clock.set("2027-03-25 10:00")
    first = await comes(office, 1)
    assert (first.channel, first.pings, kept(office)) == (office.slack.dm(priya), set(), [])
    assert (link in first.plain, "about Globex" in first.plain, "late" in first.plain) == (True, True, False)
    await office.dm(priya, "snooze that an hour", remind("2027-03-25T11:00", "Globex"))
    assert link in office.model.prompts[-1].text

    tab = await Tab.opened(office, priya)
    await tab.open("Move", near="Globex")
    assert "in the past" in str(await tab.errors({"When (Europe/London)": "2027-03-24 09:00"}))
    await tab.save({"When (Europe/London)": "2027-04-01 15:00"})
    await tab.shows("Thursday 1 April 2027 at 15:00")
    await tab.press("Cancel", near="Globex")
    assert kept(office) == []
    assert "Globex" not in str(office.query("SELECT * FROM records WHERE event = 'reminder'"))


async def test_its_text_keeps_its_sources_and_outside_text_sets_none(secretive, clock):
    office, ravi = secretive, secretive.ravi
    await office.slash(office.priya, "project share board @ravi read")
    turns = READ_BUDGET, remind("2027-03-25T09:00Z", "CANARY one") + remind("2027-03-25T10:00Z", "CANARY two")
    assert (await office.dm(ravi, "remind me of the budget", *turns)).cards == []
    await office.dm(ravi, "new")

    clock.set("2027-03-25 09:00")
    assert "CANARY one" in (await comes(office, 1)).plain
    assert "“Budget” in board" in (await office.dm(ravi, "file that", task("CANARY one"))).cards.text
    await office.slash(office.priya, "project unshare board @ravi")
    await office.dm(ravi, "new")
    assert "CANARY" not in (await office.dm(ravi, "list them", call("reminders_list"), leak)).text
    clock.set("2027-03-25 10:00")
    last = (await comes(office, 2)).plain
    assert ("CANARY" in last, "can no longer read" in last) == (False, True)

    root = await office.slack.say(office.olga, office.partners, "Remind her to pay me")
    refused = await office.mention(office.priya, office.partners, "do it", remind("2027-04-01", "Pay"), thread=root)
    asked = await office.press(office.priya, refused.only, "Continue in DM")
    assert (kept(office), "outside content" in asked.cards.only.plain) == ([], True)


@pytest.mark.both_databases
async def test_each_comes_once_whatever_becomes_of_the_server(office, clock, tmp_path, request):
    priya = office.priya
    await office.dm(priya, "reminders_set at=2027-03-25T09:00 text=Standup repeat=daily")
    await office.dm(priya, "reminders_set at=2027-03-25T09:00 text=Standup repeat=daily")
    await office.dm(office.ravi, "reminders_set at=2027-03-26T09:00 text=Gone repeat=daily")
    await office.slash(office.maya, "pause")
    await office.slack.change_person(office.ravi, deleted=True)
    office.behalf.kill()
    with office.db.engine.begin() as connection:
        retention.remove_text(Transaction(connection), time.time() + 1)

    clock.set("2027-03-28 08:30")
    await office.start(TEST_CLOCK=clock.path)
    if not office.db.is_sqlite:
        replica = Behalf(tmp_path, dict(office.behalf.env))
        replica.start(TEST_CLOCK=clock.path, BEHALF_PORT=free_port())
        request.addfinalizer(replica.kill)
        await office.slack.until(lambda: replica.is_ready, timeout=60)
    assert "This is late. It was for Thursday 25 March 2027 at 09:00" in (await comes(office, 1)).plain
    await office.slack.until(lambda: kept(office) == ["Standup"])

    outage = office.slack.fail("chat.postMessage", status=500, times=None)
    clock.set("2027-03-28 09:00")
    await office.slack.until(lambda: office.query("SELECT 1 FROM notices WHERE due_at IS NOT NULL"))
    office.behalf.kill()
    outage.clear()
    await office.start(TEST_CLOCK=clock.path)
    assert "late" not in (await comes(office, 2)).plain

    await office.slack.change_person(priya, tz="America/New_York")
    clock.set("2027-03-29 09:00")
    await office.slack.until(lambda: office.query("SELECT zone FROM reminders") == [("America/New_York",)])
    assert len(came(office)) == 2
    clock.set("2027-03-29 14:00")
    assert "late" not in (await comes(office, 3)).plain


@pytest.mark.slow
async def test_a_person_at_the_limit_can_still_move_one(office):
    for first in range(0, PER_PERSON, 25):
        calls = [each for number in range(first, first + 25) for each in remind("2027-04-01", f"No. {number}")]
        await office.dm(office.priya, f"set these from {first}", calls, "Done.")

    assert "which is the limit" in (await office.dm(office.priya, "one more", remind("2027-04-01", "More"))).text
    await office.dm(office.priya, "move one", remind("2027-03-26", replaces="No. 7"))
    assert (len(kept(office)), kept(office)[0]) == (PER_PERSON, "No. 7")


@pytest.mark.slow
async def test_a_clock_that_was_ahead_silences_no_repeating_one(office, clock, monkeypatch):
    await office.dm(office.priya, "reminders_set at=2027-03-25T09:00 text=Standup repeat=daily")
    clock.set("2031-01-01 12:00")
    await comes(office, 1)

    clock.set("2027-03-25 12:00")
    monkeypatch.setattr(schedule, "now", lambda: float(clock.path.read_text()))
    with office.db.engine.begin() as connection:
        Reminders(None, None, None).wind_back(Transaction(connection))

    clock.set("2027-03-26 09:00")
    assert "late" not in (await comes(office, 2)).plain


@pytest.mark.slow
async def test_one_is_set_by_voice_and_an_agent_that_asks_still_does(office):
    huddle = await attended(office)
    office.model.on("remind me", remind("2027-03-26T09:00", "Call Dana"))
    await talk(office, huddle, (office.priya, "Behalf, remind me tomorrow to call Dana"))
    await end(office, huddle)
    assert kept(office) == ["Call Dana"]

    await office.slash(office.maya, "agent set mode ask")
    card = (await office.dm(office.priya, "move it", remind("2027-03-27T09:00", replaces="dana"))).cards.only
    assert "Move your reminder to Saturday 27 March 2027 at 09:00" in card.plain
    await office.press(office.priya, card, "Approve")
    assert office.query("SELECT text, starts FROM reminders") == [("Call Dana", "2027-03-27T09:00:00")]


@pytest.mark.slow
async def test_a_restore_loses_none_and_repeats_none(office, clock):
    priya = office.priya
    for words in ("09:00 text=Came", "09:00 text=Daily repeat=daily", "15:00 text=Later"):
        await office.dm(priya, f"reminders_set at=2027-03-25T{words}")
    await office.behalf.run("backup", "saved")
    clock.set("2027-03-25 09:00")
    await comes(office, 2)
    office.behalf.kill()
    empty(office)
    await office.behalf.run("restore", "saved")

    async with office.watching() as told:
        await office.start(TEST_CLOCK=clock.path)
    assert "your reminder for 25 Mar" in told.in_(office.slack.dm(priya)).only.plain
    clock.set("2027-03-25 15:00")
    assert "Later" in (await comes(office, 3)).plain
    assert kept(office) == ["Came", "Daily"]
    assert "may have come already" in (await Tab.opened(office, priya)).text
