"""A person's reminders that are still to come."""

from datetime import datetime

from bot.automations.reminders import keeping
from bot.automations.reminders.times import Repeat, described
from bot.errors import Problem
from bot.slack import blocks, fields
from bot.slack.blocks import Block
from handlers.slack.home import lists
from handlers.slack.home.entries import Entries
from handlers.slack.home.section import Section
from handlers.slack.home.visit import Visit
from storage import reminders
from storage.reminders import Reminder

section = Section(position=25)


@section.listing("Reminders")
async def mine(visit: Visit) -> list[Block]:
    person = visit.access.person
    kept = await visit.read(reminders.kept_for, person.id)
    if visit.is_summary and not kept:
        return []
    texts = {each.id: each.text for each in await keeping.readable(visit.access, kept)}

    async def row(reminder: Reminder) -> list[Block]:
        controls = move.button("Move", reminder.id), cancel.button("Cancel", reminder.id)
        return blocks.row(texts.get(reminder.id, keeping.HIDDEN), described(reminder, person.zone), *controls)

    none = "None. Tell me “remind me tomorrow at 9 to…”."
    return await lists.listed(visit, kept, row, words=lambda each: texts.get(each.id, ""), empty=none)


@section.action
async def cancel(visit: Visit, reminder_id: str) -> str:
    return await visit.commit(keeping.cancelling_by_hand(await _own(visit, reminder_id)))


@section.form("Move the reminder", "Move")
async def move(visit: Visit, reminder_id: str) -> list[Block]:
    if (reminder := await _own(visit, reminder_id)) is None:
        raise Problem(keeping.GONE)
    zone = visit.access.person.zone
    at = fields.text("at", f"{datetime.fromtimestamp(reminder.next_at, zone):%Y-%m-%d %H:%M}", limit=100)
    repeats = (
        [blocks.small_print(f"It repeats {Repeat.of(reminder)}. Its repeats move too.")] if reminder.repeat else []
    )
    return [fields.labelled(f"When ({zone})", at), *repeats]


@move.saves
async def save_time(visit: Visit, entries: Entries, reminder_id: str) -> None:
    reminder = await _own(visit, reminder_id)
    with entries.about("at") as edits:
        edits.append(keeping.moving_by_hand(visit.access, reminder, entries.text("at")))


async def _own(visit: Visit, reminder_id: str) -> Reminder | None:
    return await visit.read(reminders.of_person, visit.access.person.id, reminder_id)
