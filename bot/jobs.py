"""Durable jobs on DBOS. A job is a name and an id; one lane's jobs run one at a time, in order."""

import asyncio
import logging
import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import partial
from weakref import WeakValueDictionary

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, EnqueueOptions

from bot import outages
from bot.interrupts import Interrupts, Stopped
from bot.outages import outlasting_outages as outlasting_outages
from bot.telemetry import watched
from storage.base import made_at, new_id
from storage.database import Database, Outage, sorting_outages
from storage.transaction import Transaction

log = logging.getLogger(__name__)


APPLICATION = "behalf"
QUEUE = "conversations"
WORKFLOW = "job"
# DBOS recovers only the work of its own version, so this may not change on an upgrade.
VERSION = "1"
DRAIN_SECONDS = 10
# A lane is free only once DBOS has stored its job's end, about this long after.
ENDING_SECONDS = (0.01, 0.05)
# A job that is old when it starts, as after a long stop, still outlasts a stumble.
LEAST_PATIENCE_SECONDS = 60
# For so long after any statement has failed, jobs may have been stranded.
SUSPICION_SECONDS = 60


class Job(StrEnum):
    ADVANCE = "advance"
    UNDELIVERED = "undelivered"
    POLL = "poll"
    NOTES = "notes"
    LISTEN = "listen"
    REPORT = "report"
    TRY_ACCOUNT = "try_account"
    FIRE = "fire"
    ASKED = "asked"
    CLICK = "click"


@dataclass(frozen=True)
class Handler:
    """Both are given the job's subject, and must be safe to repeat."""

    work: Callable[[str], Awaitable[None]]
    give_up: Callable[[str], Awaitable[None]] | None = None
    """Tells its person that an outage lasted too long. Without it, the job waits for good."""


class Jobs:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._url = db.url.render_as_string(hide_password=False)
        self._client = DBOSClient(system_database_engine=db.engine, application_name=APPLICATION, lazy=True)
        self.is_working = False
        self.interrupts = Interrupts()
        self._server = ""
        self._running: list[str] = []
        self._lanes: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._suspected: set[str] = set()
        self._failed_at = -math.inf
        self._backlog: Counter[str] = Counter()
        self._ending: set[str] = set()
        self._waking: asyncio.Task[None] | None = None

    def enqueue(self, tx: Transaction, job: Job, subject_id: str, *, lane: str) -> None:
        """The job exists if, and only if, `tx` commits. It runs at least once."""
        options: EnqueueOptions = {
            "queue_name": QUEUE,
            "workflow_name": WORKFLOW,
            "workflow_id": new_id(),
            "queue_partition_key": lane,
            "app_version": VERSION,
        }
        self._client.enqueue_in_transaction(tx.connection, options, job.value, subject_id, lane)
        tx.after_commit(partial(self._enqueued, lane))

    @asynccontextmanager
    async def working(self, handlers: Mapping[Job, Handler], server: str) -> AsyncIterator[None]:
        """Run jobs, starting with those that a crash left. Only the server may do this."""
        DBOS(
            config={
                "name": APPLICATION,
                "system_database_url": self._url,
                "application_version": VERSION,
                "executor_id": server,
                "log_level": "WARNING",
            }
        )

        # Every handler resumes from our own rows, so the workflow needs no checkpoints of its own.
        @DBOS.workflow(name=WORKFLOW)
        async def run(job: str, subject_id: str, lane: str) -> None:
            job_id = DBOS.workflow_id or ""
            self._running.append(job_id)
            try:
                await self._db.give_way()
                # A job that was only slow to start can be taken for stranded, and is then started twice.
                async with self._lanes.setdefault(lane, asyncio.Lock()):
                    with watched(job, **{"run" if job == Job.ADVANCE else "subject": subject_id}):
                        await self._do(handlers[Job(job)], subject_id, age=time.time() - made_at(job_id))
            finally:
                self._running.remove(job_id)
                self._finished(lane)

        def note_failure(context: sa.engine.ExceptionContext) -> None:
            if isinstance(context.sqlalchemy_exception, sa.exc.OperationalError):
                self._failed_at = time.monotonic()

        # On every engine, since DBOS makes its own and reports no error to us.
        sa.event.listen(sa.Engine, "handle_error", note_failure)
        await asyncio.to_thread(self.prepare)
        DBOS.launch()
        self.is_working, self._server = True, server
        try:
            yield
        finally:
            self.is_working = False
            sa.event.remove(sa.Engine, "handle_error", note_failure)
            await asyncio.to_thread(DBOS.destroy, workflow_completion_timeout_sec=DRAIN_SECONDS)

    def take_over(self, server: str) -> None:
        """Put a dead server's jobs back in the queue, each in its old place."""
        with sorting_outages():
            if DBOS.recover_workflows([server]):
                log.warning("Took over the work of %s.", server)
        DBOS.wake_queue(QUEUE)

    @sorting_outages()
    def requeue_stranded(self) -> None:
        """On SQLite, DBOS does not try again to store a job's start or end on a full disk, which blocks its lane."""
        if not self._db.is_sqlite or time.monotonic() > self._failed_at + SUSPICION_SECONDS:
            return
        pending = self._client.list_workflows(
            status="PENDING", executor_id=self._server, load_input=False, load_output=False
        )
        idle = {each.workflow_id for each in pending}.difference(self._running)
        # One that is just starting or ending looks the same, but not twice in a row.
        stranded, self._suspected = idle & self._suspected, idle
        if stranded:
            self._client.resume_workflows(sorted(stranded))
            self._suspected = set()
            DBOS.wake_queue(QUEUE)

    @sorting_outages()
    def forget_finished(self) -> None:
        # It still counts the jobs that other servers took.
        self._backlog.clear()
        an_hour_ago = (datetime.now(UTC) - timedelta(hours=1)).isoformat()
        while finished := self._client.list_workflows(
            status=["SUCCESS", "ERROR"], end_time=an_hour_ago, limit=500, load_input=False, load_output=False
        ):
            self._client.delete_workflows([workflow.workflow_id for workflow in finished])

    def copy_unfinished(self, source: sa.Connection, to: "Jobs", tx: Transaction) -> int:
        """Queue this SQLite database's jobs in another, in their order. Returns how many."""
        if not sa.inspect(source).has_table("workflow_status"):
            return 0
        # The client's own paging goes by the second, and so could shuffle a lane.
        ids = "SELECT workflow_uuid FROM workflow_status WHERE status IN ('ENQUEUED', 'PENDING') ORDER BY 1"
        copied = 0
        for batch in source.exec_driver_sql(ids).scalars().partitions(500):
            found = self._client.list_workflows(workflow_ids=list(batch), load_output=False)
            inputs = {each.workflow_id: each.input["args"] for each in found if each.input}
            for job, subject_id, lane in (inputs[each] for each in batch):
                to.enqueue(tx, Job(job), subject_id, lane=lane)
            copied += len(batch)
        return copied

    def prepare(self) -> None:
        """A queue that is registered only after the launch stays idle for its first second."""
        DBOS.migrate(self._url)
        self._client.register_queue(
            QUEUE, partition_concurrency=1, polling_interval_sec=0.5, on_conflict="always_update"
        )

    async def _do(self, handler: Handler, subject_id: str, *, age: float) -> None:
        """It keeps its lane while it waits, so whatever was asked later stays behind it."""

        async def sleep(seconds: float) -> None:
            with suppress(Stopped):
                await self.interrupts.unless_stopped(subject_id, asyncio.sleep(seconds))

        work = partial(handler.work, subject_id)
        if handler.give_up is None:
            return await outlasting_outages(work)
        patience = min(max(outages.PATIENCE_SECONDS - age, LEAST_PATIENCE_SECONDS), outages.PATIENCE_SECONDS)
        try:
            await outlasting_outages(work, patience=patience, sleep=sleep)
        except Outage:
            await outlasting_outages(partial(handler.give_up, subject_id))

    def _enqueued(self, lane: str) -> None:
        self._backlog[lane] += 1
        self._wake()
        if lane in self._ending:
            self._wake_once_free()

    def _finished(self, lane: str) -> None:
        self._backlog[lane] -= 1
        if self._backlog[lane] > 0:
            self._wake_once_free()
        else:
            del self._backlog[lane]
            self._ending.add(lane)
            asyncio.get_running_loop().call_later(ENDING_SECONDS[-1], self._ending.discard, lane)

    def _wake_once_free(self) -> None:
        for delay in ENDING_SECONDS:
            asyncio.get_running_loop().call_later(delay, self._wake)

    def _wake(self) -> None:
        if self.is_working and (self._waking is None or self._waking.done()):
            self._waking = asyncio.create_task(self._wake_when_calm())

    async def _wake_when_calm(self) -> None:
        """Each look at the queue is costly, and in a burst one for every request would delay the acknowledgements."""
        await self._db.give_way()
        if self.is_working:
            DBOS.wake_queue(QUEUE)
