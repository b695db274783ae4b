"""Keeping, moving and cancelling a person's reminders, for the tools and for App Home."""

from dataclasses import replace
from datetime import datetime

from bot.access.access import Access
from bot.admin.actor import Edit
from bot.automations import schedule
from bot.automations.reminders.times import described, first_time, parse_time
from bot.errors import NoAccess, Problem
from bot.slack.identity import Person
from policy.facts import WORKSPACE, Effect, Kind, ToolFacts
from policy.resources import Resource
from storage import reminders
from storage.records import Record
from storage.reminders import Reminder
from storage.transaction import Transaction

PER_PERSON = 100
GONE = "That reminder has come already, or was cancelled."
HIDDEN = "(Its text is left out, since you can no longer read what it was written from.)"
SETTING = ToolFacts("reminders_set", WORKSPACE, Kind.WRITE)


def timed(reminder: Reminder, at: datetime, repeat: str, person: Person) -> Reminder:
    """The same reminder, for this time."""
    starts, next_at = first_time(at, repeat, person.zone, schedule.now())
    when = replace(reminder, starts=starts.isoformat(), repeat=repeat, zone=str(person.zone), next_at=next_at)
    return replace(when, came_at=None, in_doubt=False)


def keep(tx: Transaction, new: Reminder, instead_of: Reminder | None) -> None:
    """Asking twice for the same reminder keeps one."""
    if instead_of:
        cancel(tx, instead_of)
    kept = reminders.kept_for(tx, new.person)
    for each in kept:
        if (each.text, each.link, each.next_at, each.repeat) == (new.text, new.link, new.next_at, new.repeat):
            return
    if len(kept) >= PER_PERSON:
        raise Problem(f"You have {PER_PERSON} reminders, which is the limit. Cancel one first.")
    tx.insert(new)


def cancel(tx: Transaction, reminder: Reminder) -> None:
    if not tx.delete(Reminder, Reminder.id == reminder.id):
        raise Problem(GONE)


async def readable(access: Access, kept: list[Reminder]) -> list[Reminder]:
    """Those whose text the person may still be shown."""
    is_open = {sources: await access.may_read(sources) for sources in {each.sources for each in kept}}
    return [each for each in kept if is_open[each.sources]]


def record(tx: Transaction, reminder: Reminder, what: str, why: str, outcome: str = "done") -> None:
    """Record what happens to a reminder outside a request. The entry names it by its tag, and never holds its text."""
    tx.insert(Record(event="reminder", who=reminder.person, what=f"{what} {reminder.tag}", outcome=outcome, why=why))


def cancelling_by_hand(reminder: Reminder | None) -> Edit:
    """Nothing keeps a person from cancelling their own reminder, not even a pause."""
    if reminder is None:
        raise Problem(GONE)

    def change(tx: Transaction) -> str:
        cancel(tx, reminder)
        record(tx, reminder, "cancel", "Cancelled in App Home.")
        return "Cancelled the reminder."

    return change


def moving_by_hand(access: Access, reminder: Reminder | None, typed: str) -> Edit:
    if reminder is None:
        raise Problem(GONE)
    if access.ruled(Effect.NEVER, SETTING, Resource("connection", WORKSPACE)):
        raise NoAccess("A rule forbids me to set reminders for you.")
    if access.policy.paused:
        raise Problem("An admin has paused all changes.")
    new = timed(reminder, parse_time(typed), reminder.repeat, access.person)

    def change(tx: Transaction) -> str:
        keep(tx, new, reminder)
        record(tx, reminder, "move", "Moved in App Home.")
        return f"Moved to {described(new, access.person.zone)}."

    return change
