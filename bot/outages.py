"""Work that meets an outage of Slack or of the database is tried again later."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from storage.database import Outage

log = logging.getLogger(__name__)
T = TypeVar("T")

PATIENCE_SECONDS = 60 * 60
"""How long work waits for an outage to end, before its person is told instead."""
LONGEST_PAUSE_SECONDS = 4


def pause_after(outage: Outage, failures: int) -> float:
    return outage.retry_after or min(0.25 * 2.0 ** min(failures, 10), LONGEST_PAUSE_SECONDS)


async def outlasting_outages(
    work: Callable[[], Awaitable[T]],
    *,
    patience: float = math.inf,
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
) -> T:
    """Repeat `work` until it gets through. Raises `Outage` if it still fails `patience` seconds after it first did."""
    failures, deadline = 0, math.inf
    while True:
        try:
            return await work()
        except Outage as outage:
            if not failures:
                deadline = time.monotonic() + patience
                log.warning("%s The work will be tried again: %s", outage, outage.cause)
            if time.monotonic() >= deadline:
                raise
            failures += 1
            await sleep(pause_after(outage, failures))
