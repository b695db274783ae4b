"""A fixed number of places for costly work, shared so that one person's flood keeps nobody else waiting."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from weakref import WeakValueDictionary

from storage.runs import Run

asker: ContextVar[str] = ContextVar("asker", default="")
"""Whose request the current task works on. Work outside any request counts as one person's."""


class Slots:
    """A person gets another slot only while more are free than they hold: of eight, the first takes four at most."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._holders: dict[asyncio.Event, str] = {}
        self._waiting: dict[asyncio.Event, str] = {}

    @asynccontextmanager
    async def taken(self, person: str) -> AsyncIterator[None]:
        ticket = self.ask(person)
        try:
            await ticket.wait()
            yield
        finally:
            self.give_back(ticket)

    def ask(self, person: str) -> asyncio.Event:
        """A ticket, which is set once the slot is theirs. Give it back whether or not that has happened."""
        ticket = asyncio.Event()
        self._waiting[ticket] = person
        self._hand_out()
        return ticket

    def give_back(self, ticket: asyncio.Event) -> None:
        self._holders.pop(ticket, None)
        self._waiting.pop(ticket, None)
        self._hand_out()

    def _hand_out(self) -> None:
        """To whoever holds the fewest, and among those to whoever has waited longest."""
        while self._waiting and (free := self._count - len(self._holders)):
            held = Counter(self._holders.values())
            ticket, person = min(self._waiting.items(), key=lambda each: held[each[1]])
            if held[person] >= free:
                return
            self._holders[ticket] = self._waiting.pop(ticket)
            ticket.set()


RUNS_AT_ONCE = 4


class RunsPerPerson:
    """One person's flood of requests waits its turn, and leaves the model and the database to everyone else."""

    def __init__(self) -> None:
        self._places: WeakValueDictionary[tuple[str, bool], asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def turn_of(self, run: Run) -> AsyncIterator[bool]:
        """Yields whether it had to wait. A person's automations and keys do not hold up what they ask in Slack."""
        places = self._places.setdefault((run.principal, run.surface.answers_in_slack), asyncio.Semaphore(RUNS_AT_ONCE))
        waited = places.locked()
        async with places:
            token = asker.set(run.principal)
            try:
                yield waited
            finally:
                asker.reset(token)
