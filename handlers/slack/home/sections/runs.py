"""A person's own requests."""

from bot.runs.listing import count_runs, run_rows
from bot.slack import blocks
from bot.slack.blocks import Block
from handlers.slack.home.lists import Sheet
from handlers.slack.home.section import Section
from handlers.slack.home.visit import Visit
from storage.database import Database

section = Section(position=30)


@section.listing("Your requests")
async def mine(visit: Visit, db: Database) -> list[Block]:
    sheet = Sheet(visit, await count_runs(db, visit.actor.id))
    rows = await run_rows(db, visit.access, start=sheet.start, count=sheet.size)
    return rows + sheet.footer() or [blocks.small_print("What you ask me for will be listed here, with each step.")]
