from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from bot.automations.schedule import Schedule
from tests.automations.scenes import DOCUMENTED, LONDON, draft, firings, program, step, turn_on


def times(cron, after, count=3, zone=LONDON):
    start = datetime.fromisoformat(after).replace(tzinfo=zone).timestamp()
    return [f"{datetime.fromtimestamp(each, UTC):%d %H:%M}" for each in Schedule(cron).next_times(start, zone, count)]


@pytest.mark.parametrize(
    ("cron", "after", "in_utc"),
    [
        ("0 9 * * *", "2027-03-27 00:00", ["27 09:00", "28 08:00", "29 08:00"]),
        ("30 1 * * *", "2027-03-27 00:00", ["27 01:30", "28 01:30", "29 00:30"]),
        ("30 1 * * *", "2027-10-30 00:00", ["30 00:30", "31 00:30", "01 01:30"]),
        ("0 * * * *", "2027-03-27 23:30", ["28 00:00", "28 01:00", "28 02:00"]),
        ("0 * * * *", "2027-10-31 00:30", ["31 00:00", "31 01:00", "31 02:00"]),
        ("0 9 * * 1-5", "2027-01-01 10:00", ["04 09:00", "05 09:00", "06 09:00"]),
        ("0 9 * * 0", "2027-01-01 10:00", ["03 09:00", "10 09:00", "17 09:00"]),
        ("0 9 * * FRI-Sun", "2027-01-01 10:00", ["02 09:00", "03 09:00", "08 09:00"]),
        ("0 0 29 2 *", "2027-01-01 10:00", ["29 00:00", "29 00:00", "29 00:00"]),
    ],
)
def test_next_times(cron, after, in_utc):
    assert times(cron, after) == in_utc


def test_a_change_of_half_an_hour_neither_skips_nor_doubles():
    assert len(set(times("15 2 * * *", "2027-10-01 00:00", 5, ZoneInfo("Australia/Lord_Howe")))) == 5


@pytest.mark.parametrize("cron", ["every day", "0 25 * * *", "0 9 * *", "0 0 30 2 *", "0 9 1 * mon", "*/0 * * * *"])
def test_a_bad_schedule_is_refused_with_an_example(cron):
    with pytest.raises(ValueError, match=r"0 9 \* \* mon-fri"):
        Schedule(cron)


async def ran(office, count):
    await office.slack.until(lambda: len(firings(office)) == count)
    await office.idle()


@pytest.mark.both_databases
async def test_the_documented_example_never_asks_again_across_a_restart_and_a_clock_change(office, clock):
    await office.dm(office.maya, "tasks_create project=launch title=Late due=2020-01-01")
    preview = await turn_on(office, office.priya, DOCUMENTED)
    assert "Thu 25 Mar 2027 at 09:00, Fri 26 Mar 2027 at 09:00 and Mon 29 Mar 2027 at 09:00" in preview.plain
    assert "the project launch → step 2 (post them in #launch)" in preview.plain

    clock.set("2027-03-25 09:00")
    await ran(office, 1)
    office.behalf.kill()
    clock.set("2027-03-28 12:00")
    await office.start()
    await ran(office, 2)
    assert office.query("SELECT next_at FROM automations") == [(datetime(2027, 3, 29, 8, tzinfo=UTC).timestamp(),)]
    clock.set("2027-03-29 09:00")
    await ran(office, 3)

    assert ["Late" in each.plain for each in office.slack.messages(office.launch)] == [True] * 3
    assert office.query("SELECT 1 FROM approvals") == []


async def test_a_schedule_whose_author_has_left_turns_itself_off_and_says_so(office, clock):
    await turn_on(
        office, office.priya, program(step("tasks_create", project="launch", title="No"), when={"schedule": "@hourly"})
    )
    await office.slack.change_person(office.priya, deleted=True, notify=False)

    async with office.watching() as told:
        clock.set("2027-03-25 09:00")
        await ran(office, 1)

    assert "no longer has an active account" in told.in_(office.slack.dm(office.maya)).text
    assert (office.tasks(), office.query("SELECT approved, next_at FROM automations")) == ([], [(None, None)])


async def test_the_model_hears_of_a_bad_schedule(office):
    told = await draft(office, office.priya, program(step("tasks_list"), when={"schedule": "daily at nine"}))

    assert "0 9 * * mon-fri" in told.text


async def test_a_schedule_follows_its_author_west_and_east_and_runs_once_a_day(office, clock):
    def is_next(day, hour):
        return office.query("SELECT next_at FROM automations") == [
            (datetime(2027, 3, day, hour, tzinfo=UTC).timestamp(),)
        ]

    await turn_on(office, office.priya, program(step("tasks_list"), when={"schedule": "0 9 * * *"}))
    async with office.watching():
        await office.slack.change_person(office.priya, tz="America/New_York")
    clock.set("2027-03-25 09:00")
    await office.slack.until(lambda: is_next(25, 13))
    assert firings(office) == []

    clock.set("2027-03-25 13:00")
    await ran(office, 1)
    await office.slack.change_person(office.priya, tz="Asia/Tokyo")
    await office.restart()
    await office.slack.until(lambda: is_next(26, 0))
