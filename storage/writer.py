"""One thread makes all of a process's writes, so that they queue here instead of contending for locks."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


class Writer:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "db-write")
        self._urgent: deque[Callable[[], None]] = deque()
        self._ordinary: deque[Callable[[], None]] = deque()

    async def run(self, work: Callable[[], T], *, urgent: bool) -> T:
        """Urgent work goes ahead of the rest, and each kind keeps its order."""
        outcome: Future[T] = Future()

        def attempt() -> None:
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(work())
                except BaseException as error:
                    outcome.set_exception(error)

        (self._urgent if urgent else self._ordinary).append(attempt)
        self._thread.submit(self._do_next)
        return await asyncio.wrap_future(outcome)

    async def give_way(self) -> None:
        """Wait until no urgent work is queued."""
        if self._urgent:
            await self.run(lambda: None, urgent=False)

    def close(self) -> None:
        self._thread.shutdown()

    def _do_next(self) -> None:
        (self._urgent or self._ordinary).popleft()()
