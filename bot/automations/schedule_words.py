"""Any schedule in words. They are made from the values that it matches, so they cannot differ from when it runs."""

from calendar import day_name, month_name
from collections.abc import Callable, Sequence
from datetime import tzinfo
from functools import lru_cache
from itertools import groupby

from bot.automations.schedule import WORKDAYS, Parts, Schedule
from bot.wording import counted, listed

TIMES_LISTED = 6


@lru_cache(maxsize=1000)
def schedule_in_words(cron: str) -> str:
    parts = Schedule(cron).parts()
    days, times = _days(parts), [f"{hour}:{minute:02}" for hour in parts.hours for minute in parts.minutes]
    is_unbroken = len(_runs(parts.hours)) == 1
    if len(times) <= TIMES_LISTED or (len(parts.minutes) == 1 and not is_unbroken):
        return f"{days} at {listed(times)}"
    often = _within_the_hour(parts.minutes)
    if len(parts.hours) < 24:
        spans = (
            f"from {run[0]}:{parts.minutes[0]:02} to {run[-1]}:{parts.minutes[-1]:02}" for run in _runs(parts.hours)
        )
        often = f"{often} {listed(spans)}"
    return often if parts.is_every_day else f"{days}, {often}"


def zone_in_words(zone: tzinfo) -> str:
    area, _, place = str(zone).rpartition("/")
    return str(zone) if area in ("", "Etc") else f"{place.replace('_', ' ')} time"


def ordinal(day: int) -> str:
    return f"{day}{'th' if 11 <= day <= 13 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"


def _days(parts: Parts) -> str:
    months = listed(_ranges(parts.months, month_name.__getitem__)) if len(parts.months) < 12 else ""
    if len(parts.days) < 31:
        days = [*_ranges(parts.days, ordinal), *["last day"] * parts.on_last_day]
        return f"on the {listed(days)} of {months or 'every month'}"
    named = listed(day_name[day] for day in parts.weekdays)
    weekdays = "day" if len(parts.weekdays) == 7 else "weekday" if parts.weekdays == WORKDAYS else named
    return f"every {weekdays} in {months}" if months else f"every {weekdays}"


def _within_the_hour(minutes: Sequence[int]) -> str:
    gap = 60 // len(minutes)
    if list(minutes) == list(range(0, 60, gap)):
        return {1: "every minute", 60: "every hour"}.get(gap, f"every {gap} minutes")
    past = counted(minutes[0], "minute") if len(minutes) == 1 else f"{listed(_ranges(minutes, str))} minutes"
    return f"at {past} past every hour"


def _ranges(values: Sequence[int], name: Callable[[int], str]) -> list[str]:
    return [
        each
        for run in _runs(values)
        for each in ([f"{name(run[0])} to {name(run[-1])}"] if run[2:] else map(name, run))
    ]


def _runs(values: Sequence[int]) -> list[list[int]]:
    """Splits rising numbers wherever one is skipped."""
    return [[value for _, value in run] for _, run in groupby(enumerate(values), lambda pair: pair[1] - pair[0])]
