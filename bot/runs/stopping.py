"""Stop is written on receipt. No call can be claimed after it, whatever is still in the queue."""

import asyncio
from collections.abc import Coroutine
from functools import partial
from typing import Any, TypeVar

import sqlalchemy as sa

from bot.errors import Problem
from bot.gate.ledger import Ledger
from bot.jobs import Job, Jobs
from bot.runs.endings import end_run
from bot.wording import counted
from storage.database import Database
from storage.records import record
from storage.runs import OPEN_STATUSES, Call, CallState, Run, RunStatus
from storage.transaction import Transaction

T = TypeVar("T")

_STOPPED_LATER = sa.select(Run.id).where(
    Run.principal == sa.bindparam("principal"),
    Run.status == RunStatus.STOPPED,
    Run.channel.is_not_distinct_from(sa.bindparam("channel")),
    Run.said_at > sa.bindparam("said_at"),
)


class Stopped(Exception):
    """The person stopped the run while it was waiting for the model."""


class Stopping:
    def __init__(self, ledger: Ledger, jobs: Jobs) -> None:
        self._jobs = jobs
        self._ledger = ledger
        self._waits: dict[str, asyncio.Task[Any]] = {}

    def stop_in(self, tx: Transaction, person: str, said: Run | None = None) -> str:
        """Stop a person's own runs, and return what to tell them. `said` is the message, if it was one."""
        runs = tx.all(Run, Run.principal == person, Run.status.in_(OPEN_STATUSES))
        if said:
            # Slack may deliver a stop late, after requests that it was not meant for.
            runs = [run for run in runs if run.message_ts is None or run.said_at < said.said_at]
            runs = [run for run in runs if said.thread and _began_in(tx, run, said.conversation)] or runs
        for run in runs:
            self.stop_run(tx, run)
        return self._told(tx, runs) if runs else "You have nothing running or waiting."

    def stop_one(self, tx: Transaction, run_id: str, *, by: str) -> str:
        run = tx.get(Run, run_id)
        if run is None or run.principal != by:
            raise Problem("Only the person who asked can stop this.")
        if not run.is_open:
            raise Problem("That request has already ended.")
        self.stop_run(tx, run)
        return self._told(tx, [run])

    def stop_run(self, tx: Transaction, run: Run) -> None:
        end_run(tx, run, RunStatus.STOPPED)
        record(tx, "request", run, outcome=RunStatus.STOPPED, why="The person said stop.")
        self._ledger.withdraw_open(tx, run, "The request was stopped.")
        tx.after_commit(partial(self._interrupt, run.id))
        if run.firing:
            self._jobs.enqueue(tx, Job.FIRE, run.firing, lane=run.conversation)

    def _told(self, tx: Transaction, runs: list[Run]) -> str:
        under_way = tx.first(Call, Call.run.in_([run.id for run in runs]), Call.state == CallState.RUNNING)
        too_late = f" {under_way.tool} was already under way, and can't be taken back." if under_way else ""
        return f"Stopped {counted(len(runs), 'request')}. What was already done stays done.{too_late}"

    async def unless_stopped(self, run_id: str, work: Coroutine[Any, Any, T]) -> T:
        """Frees the conversation at once, where a slow model would hold up the next message."""
        wait = asyncio.create_task(work)
        self._waits[run_id] = wait
        try:
            return await wait
        except asyncio.CancelledError:
            if run_id in self._waits:
                raise
            raise Stopped from None
        finally:
            self._waits.pop(run_id, None)

    async def interrupt_stopped(self, db: Database) -> None:
        """For a stop that came just before the wait began, or that another process took."""
        if waiting := list(self._waits):
            for run in await db.read(lambda tx: tx.all(Run, Run.id.in_(waiting), Run.status == RunStatus.STOPPED)):
                self._interrupt(run.id)

    def _interrupt(self, run_id: str) -> None:
        if wait := self._waits.pop(run_id, None):
            wait.cancel()


def overtaken_by_stop(tx: Transaction, run: Run) -> bool:
    """Whether Slack has delivered this request only after the stop that followed it."""
    asked = {"principal": run.principal, "channel": run.channel, "said_at": run.said_at}
    return tx.connection.execute(_STOPPED_LATER, asked).first() is not None


def _began_in(tx: Transaction, run: Run, conversation: str) -> bool:
    return any(tx.one(Run, each).conversation == conversation for each in run.ledger)
