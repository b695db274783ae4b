"""Limits on how much costly work runs at once, shared so that one person's flood keeps nobody else waiting."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from weakref import WeakValueDictionary

from storage.runs import Run

asker: ContextVar[str] = ContextVar("asker", default="")
"""The person whose request the current task works on. All work outside requests counts as one person's."""


class Slots:
    """A person gets another slot only while more are free than they hold, so nobody gets more than half."""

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
        """Returns a ticket that is set once a slot is theirs. Give it back even if that never happened."""
        ticket = asyncio.Event()
        self._waiting[ticket] = person
        self._hand_out()
        return ticket

    def give_back(self, ticket: asyncio.Event) -> None:
        self._holders.pop(ticket, None)
        self._waiting.pop(ticket, None)
        self._hand_out()

    def _hand_out(self) -> None:
        """Free slots go to whoever holds the fewest, and among those to whoever has waited longest."""
        while self._waiting and (free := self._count - len(self._holders)):
            held = Counter(self._holders.values())
            ticket, person = min(self._waiting.items(), key=lambda each: held[each[1]])
            if held[person] >= free:
                return
            self._holders[ticket] = self._waiting.pop(ticket)
            ticket.set()


RUNS_AT_ONCE = 4


class RunsPerPerson:
    """Runs only a few of one person's requests at once, which leaves the model and the database free for others."""

    def __init__(self) -> None:
        self._semaphores: WeakValueDictionary[tuple[str, bool], asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def turn_of(self, run: Run) -> AsyncIterator[bool]:
        """Yields whether it had to wait. A person's automations and keys queue apart from what they ask in Slack."""
        queue = (run.principal, run.surface.answers_in_slack)
        semaphore = self._semaphores.setdefault(queue, asyncio.Semaphore(RUNS_AT_ONCE))
        waited = semaphore.locked()
        async with semaphore:
            token = asker.set(run.principal)
            try:
                yield waited
            finally:
                asker.reset(token)
