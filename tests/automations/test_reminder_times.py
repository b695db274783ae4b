"""When a reminder comes, on its person's clock."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.automations.reminders.times import Repeat, first_time, parse_repeat, parse_time
from bot.errors import Problem
from bot.tools.catalog import RESERVED_NAMES
from tests.automations.scenes import LONDON
from tests.harness.tools import ADDED_LATER

NOW = datetime(2027, 1, 15, 12, tzinfo=LONDON).timestamp()


def times(at, typed="once", count=1, zone=LONDON):
    repeat = parse_repeat(typed)
    starts, first = first_time(parse_time(at), repeat, zone, NOW)
    found = [first]
    while len(found) < count:
        found.append(Repeat(repeat, starts).next_after(found[-1], zone))
    return [f"{datetime.fromtimestamp(each, zone):%y-%m-%d %H:%M}" for each in found]


@pytest.mark.parametrize(
    ("at", "repeat", "expected"),
    [
        ("2027-01-16", "once", "27-01-16 09:00"),
        ("2027-07-01T08:00Z", "once", "27-07-01 09:00"),
        ("2027-01-16T09:00-05:00", "once", "27-01-16 14:00"),
        ("2027-03-27T01:30", "daily", "27-03-27 01:30, 27-03-28 02:30, 27-03-29 01:30"),
        ("2027-03-28T01:30", "daily", "27-03-28 02:30, 27-03-29 01:30"),
        ("2027-10-30T01:30", "Daily", "27-10-30 01:30, 27-10-31 01:30, 27-11-01 01:30"),
        ("2027-01-15T12:00:05", "daily", "27-01-15 12:00, 27-01-16 12:00"),
        ("2027-01-15 09:00", "weekdays", "27-01-18 09:00, 27-01-19 09:00"),
        ("2027-01-17 09:00", "weekly", "27-01-17 09:00, 27-01-24 09:00"),
        ("2027-03-19 09:00", "fortnightly", "27-03-19 09:00, 27-04-02 09:00, 27-04-16 09:00"),
        ("2027-01-16 09:00", "Thursday, mon", "27-01-18 09:00, 27-01-21 09:00, 27-01-25 09:00"),
        ("2027-01-31 09:00", "monthly", "27-01-31 09:00, 27-02-28 09:00, 27-03-31 09:00, 27-04-30 09:00"),
        ("2027-01-30 09:00", "monthly", "27-01-30 09:00, 27-02-28 09:00, 27-03-30 09:00"),
        ("2028-01-29 09:00", "monthly", "28-01-29 09:00, 28-02-29 09:00, 28-03-29 09:00"),
        ("2028-02-29 09:00", "yearly", "28-02-29 09:00, 29-02-28 09:00"),
        ("2027-01-15 12:00", "30 9,17 * * *", "27-01-15 17:30, 27-01-16 09:30"),
    ],
)
def test_it_comes_at_these_times(at, repeat, expected):
    assert ", ".join(times(at, repeat, expected.count(",") + 1)) == expected


def test_a_time_with_no_offset_is_on_the_persons_clock():
    assert times("2027-01-15 08:00", zone=ZoneInfo("America/New_York")) == ["27-01-15 08:00"]


@pytest.mark.parametrize(
    ("at", "repeat", "why"),
    [
        ("2027-01-15T11:59", "once", r"Friday 15 January 2027 at 11:59 \(Europe/London\) is in the past"),
        ("2001-01-01T09:00", "once", "1 January 2001 at 09:00 .* is in the past"),
        ("0001-01-01T00:00+12:00", "once", "too far off"),
        ("9999-12-31T23:59-12:00", "daily", "too far off"),
        ("01/02 at 9", "once", "can't be sure when"),
        ("2027-02-30T09:00", "once", "can't be sure when"),
        ("2027-02-01", "*/5 * * * *", "at most once an hour"),
        ("2027-02-01", "0,1 9 * * *", "at most once an hour"),
        ("2027-02-01", "0 9 30 2 *", "never comes"),
        ("2027-02-01", "sometimes", "It can be once, daily"),
    ],
)
def test_what_cannot_be_is_refused_with_the_cause(at, repeat, why):
    with pytest.raises(Problem, match=why):
        times(at, repeat)


def test_no_new_app_can_take_the_name_of_a_tool_that_is_added_later():
    assert {tool.name for tool in ADDED_LATER} <= set(RESERVED_NAMES)
