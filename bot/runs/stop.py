"""Stop is written on receipt. No call can be claimed after it, whatever is still in the queue."""

from collections.abc import Awaitable
from functools import partial
from typing import TypeVar

import sqlalchemy as sa

from bot.errors import Problem
from bot.jobs import Job, Jobs
from bot.ledger import Ledger
from bot.runs.endings import end_run
from bot.slack import markup
from bot.slack.directory import Directory
from bot.wording import clip, counted, one_line, some
from storage.database import Database
from storage.notices import Notice
from storage.records import record
from storage.runs import OPEN_STATUSES, Call, CallState, Run, RunStatus, is_dm
from storage.transaction import Transaction, select

T = TypeVar("T")

_STOPPED_LATER = select(Run).where(
    Run.principal == sa.bindparam("principal"),
    Run.status == RunStatus.STOPPED,
    Run.channel.is_not_distinct_from(sa.bindparam("channel")),
    Run.said_at > sa.bindparam("said_at"),
    # The others are dated by this machine's clock, and not by Slack's.
    Run.message_ts.is_not(None),
)
NAME_CHARACTERS = 80


class Stopping:
    def __init__(self, ledger: Ledger, jobs: Jobs, directory: Directory) -> None:
        self._jobs = jobs
        self._ledger = ledger
        self._directory = directory

    def stop_in(self, tx: Transaction, person: str, said: Run | None = None) -> str:
        """Stop a person's own runs, and return what to tell them. `said` is the message, if it was one."""
        runs = tx.all(Run, Run.principal == person, Run.status.in_(OPEN_STATUSES), order_by=[Run.id])
        meant = [run for run in runs if said is None or _is_meant(tx, run, said)]
        for run in meant:
            self.stop_run(tx, run)
        if meant:
            return self._told(tx, meant)
        if runs:
            return "You have nothing running or waiting here. /behalf stop stops your requests everywhere."
        return "You have nothing running or waiting."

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
        tx.after_commit(partial(self._jobs.interrupts.interrupt, run.id))
        if run.firing:
            self._jobs.enqueue(tx, Job.FIRE, run.firing, lane=run.conversation)

    def _told(self, tx: Transaction, runs: list[Run]) -> str:
        under_way = tx.first(Call, Call.run.in_([run.id for run in runs]), Call.state == CallState.RUNNING)
        too_late = f" {under_way.tool} was already under way, and can't be taken back." if under_way else ""
        names = some([self._name_of(run) for run in runs], at_most=10)
        return f"Stopped {counted(len(runs), 'request')}: {names}. What was already done stays done.{too_late}"

    def _name_of(self, run: Run) -> str:
        words = one_line(markup.as_typed(run.own_words[:1000], self._directory.staff.known))
        return "a transcript" if run.pasted else f"“{clip(words, NAME_CHARACTERS)}”" if words else "one with no words"

    async def unless_stopped(self, run_id: str, work: Awaitable[T]) -> T:
        return await self._jobs.interrupts.unless_stopped(run_id, work)

    async def interrupt_stopped(self, db: Database) -> None:
        """For a stop that came just before the wait began, or that another process took."""
        if waiting := self._jobs.interrupts.waiting:
            for run in await db.read(lambda tx: tx.all(Run, Run.id.in_(waiting), Run.status == RunStatus.STOPPED)):
                self._jobs.interrupts.interrupt(run.id)


def overtaken_by_stop(tx: Transaction, run: Run) -> bool:
    """Whether Slack has delivered this request only after the stop that followed it."""
    later = tx.rows(Run, _STOPPED_LATER, principal=run.principal, channel=run.channel, said_at=run.said_at)
    return any(not _is_reply(each) or each.thread == (run.thread or run.message_ts) for each in later)


def _is_meant(tx: Transaction, run: Run, stop: Run) -> bool:
    """A stop in a thread is for that thread, and one in a channel for that channel. In a DM it is for everything."""
    # Slack may deliver a stop late, after requests that it was not meant for.
    if run.message_ts is not None and run.said_at >= stop.said_at:
        return False
    began = [tx.one(Run, each) for each in run.ledger]
    if not _is_reply(stop):
        return is_dm(stop.channel) or any(each.channel == stop.channel for each in began)
    if any(each.channel == stop.channel and stop.thread in (each.thread, each.message_ts) for each in began):
        return True
    above = tx.first(Notice, Notice.channel == stop.channel, Notice.ts == stop.thread, Notice.run == run.id)
    return above is not None and is_dm(stop.channel)


def _is_reply(message: Run) -> bool:
    return message.thread not in (None, message.message_ts)
