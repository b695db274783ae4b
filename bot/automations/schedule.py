"""A cron schedule on a person's own clock."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import islice

from apscheduler.triggers.cron import CronTrigger

EXAMPLE = 'Write minute, hour, day, month and weekday, such as "0 9 * * mon-fri" for weekdays at 9.'
WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
SHORTHANDS = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * sun", "@monthly": "0 0 1 * *"}
WORKDAYS = (0, 1, 2, 3, 4)
LONGEST_SHIFT = timedelta(hours=2)

_WEEKDAY_RANGE = re.compile(r"(\*|[0-7]|[a-z]{3})(?:-([0-7]|[a-z]{3}))?(?:/([1-7]))?")


def now() -> float:
    """The one clock that schedules go by."""
    return time.time()


@dataclass(frozen=True)
class Parts:
    """The values that each field of a schedule matches, in rising order."""

    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    days: tuple[int, ...]
    on_last_day: bool
    months: tuple[int, ...]
    weekdays: tuple[int, ...]
    """Monday is 0."""

    @property
    def is_every_day(self) -> bool:
        return (len(self.days), len(self.months), len(self.weekdays)) == (31, 12, 7)


class Schedule:
    def __init__(self, cron: str) -> None:
        """Raises `ValueError`, with an example."""
        cron = cron.strip().lower().replace("–", "-")
        try:
            minute, hour, day, month, weekday = SHORTHANDS.get(cron, cron).split()
            # APScheduler is given local times as if they were UTC, so that `_next` handles daylight saving.
            self._trigger = CronTrigger(
                minute=minute, hour=hour, day=day, month=month, day_of_week=_weekdays(weekday), timezone=UTC
            )
        except ValueError:
            raise ValueError(f"I can't read that schedule. {EXAMPLE}") from None
        if day != "*" and weekday != "*":
            raise ValueError(f"A schedule names days of the month or weekdays, since both could mean either. {EXAMPLE}")
        if not self._ever_comes():
            raise ValueError(f"That day never comes. {EXAMPLE}")
        self._is_hourly = hour == "*"
        self._fields = (minute, hour, day, month, weekday)

    def parts(self) -> Parts:
        minute, hour, day, month, weekday = self._fields
        days, weekdays = day.split(","), _weekdays(weekday).split(",")
        dated = ",".join(each for each in days if not each.startswith("last"))
        return Parts(
            minutes=_matched("minute", minute, range(60)),
            hours=_matched("hour", hour, range(24)),
            days=_matched("day", dated, range(1, 32)) if dated else (),
            on_last_day=dated != day,
            months=_matched("month", month, range(1, 13)),
            weekdays=tuple(sorted({(WEEKDAYS.index(each) - 1) % 7 for each in weekdays})),
        )

    def next_times(self, after: float, zone: tzinfo, count: int = 1) -> list[float]:
        times = [after]
        for _ in range(count):
            times.append(self._next(times[-1], zone))
        return times[1:]

    def moved(self, instant: float, old: tzinfo, new: tzinfo) -> float:
        """Keeps the time of day in a new zone, so that travel neither skips nor doubles a run."""
        return instant if self._is_hourly else datetime.fromtimestamp(instant, old).replace(tzinfo=new).timestamp()

    def _next(self, after: float, zone: tzinfo) -> float:
        """When clocks change, a skipped time comes just after, and a repeated one once (twice if hourly)."""
        local = datetime.fromtimestamp(after, zone).replace(tzinfo=UTC)
        found: list[float] = []
        for each in self._local_times(local - LONGEST_SHIFT):
            first, second = (each.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
            if found and first > min(found) + LONGEST_SHIFT.total_seconds():
                break
            repeats = self._is_hourly and second > first
            found += [instant for instant in ([first, second] if repeats else [first]) if instant > after]
        return min(found)

    def _local_times(self, start: datetime) -> Iterator[datetime]:
        while found := self._trigger.get_next_fire_time(None, start):
            yield found
            start = found + timedelta(seconds=1)

    def _ever_comes(self) -> bool:
        # Searching one leap year, which has every date, spares a search up to the year 9999.
        self._trigger.end_date = datetime(2029, 1, 1, tzinfo=UTC)
        comes = any(islice(self._local_times(datetime(2028, 1, 1, tzinfo=UTC)), 1))
        self._trigger.end_date = None
        return comes


def _matched(name: str, expression: str, values: range) -> tuple[int, ...]:
    """APScheduler is asked about each value, so that a field is read exactly as it is when the schedule runs."""
    field = next(each for each in CronTrigger(timezone=UTC, **{name: expression}).fields if each.name == name)
    january = {"year": 2028, "month": 1, "day": 1}
    return tuple(
        each for each in values if field.get_next_value(datetime(**january | {name: each}, tzinfo=UTC)) == each
    )


def _weekdays(field: str) -> str:
    """Spells the days out by name, since APScheduler counts from Monday and cron from Sunday."""

    def number(day: str) -> int:
        return int(day) if day.isdecimal() else WEEKDAYS.index(day)

    days: list[int] = []
    for part in field.split(","):
        if not (found := _WEEKDAY_RANGE.fullmatch(part)):
            raise ValueError(part)
        start, end, step = found.groups()
        first = 0 if start == "*" else number(start)
        last = number(end) if end else 6 if start == "*" or step else first
        days += range(first, last + 1 if last >= first else last + 8, int(step or 1))
    return ",".join(WEEKDAYS[day % 7] for day in days)
