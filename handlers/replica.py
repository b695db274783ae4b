"""The heartbeat by which this server shows that it is alive, and takes over the jobs of replicas that are not."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

from bot.connections.vault import Vault
from bot.jobs import Jobs
from handlers.errors import StartupError
from storage.database import Database, DatabaseUnavailable
from storage.replicas import FIRST, Seat, SeatTaken
from storage.seal import OtherKey

log = logging.getLogger(__name__)

BEAT_SECONDS = 2
OTHER_KEY = "This database has just been given a different BEHALF_SECRET_KEY. Give every server that one."


@asynccontextmanager
async def seated(db: Database, jobs: Jobs, secret_key: str) -> AsyncIterator[str]:
    """Yields this server's name."""
    if db.is_sqlite:
        yield FIRST
        return
    seat, loop = Seat(db, Vault(secret_key).chain.key_check), asyncio.get_running_loop()

    def beat() -> None:
        for name in seat.beat():
            if jobs.is_working:
                with seat.clearing(name) as is_dead:
                    if is_dead:
                        jobs.take_over(name)

    async def keep_beating() -> None:
        # Beats are timed by the event loop, so that a server whose loop is stuck counts as dead.
        while True:
            await asyncio.sleep(BEAT_SECONDS)
            try:
                await loop.run_in_executor(thread, beat)
            except DatabaseUnavailable as error:
                log.warning("The database is out of reach; the heartbeat will be tried again: %s", error.cause)
            except SeatTaken:
                # It exits at once, since in an orderly stop its jobs would go on running on both servers.
                log.critical("Another server took this one's place while it was cut off. Start this one again.")
                os._exit(1)
            except OtherKey:
                log.critical(OTHER_KEY)
                os._exit(1)
            except Exception:
                log.exception("A heartbeat broke off")

    with ThreadPoolExecutor(1, "heartbeat") as thread:
        try:
            await loop.run_in_executor(thread, seat.take)
        except OtherKey:
            raise StartupError(OTHER_KEY) from None
        beating = asyncio.create_task(keep_beating())
        try:
            yield seat.name
        finally:
            beating.cancel()
            await loop.run_in_executor(thread, seat.leave)
