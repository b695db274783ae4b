"""Stop is written on receipt. No call can be claimed after it, whatever is still in the queue."""

import asyncio
from collections.abc import Coroutine
from functools import partial
from typing import Any, TypeVar

from bot.gate.ledger import Ledger
from bot.wording import counted
from storage.records import record
from storage.runs import OPEN_STATUSES, Call, CallState, Run, RunStatus, change_open_run
from storage.transaction import Transaction

T = TypeVar("T")


class Stopped(Exception):
    """The person stopped the run while it was waiting for the model."""


class Stopping:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._waits: dict[str, asyncio.Task[Any]] = {}

    def stop_in(self, tx: Transaction, person: str, conversation: str | None = None) -> str:
        """Stop a person's own runs, in one conversation or in all. Returns what to tell them."""
        open_runs = tx.all(Run, Run.principal == person, Run.status.in_(OPEN_STATUSES))
        runs = [run for run in open_runs if conversation in (None, run.conversation)]
        for run in runs:
            change_open_run(tx, run.id, status=RunStatus.STOPPED)
            record(tx, "request", run, outcome=RunStatus.STOPPED, why="The person said stop.")
            self._ledger.withdraw_open(tx, run, "The request was stopped.")
            tx.after_commit(partial(self._interrupt, run.id))
        if not runs:
            return "You have nothing running or waiting."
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

    def _interrupt(self, run_id: str) -> None:
        if wait := self._waits.pop(run_id, None):
            wait.cancel()
