"""Due dates as people say them, in their own time zone."""

from datetime import date, timedelta

from bot.errors import Problem
from bot.wording import clip

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAYS_AWAY = {"yesterday": -1, "today": 0, "tomorrow": 1}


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


def written(day: date) -> str:
    return f"{day:%a} {day.isoformat()}"
