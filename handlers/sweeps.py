"""Work that is repeated every so often. The pauses go by the monotonic clock, which nobody can set wrong."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

from bot.admin.keys import Keys
from bot.api.webhook import Webhook
from bot.approvals.approvals import Approvals
from bot.automations.failures import Failures
from bot.automations.timetable import Timetable
from bot.connections.accounts.links import Links
from bot.connections.apps.servers import Servers
from bot.errors import Problem
from bot.huddles.attendance import Attendance
from bot.jobs import Jobs
from bot.mcp_server.clients import Clients
from bot.runs.intake import Intake
from bot.runs.replies.progress import Progress
from bot.runs.stop import Stopping
from bot.slack.directory import Directory
from bot.slack.outbox import Outbox
from handlers.parts import Parts
from storage.base import made_at
from storage.database import Database, Outage
from storage.records import record_counts
from storage.retention import remove_text
from storage.runs import newest_id
from storage.seal import Chain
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
async def sweeping(parts: Parts, retention_days: float) -> AsyncIterator[None]:
    db, jobs, timetable, attendance = parts[Database], parts[Jobs], parts[Timetable], parts[Attendance]

    async def do_what_is_due() -> None:
        await parts[Outbox].send_due()
        await parts[Intake].store_held()
        await parts[Approvals].attend_to_due()
        await parts[Links].expire_due()
        await parts[Stopping].interrupt_stopped(db)
        await attendance.queue_due()

    def wind_back(tx: Transaction) -> None:
        for waiting in (timetable, attendance, parts[Webhook]):
            waiting.wind_back(tx)

    last_seen = made_at(await db.read(newest_id))

    async def follow_the_clock() -> None:
        """What was put off while the clock was ahead would otherwise wait for it to get there again."""
        nonlocal last_seen
        now = time.time()
        if now < last_seen - SET_BACK_SECONDS:
            await db.write(wind_back)
            log.warning("The clock has gone back by %d seconds.", last_seen - now)
        last_seen = now

    async def remove_old_text() -> None:
        for remove in (remove_text, parts[Chain].remove_text):
            while await db.write(partial(remove, older_than=time.time() - retention_days * DAY_SECONDS)):
                pass

    async def relist_people() -> None:
        with suppress(Problem, Outage):
            await parts[Directory].staff.keep_up()
        await timetable.follow_time_zones()

    await do_what_is_due()
    sweeps: list[tuple[Sweep, float]] = [
        (do_what_is_due, DUE_SECONDS),
        (follow_the_clock, DUE_SECONDS),
        (partial(asyncio.to_thread, jobs.requeue_stranded), STRANDED_SECONDS),
        (timetable.fire_due, DUE_SECONDS),
        (parts[Failures].tell_the_rest, RELIST_SECONDS),
        (parts[Webhook].send_due, DUE_SECONDS),
        (parts[Progress].clear_ended, DUE_SECONDS),
        (partial(db.write, record_counts), TIDY_SECONDS),
        (relist_people, RELIST_SECONDS),
        (parts[Keys].revoke_all_lapsed, RELIST_SECONDS),
        (parts[Clients].sweep, RELIST_SECONDS),
        (partial(parts[Servers].end_unused_programs, db), DUE_SECONDS),
        (remove_old_text, TIDY_SECONDS),
        (partial(asyncio.to_thread, jobs.forget_finished), TIDY_SECONDS),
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
