"""One person's flood waits its turn, and leaves the model and the database to everyone else."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from bot.slots import asker
from storage.runs import Run

AT_ONCE = 4


class Shares:
    def __init__(self) -> None:
        self._places: WeakValueDictionary[tuple[str, bool], asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def turn_of(self, run: Run) -> AsyncIterator[bool]:
        """Yields whether it had to wait. A person's automations and keys do not hold up what they ask in Slack."""
        places = self._places.setdefault((run.principal, run.surface.answers_in_slack), asyncio.Semaphore(AT_ONCE))
        waited = places.locked()
        async with places:
            token = asker.set(run.principal)
            try:
                yield waited
            finally:
                asker.reset(token)
