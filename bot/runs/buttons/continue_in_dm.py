"""Between a channel and the asker's DM: carrying a run on there, and sharing its answer back."""

from bot.access import sources
from bot.access.access import Access
from bot.errors import Problem
from bot.jobs import Job, Jobs
from bot.runs.buttons import share
from bot.runs.buttons.offers import Change
from bot.runs.conversations import continuation
from bot.runs.state import RunState, calling
from bot.slack import blocks
from bot.slack.outbox import Address, Outbox
from bot.wording import clip, one_line
from storage.base import Json
from storage.database import Database
from storage.runs import Run, RunStatus
from storage.transaction import Transaction

TOO_OLD = "This request is too old for that. Ask me again."


class Handoff:
    def __init__(self, db: Database, outbox: Outbox, jobs: Jobs) -> None:
        self._db = db
        self._outbox = outbox
        self._jobs = jobs

    async def continue_in_dm(self, access: Access, about: Json) -> Change:
        """What the channel refused or withheld is proposed again, with the same context and ledger."""
        began = await self._run(about["run"])
        if not await access.may_read(sources.loaded(began.sources)):
            raise Problem("You can no longer read something that this request used. Ask me again in a DM.")
        where = await access.directory.label_of(began.channel)

        def change(tx: Transaction) -> str:
            run = continuation(tx, began, f"continue:{began.id}")
            run.status = RunStatus.RUNNING
            tx.insert(run)
            transcript = RunState.load(tx, run)
            again = [(call.tool, call.input) for call in transcript.calls if call.needs_dm or call.withheld]
            transcript.add(tx, calling(*again))
            intro = blocks.small_print(f"Continuing from {where}: “{clip(one_line(began.text), 200)}”")
            self._outbox.post(tx, Address(run.principal), [intro], run=run.id)
            self._jobs.enqueue(tx, Job.ADVANCE, run.id, lane=run.conversation)
            return "Continued in a DM."

        return change

    async def share(self, access: Access, about: Json) -> Change:
        run = await self._run(about["run"])
        began = await self._run(run.continues) if run.continues else run
        return await share.share(self._db, self._outbox, access, run, began, about)

    async def _run(self, run_id: str) -> Run:
        run = await self._db.read(lambda tx: tx.one(Run, run_id))
        if run.expired:
            raise Problem(TOO_OLD)
        return run
