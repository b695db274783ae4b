"""When a reminder comes: its time as a model writes it, its repeats, and both in words."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo
from functools import cached_property
from zoneinfo import ZoneInfo

from bot.automations.schedule import Schedule
from bot.automations.schedule_words import schedule_in_words
from bot.errors import Problem
from bot.tools.dates import WEEKDAYS
from bot.wording import listed, quoted
from storage.reminders import Reminder

ONCE = "once"
NAMED = ("daily", "weekdays", "weekly", "fortnightly", "monthly", "yearly")
REPEATS = f'{", ".join(NAMED)}, days such as "mon,thu", or cron'
MORNING = time(9)
YEARS_AHEAD = 10
SHORTEST_MONTH = 28

_DAYS = {spelling: day[:3] for day in WEEKDAYS for spelling in (day, day[:3])}


def parse_time(typed: str) -> datetime:
    """It has a time zone only if the text has an offset. A day alone means its morning."""
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(typed), MORNING)
    try:
        return datetime.fromisoformat(typed)
    except ValueError:
        raise Problem(f"I can't be sure when {quoted(typed)} is. Write it as YYYY-MM-DD HH:MM.") from None


def parse_repeat(typed: str) -> str:
    """The one spelling that is stored. It is empty for a reminder that comes once."""
    words = re.findall(r"[^\s,]+", typed := typed.lower())
    if typed == ONCE or typed in NAMED:
        return "" if typed == ONCE else typed
    if words and all(word in _DAYS for word in words):
        return ",".join(day[:3] for day in WEEKDAYS if day[:3] in {_DAYS[word] for word in words})
    try:
        Schedule(typed)
    except ValueError as error:
        why = str(error) if re.match(r"[\d*]", typed) else f"It can be {ONCE}, {REPEATS}."
        raise Problem(f"I can't repeat a reminder {quoted(typed)}. {why}") from None
    if not (typed.split()[0].isdecimal() or typed.startswith("@")):
        raise Problem("A reminder repeats at most once an hour.")
    return " ".join(typed.split())


def in_words(instant: float, zone: tzinfo) -> str:
    local = datetime.fromtimestamp(instant, zone)
    return f"{local:%A} {local.day} {local:%B %Y at %H:%M}"


@dataclass(frozen=True)
class Repeat:
    name: str
    starts: datetime
    """It has no time zone, so the hour stays the same when clocks change or the person travels."""

    @classmethod
    def of(cls, reminder: Reminder) -> "Repeat":
        return cls(reminder.repeat, datetime.fromisoformat(reminder.starts))

    def next_after(self, instant: float, zone: tzinfo) -> float:
        found = min(each.next_times(instant, zone)[0] for each in self._schedules)
        days = (datetime.fromtimestamp(found, zone).date() - self.starts.date()).days
        return self.next_after(found, zone) if self.name == "fortnightly" and days // 7 % 2 else found

    def moved(self, instant: float, old: str, new: tzinfo) -> float:
        return self._schedules[0].moved(instant, ZoneInfo(old), new)

    def __str__(self) -> str:
        starts = self.starts
        if self._is_cron:
            return schedule_in_words(self.name)
        or_last = " (or the last day of a shorter month)" * (starts.day > SHORTEST_MONTH)
        days = {
            "daily": "every day",
            "weekdays": "every weekday",
            "weekly": f"every {starts:%A}",
            "fortnightly": f"every other {starts:%A}",
            "monthly": f"on day {starts.day} of every month{or_last}",
            "yearly": f"every year on {starts.day} {starts:%B}",
        }.get(self.name) or f"every {listed(day.capitalize() for day in WEEKDAYS if day[:3] in self.name)}"
        return f"{days} at {starts:%H:%M}"

    @property
    def _is_cron(self) -> bool:
        return not self.name[0].isalpha()

    @cached_property
    def _schedules(self) -> list[Schedule]:
        if self._is_cron:
            return [Schedule(self.name)]
        return [Schedule(f"{self.starts.minute} {self.starts.hour} {days}") for days in self._days()]

    def _days(self) -> list[str]:
        """Cron's last three fields. Cron would skip a month that lacks the day, so its last day stands in."""
        day, month = self.starts.day, self.starts.month
        match self.name:
            case "daily":
                return ["* * *"]
            case "weekdays":
                return ["* * mon-fri"]
            case "weekly" | "fortnightly":
                return [f"* * {self.starts.isoweekday()}"]
            case "monthly" if day == 31:
                return ["last * *"]
            case "monthly":
                return [f"{day} * *", *["last 2 *"] * (day > SHORTEST_MONTH)]
            case "yearly":
                return ["last 2 *" if (day, month) == (29, 2) else f"{day} {month} *"]
        return [f"* * {self.name}"]


def first_time(at: datetime, repeat: str, zone: tzinfo, now: float) -> tuple[datetime, float]:
    """Returns `at` on the person's clock, and when the reminder first comes. Only a repeating one may start earlier."""
    today = datetime.fromtimestamp(now, zone)
    if abs(at.year - today.year) > YEARS_AHEAD and (repeat or not date.min.year < at.year < today.year):
        raise Problem(f"The year {at.year} is too far off. A reminder can be up to {YEARS_AHEAD} years ahead.")
    local = at.astimezone(zone) if at.tzinfo else at.replace(tzinfo=zone)
    starts, instant = local.replace(tzinfo=None), local.timestamp()
    if repeat:
        rule, minute = Repeat(repeat, starts), instant - instant % 60
        first = rule.next_after(minute - 1, zone)
        first = instant if first == minute else first
        return starts, first if first > now else rule.next_after(now, zone)
    if instant <= now:
        raise Problem(
            f"{in_words(instant, zone)} ({zone}) is in the past, so I set no reminder. It is now {in_words(now, zone)}."
        )
    return starts, instant


def described(reminder: Reminder, zone: tzinfo) -> str:
    when = in_words(reminder.next_at, zone)
    if reminder.in_doubt:
        return f"{when}. I was restored from a backup, and it may have come already, so I won't send it"
    return f"{when}, then {Repeat.of(reminder)}" if reminder.repeat else when
