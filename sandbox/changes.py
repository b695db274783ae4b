"""One signal that says "something changed", so that nobody has to guess how long to wait."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")

# A condition may also look outside the sandbox, where nothing announces a change.
POLL_SECONDS = 0.05


class ChangeSignal:
    def __init__(self) -> None:
        self.upcoming = asyncio.Event()

    def announce(self) -> None:
        happened, self.upcoming = self.upcoming, asyncio.Event()
        happened.set()

    async def until(self, condition: Callable[[], T | None]) -> T:
        """Return the condition's first truthy value."""
        while not (value := condition()):
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self.upcoming.wait()
        return value
