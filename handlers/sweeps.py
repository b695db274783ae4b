"""Work that the clock starts."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.errors import Problem
from bot.huddles.attendance import Attendance
from handlers.core import Core
from storage.retention import remove_text

DUE_SECONDS = 1
RELIST_SECONDS = 50
TIDY_SECONDS = 60 * 60
DAY_SECONDS = 24 * 60 * 60


@asynccontextmanager
async def sweeping(core: Core, attendance: Attendance, retention_days: float) -> AsyncIterator[None]:
    async def do_what_is_due() -> None:
        await core.outbox.send_due()
        await core.approvals.expire_due()
        await attendance.queue_due()

    async def remove_old_text() -> None:
        while await core.db.write(partial(remove_text, older_than=time.time() - retention_days * DAY_SECONDS)):
            pass

    async def relist_people() -> None:
        with suppress(Problem):
            await core.directory.relist()

    await do_what_is_due()
    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"coalesce": True, "misfire_grace_time": None})
    scheduler.add_job(do_what_is_due, "interval", seconds=DUE_SECONDS)
    for tidy in (remove_old_text, core.jobs.forget_finished):
        scheduler.add_job(tidy, "interval", seconds=TIDY_SECONDS, next_run_time=datetime.now(UTC))
    scheduler.add_job(relist_people, "interval", seconds=RELIST_SECONDS, next_run_time=datetime.now(UTC))
    scheduler.start()
    try:
        yield
    finally:
        scheduler.shutdown(wait=False)
