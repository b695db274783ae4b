"""Days and times as people say them, in their own time zone."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from bot.errors import Problem
from bot.slack.identity import Person
from bot.wording import clip

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAYS_AWAY = {"yesterday": -1, "today": 0, "tomorrow": 1}
_HAS_TIME = re.compile(r"[T ][0-9]{2}:")


def parse_day(text: str, today: date) -> date:
    """A weekday means the next one, today included. 01/02 is refused, since it could mean either of two days."""
    word = text.lower().removeprefix("this ")
    if word in DAYS_AWAY:
        return today + timedelta(DAYS_AWAY[word])
    for number, weekday in enumerate(WEEKDAYS):
        if len(word) >= 3 and weekday.startswith(word):
            return today + timedelta((number - today.weekday()) % 7)
    try:
        return date.fromisoformat(text.partition("T")[0])
    except ValueError:
        raise Problem(
            f"I can't be sure which day “{clip(text, 40)}” is. Use {today}, today, tomorrow or a weekday."
        ) from None


def parse_past(text: str, person: Person) -> datetime:
    """A time, which is on their clock unless it has an offset, or the start of a day. A weekday means the last one."""
    if _HAS_TIME.search(text):
        with suppress(ValueError):
            at = datetime.fromisoformat(text)
            return at if at.tzinfo else at.replace(tzinfo=person.zone)
    is_weekday = any(weekday.startswith(text.lower().removeprefix("this ")) for weekday in WEEKDAYS)
    day = parse_day(text, person.today() - timedelta(6 if is_weekday else 0))
    return datetime.combine(day, time(), person.zone)


def written(day: date) -> str:
    return f"{day:%a} {day.isoformat()}"
