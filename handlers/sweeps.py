"""Work that the clock starts."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.errors import Problem
from bot.huddles.attendance import Attendance
from bot.runs.progress import Progress
from handlers.core import Core
from storage.database import DatabaseUnavailable
from storage.retention import remove_text
from storage.seal import ANOTHER_KEY

log = logging.getLogger(__name__)

Sweep = Callable[[], Awaitable[None]]

DUE_SECONDS = 1
SEAL_SECONDS = 3
RELIST_SECONDS = 50
TIDY_SECONDS = 60 * 60
DAY_SECONDS = 24 * 60 * 60


@asynccontextmanager
async def sweeping(
    core: Core, attendance: Attendance, progress: Progress, retention_days: float
) -> AsyncIterator[None]:
    async def do_what_is_due() -> None:
        await core.outbox.send_due()
        await core.approvals.attend_to_due()
        await core.links.expire_due()
        await core.stopping.interrupt_stopped(core.db)
        await attendance.queue_due()

    async def remove_old_text() -> None:
        await core.chain.catch_up(core.db)
        for remove in (remove_text, core.chain.remove_text):
            while await core.db.write(partial(remove, older_than=time.time() - retention_days * DAY_SECONDS)):
                pass

    async def relist_people() -> None:
        with suppress(Problem):
            await core.directory.relist()
        await core.automations.timetable.follow_time_zones()

    await core.db.write(core.chain.start)
    if await core.db.read(core.chain.has_another_key):
        log.warning(ANOTHER_KEY)
    await do_what_is_due()
    # It warns of each turn that a sweep skips because it is still at work, which is as meant.
    logging.getLogger("apscheduler.scheduler").setLevel(logging.ERROR)
    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"coalesce": True, "misfire_grace_time": None})
    sweeps: list[tuple[Sweep, float]] = [
        (do_what_is_due, DUE_SECONDS),
        (core.automations.timetable.fire_due, DUE_SECONDS),
        (core.automations.failures.tell_the_rest, RELIST_SECONDS),
        (core.webhook.send_due, DUE_SECONDS),
        (progress.clear_ended, DUE_SECONDS),
        (partial(core.chain.catch_up, core.db), SEAL_SECONDS),
        (relist_people, RELIST_SECONDS),
        (core.keys.revoke_all_lapsed, RELIST_SECONDS),
        (core.mcp.clients.sweep, RELIST_SECONDS),
        (partial(core.servers.end_unused_programs, core.db), DUE_SECONDS),
        (remove_old_text, TIDY_SECONDS),
        (partial(asyncio.to_thread, core.jobs.forget_finished), TIDY_SECONDS),
    ]
    for sweep, seconds in sweeps:
        scheduler.add_job(_quietly, "interval", [sweep], seconds=seconds, next_run_time=datetime.now(UTC))
    scheduler.start()
    try:
        yield
    finally:
        scheduler.shutdown(wait=False)


async def _quietly(sweep: Sweep) -> None:
    """The scheduler would log a traceback for a sweep that its own shutdown cancels, and for each outage."""
    with suppress(asyncio.CancelledError):
        try:
            await sweep()
        except DatabaseUnavailable as error:
            log.warning("The database is out of reach; the sweep will be tried again: %s", error)
