"""Continue in DM, and Show me the rest: carrying a channel's run on in the asker's DM."""

from dataclasses import replace

from bot.access.access import Access
from bot.errors import Problem
from bot.jobs import Jobs
from bot.runs.buttons.offers import Change, unexpired_run
from bot.runs.start import continuing, start_run
from bot.runs.state import Proposal
from bot.slack import blocks
from bot.slack.outbox import Address, Outbox
from bot.wording import clip, one_line
from storage.base import Json
from storage.database import Database
from storage.runs import calls_of
from storage.transaction import Transaction


async def continue_in_dm(db: Database, outbox: Outbox, jobs: Jobs, access: Access, about: Json) -> Change:
    """Start a run in the DM that proposes again the calls that were refused or withheld in the channel."""
    began = await unexpired_run(db, about["run"])
    if not await access.may_read(began.sources):
        raise Problem("You can no longer read something that this request used. Ask me again in a DM.")
    where = await access.directory.label_of(began.channel)

    def change(tx: Transaction) -> str:
        again = (Proposal(call.tool, call.input) for call in calls_of(tx, [began.id]) if call.needs_dm or call.withheld)
        run = start_run(tx, jobs, replace(continuing(began, f"continue:{began.id}"), calls=tuple(again)))
        intro = blocks.small_print(f"Continuing from {where}: “{clip(one_line(began.text), 200)}”")
        outbox.post(tx, Address(run.principal), [intro], run=run.id)
        return "Continued in a DM."

    return change
