"""Remembers Slack's answers for a while, and asks once however many requests are waiting."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Cache(Generic[T]):
    def __init__(self, fetch: Callable[[str], Coroutine[Any, Any, T]], max_age: float) -> None:
        self._fetch = fetch
        self._max_age = max_age
        self._entries: dict[str, tuple[float, asyncio.Future[T]]] = {}

    async def get(self, key: str = "", *, since: float = 0) -> T:
        """An answer asked for no earlier than `since`, on the monotonic clock. Failures are not kept."""
        now = time.monotonic()
        entry = self._entries.get(key)
        if entry is None or entry[0] < max(since, now - self._max_age) or _failed(entry[1]):
            entry = self._entries[key] = (now, asyncio.create_task(self._fetch(key)))
        # One waiter that gives up must not cancel the others' answer.
        return await asyncio.shield(entry[1])

    def lacks(self, key: str) -> bool:
        return key not in self._entries or self._entries[key][0] < time.monotonic() - self._max_age

    def fill(self, key: str, value: T, asked_at: float) -> None:
        """Take an answer that came as part of a list."""
        if self.lacks(key):
            known: asyncio.Future[T] = asyncio.get_running_loop().create_future()
            known.set_result(value)
            self._entries[key] = (asked_at, known)

    def forget(self, key: str) -> None:
        self._entries.pop(key, None)


def _failed(task: asyncio.Future[T]) -> bool:
    return task.done() and (task.cancelled() or task.exception() is not None)
