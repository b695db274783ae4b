"""Durable jobs on DBOS. A job is a name and an id; one lane's jobs run one at a time, in order."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import partial
from typing import TypeVar

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, EnqueueOptions

from bot.telemetry import watched
from storage.base import new_id
from storage.database import Database, DatabaseUnavailable, sorting_outages
from storage.transaction import Transaction

log = logging.getLogger(__name__)

T = TypeVar("T")

APPLICATION = "behalf"
QUEUE = "conversations"
WORKFLOW = "job"
# DBOS recovers only the work of its own version, so this may not change on an upgrade.
VERSION = "1"
DRAIN_SECONDS = 10
# A lane is free only once DBOS has stored its job's end, about this long after.
ENDING_SECONDS = (0.01, 0.05)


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


Handler = Callable[[str], Awaitable[None]]


class Jobs:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._url = db.url.render_as_string(hide_password=False)
        self._client = DBOSClient(system_database_engine=db.engine, application_name=APPLICATION, lazy=True)
        self.is_working = False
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
            try:
                await self._db.give_way()
                with watched(job, **{"run" if job == Job.ADVANCE else "subject": subject_id}):
                    await outlasting_outages(partial(handlers[Job(job)], subject_id))
            finally:
                self._finished(lane)

        await asyncio.to_thread(self.prepare)
        DBOS.launch()
        self.is_working = True
        try:
            yield
        finally:
            self.is_working = False
            await asyncio.to_thread(DBOS.destroy, workflow_completion_timeout_sec=DRAIN_SECONDS)

    def take_over(self, server: str) -> None:
        """Put a dead server's jobs back in the queue, each in its old place."""
        with sorting_outages():
            if DBOS.recover_workflows([server]):
                log.warning("Took over the work of %s.", server)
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


async def outlasting_outages(work: Callable[[], Awaitable[T]]) -> T:
    while True:
        try:
            return await work()
        except DatabaseUnavailable as error:
            log.warning("The database is out of reach; the job will be tried again: %s", error)
            await asyncio.sleep(2)
