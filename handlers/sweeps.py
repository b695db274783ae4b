"""Work that is repeated every so often. The pauses go by the monotonic clock, which nobody can set wrong."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

from bot.errors import Problem
from bot.huddles.attendance import Attendance
from bot.runs.replies.progress import Progress
from handlers.core import Core
from storage.base import made_at
from storage.database import Outage
from storage.records import record_counts
from storage.retention import remove_text
from storage.runs import newest_id
from storage.transaction import Transaction

log = logging.getLogger(__name__)

Sweep = Callable[[], Awaitable[None]]

DUE_SECONDS = 1
STRANDED_SECONDS = 2
# A clock that is only kept in step is never set back by this much.
SET_BACK_SECONDS = 2
RELIST_SECONDS = 50
TIDY_SECONDS = 60 * 60
DAY_SECONDS = 24 * 60 * 60


@asynccontextmanager
async def sweeping(
    core: Core, attendance: Attendance, progress: Progress, retention_days: float
) -> AsyncIterator[None]:
    async def do_what_is_due() -> None:
        await core.outbox.send_due()
        await core.intake.store_held()
        await core.approvals.attend_to_due()
        await core.links.expire_due()
        await core.stopping.interrupt_stopped(core.db)
        await attendance.queue_due()

    def wind_back(tx: Transaction) -> None:
        for waiting in (core.automations.timetable, attendance, core.webhook):
            waiting.wind_back(tx)

    last_seen = made_at(await core.db.read(newest_id))

    async def follow_the_clock() -> None:
        """What was put off while the clock was ahead would otherwise wait for it to get there again."""
        nonlocal last_seen
        now = time.time()
        if now < last_seen - SET_BACK_SECONDS:
            await core.db.write(wind_back)
            log.warning("The clock has gone back by %d seconds.", last_seen - now)
        last_seen = now

    async def remove_old_text() -> None:
        for remove in (remove_text, core.chain.remove_text):
            while await core.db.write(partial(remove, older_than=time.time() - retention_days * DAY_SECONDS)):
                pass

    async def relist_people() -> None:
        with suppress(Problem, Outage):
            await core.directory.relist()
        await core.automations.timetable.follow_time_zones()

    await do_what_is_due()
    sweeps: list[tuple[Sweep, float]] = [
        (do_what_is_due, DUE_SECONDS),
        (follow_the_clock, DUE_SECONDS),
        (partial(asyncio.to_thread, core.jobs.requeue_stranded), STRANDED_SECONDS),
        (core.automations.timetable.fire_due, DUE_SECONDS),
        (core.automations.failures.tell_the_rest, RELIST_SECONDS),
        (core.webhook.send_due, DUE_SECONDS),
        (progress.clear_ended, DUE_SECONDS),
        (partial(core.db.write, record_counts), TIDY_SECONDS),
        (relist_people, RELIST_SECONDS),
        (core.keys.revoke_all_lapsed, RELIST_SECONDS),
        (core.mcp.clients.sweep, RELIST_SECONDS),
        (partial(core.servers.end_unused_programs, core.db), DUE_SECONDS),
        (remove_old_text, TIDY_SECONDS),
        (partial(asyncio.to_thread, core.jobs.forget_finished), TIDY_SECONDS),
    ]
    tasks = [asyncio.create_task(_repeat(sweep, seconds)) for sweep, seconds in sweeps]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()


async def _repeat(sweep: Sweep, seconds: float) -> None:
    is_out = False
    while True:
        try:
            await sweep()
            is_out = False
        except Outage as outage:
            if not is_out:
                log.warning("%s The sweep will be tried again: %s", outage, outage.cause)
            is_out = True
        except Exception:
            log.exception("A sweep broke off")
        await asyncio.sleep(seconds)
