"""Refused commands are on the record, which an outsider can neither flood nor write in."""

import asyncio

import pytest

from storage.records import HOUR


@pytest.mark.one_database
async def test_an_outsiders_commands_leave_one_entry_an_hour_and_none_of_their_words(office):
    told = await asyncio.gather(*(office.slash(office.olga, "CANARY", channel=office.partners) for _ in range(4)))
    await office.slash(office.ravi, "pause", channel=office.launch)

    records = await office.behalf.records()

    assert set(told) == {"I only act for people of this organisation."}
    assert {(each["who"], each["channel"], each["what"], each["outcome"]) for each in records} == {
        (office.olga.id, office.partners.id, "command", "refused"),
        (office.ravi.id, office.launch.id, "pause", "refused"),
    }
    hours = [at // HOUR for (at,) in office.query("SELECT at FROM records WHERE what = 'command'")]
    assert len(hours) == len(set(hours))
    assert "CANARY" not in str(records)
