"""Refused commands are on the record, which an outsider can neither flood nor write in."""

import asyncio
import time
from functools import partial

import pytest

from storage.records import HOUR, LISTED_AN_HOUR, Record, Refusals, record_refusal, refusal
from tests.harness.office import email


async def test_a_flood_of_refused_commands_is_counted_and_an_outsiders_words_are_not_kept(office):
    told = await asyncio.gather(*(office.slash(office.olga, "CANARY", channel=office.partners) for _ in range(4)))
    await asyncio.gather(*(office.slash(office.gus, words) for words in ["pause", "resume"] * 20))
    await office.slash(office.ravi, "pause", channel=office.launch)
    await office.restart()

    records = await office.behalf.records()

    assert set(told) == {"I only act for people of this organisation."}
    counts = {each["who"]: each["facts"]["count"] for each in records if each["what"] == "more refusals"}
    assert counts == {office.olga.id: 3, office.gus.id: 40 - LISTED_AN_HOUR}
    assert len(records) == 2 + LISTED_AN_HOUR + len(counts)
    assert {(each["who"], each["channel"], each["what"], each["outcome"]) for each in records} >= {
        (office.olga.id, office.partners.id, "command", "refused"),
        (office.ravi.id, office.launch.id, "pause", "refused"),
    }
    assert "CANARY" not in str(records)
    assert await office.behalf.records() == records
    assert (await office.behalf.run("audit", "verify")).code == 0


@pytest.mark.parametrize("moved", [HOUR, -2 * HOUR], ids=["an hour later", "the clock was set back"])
@pytest.mark.both_databases
async def test_a_new_hour_puts_the_count_on_the_record_and_lists_again(db, moved):
    def refuse(what, tx):
        record_refusal(tx, refusal("U1", what, ""), listed=1)

    for what in ("pause", "pause", "resume"):
        await db.write(partial(refuse, what))
    await db.write(lambda tx: tx.update(Refusals, since=time.time() - moved))
    await db.write(partial(refuse, "limit"))

    assert {each.what: each.facts for each in await db.read(lambda tx: tx.all(Record))} == {
        "pause": None,
        "more refusals": {"count": 2, "of": {"pause": 1, "resume": 1}},
        "limit": None,
    }


async def test_clicks_and_mentions_that_are_turned_away_are_counted_too(mailing):
    office = mailing
    card = (await office.dm(office.priya, email())).only
    for _ in range(LISTED_AN_HOUR + 2):
        await office.slack.click(office.ravi, card, "Approve")
        await office.slack.say(office.olga, office.partners, "@Behalf hello")
    await office.idle()

    records = await office.behalf.records()

    for person, event in [(office.ravi, "approval"), (office.olga, "request")]:
        theirs = [each for each in records if each["who"] == person.id]
        assert [each["event"] for each in theirs] == [event] * (LISTED_AN_HOUR + 1)
        assert theirs[-1]["facts"]["count"] == 2
