"""A schedule's inputs: pickers for the days and the time, or a cron line for what they cannot express."""

from calendar import day_abbr, day_name
from datetime import tzinfo

from bot.automations.schedule import EXAMPLE, WORKDAYS, Schedule
from bot.automations.schedule_words import ordinal, zone_in_words
from bot.slack import fields
from bot.slack.blocks import Block
from handlers.slack.home.automation_form import Texts
from handlers.slack.home.section import live, reshaping

MENU = reshaping("repeat")
WEEKLY, MONTHLY, CRON = "weekly", "monthly", "schedule"
KINDS = {WEEKLY: "On days of the week", MONTHLY: "Once a month", CRON: "Advanced: a cron line"}
TIME = "time"
# The ticked values arrive joined into one text, so each is one digit.
WEEKDAYS = {str(number): name for number, name in enumerate(day_name)}
# A later day would skip the months that lack it.
DAYS_OF_MONTH = {str(day): f"The {ordinal(day)}" for day in range(1, 29)} | {"last": "The last day"}
AT_FIRST = {MENU: WEEKLY, WEEKLY: "".join(map(str, WORKDAYS)), MONTHLY: "1", TIME: "09:00"}


def texts_of(cron: str) -> Texts:
    """Chooses the pickers only if they say exactly what the line says."""
    as_line = {MENU: CRON, CRON: cron}
    try:
        parts = Schedule(cron).parts()
    except ValueError:
        return as_line
    if len(parts.hours) > 1 or len(parts.minutes) > 1 or len(parts.months) < 12:
        return as_line
    at = {TIME: f"{parts.hours[0]:02}:{parts.minutes[0]:02}"}
    if len(parts.days) == 31:
        return at | {MENU: WEEKLY, WEEKLY: "".join(map(str, parts.weekdays))}
    day = ",".join([*map(str, parts.days), *["last"] * parts.on_last_day])
    return at | {MENU: MONTHLY, MONTHLY: day} if day in DAYS_OF_MONTH else as_line


def written(texts: Texts, saved: str = "") -> str:
    """Goes by the inputs that are there, which lag behind the menu. A saved line that means the same is kept."""
    if CRON in texts:
        return texts[CRON]
    days = sorted(map(int, texts.get(WEEKLY, "")))
    if not (texts.get(TIME) and (days or texts.get(MONTHLY))):
        return ""
    hour, minute = map(int, texts[TIME].split(":"))
    named = ",".join(day_abbr[day].lower() for day in days)
    weekdays = "*" if len(days) in (0, 7) else "mon-fri" if tuple(days) == WORKDAYS else named
    cron = f"{minute} {hour} {texts.get(MONTHLY, '*')} * {weekdays}"
    return saved if texts_of(saved) == texts_of(cron) else cron


def is_behind(texts: Texts) -> bool:
    """Whether the form was submitted before the inputs of a new choice had arrived."""
    return MENU in texts and texts[MENU] not in texts


def inputs(texts: Texts, zone: tzinfo) -> list[Block]:
    """What was entered is carried over to another choice, as far as that can hold it."""
    cron = written(texts)
    held = AT_FIRST | (texts_of(cron) if cron else {}) | texts
    kind, clock = held[MENU], f"In {zone_in_words(zone)}."
    menu = live(fields.labelled("Repeat", fields.select(MENU, KINDS, kind)))
    if kind == CRON:
        box = fields.text(CRON, cron, example="0 9 * * mon-fri", limit=200)
        return [menu, fields.labelled("Schedule", box, hint=f"{EXAMPLE} {clock}")]
    if kind == WEEKLY:
        days = fields.labelled("Days", fields.checkboxes(WEEKLY, WEEKDAYS, list(held[WEEKLY])))
    else:
        days = fields.labelled("Day", fields.select(MONTHLY, DAYS_OF_MONTH, held[MONTHLY]))
    return [menu, days, fields.labelled("Time", fields.time(TIME, held[TIME]), hint=clock)]
