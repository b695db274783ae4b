"""A long meeting is read whole, and only what cites a line is kept."""

import re
from datetime import date

import pytest
from pydantic_ai.messages import ModelResponse, ToolCallPart

from bot.errors import ContextTooLong
from bot.huddles.minutes import showing
from bot.huddles.minutes.summarising import WRITE, Said, Topic, summarise
from bot.models.meter import LimitReached
from bot.slack import blocks

DAY = date(2031, 5, 2)
THREE_HOURS = [Said("Eve", f"{n // 20}:{n % 20 * 3:02}", "word " * 12, False) for n in range(3600)]


def writes(**given):
    return ModelResponse([ToolCallPart(WRITE, given)])


def numbers_in(message):
    return [int(each) for each in re.findall(r"^(\d+)\. ", message, re.MULTILINE)]


@pytest.mark.parametrize("room", [10**6, 9000])
async def test_each_line_of_three_hours_is_read_once_and_a_later_part_withdraws_an_entry(room):
    read = []

    async def ask(_instructions, message, _tool):
        if len(message) > room:
            raise ContextTooLong("Too long.")
        read.extend(numbers_in(message))
        earlier = [int(each) for each in re.findall(r"^Entry (\d+)", message, re.MULTILINE)]
        return writes(decisions=[{"text": f"As of {read[-1]}", "line": read[-1]}], withdrawn=earlier)

    summary = await summarise(ask, THREE_HOURS, DAY)

    assert read == list(range(1, 3601))
    assert [(each.text, each.said.time) for each in summary.about(Topic.DECISIONS)] == [("As of 3600", "179:57")]
    assert "not whole" not in blocks.text_of(showing.shown(summary, {}, THREE_HOURS))


async def test_notes_that_a_limit_cut_short_say_how_far_they_reach():
    read = []

    async def ask(_instructions, message, _tool):
        if read:
            raise LimitReached("2 steps")
        read.extend(numbers_in(message))
        return writes(decisions=[{"text": "Early", "line": 1}, {"text": "Unread", "line": 3600}])

    text = blocks.text_of(showing.shown(await summarise(ask, THREE_HOURS, DAY), {}, THREE_HOURS))

    assert f"the first {len(read)} of 3,600 lines, up to {THREE_HOURS[len(read) - 1].time}." in text
    assert "limit of 2 steps" in text and "Early" in text and "Unread" not in text


@pytest.mark.parametrize(
    "entry", [{"text": "x", "line": 0}, {"text": "x", "line": -1}, {"text": "x"}, {"text": " ", "line": 1}, "x", None]
)
async def test_an_entry_that_cites_no_line_is_counted_and_left_out(entry):
    async def ask(*_):
        return writes(decisions=[entry, {"text": "Kept", "line": "2", "owner": None, "due": "soon"}])

    summary = await summarise(ask, THREE_HOURS[:2], DAY)

    assert ([each.text for each in summary.entries.values()], summary.uncited) == (["Kept"], 1)
