"""Records the app's calls, and fails or delays the ones that a test picks."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NoReturn

from aiohttp import web

from sandbox.api.rate_limits import too_many_requests
from sandbox.changes import ChangeSignal
from sandbox.wire import Json

Filter = Callable[[Json], object]

DOWNLOAD = "download"
UPLOAD = "upload"
EVERY_METHOD = "*"


class Dropped(web.Response):
    """No answer at all: the connection is cut."""

    async def prepare(self, request: web.BaseRequest) -> NoReturn:
        if request.transport:
            request.transport.abort()
        raise ConnectionResetError


@dataclass
class Fault:
    method: str
    when: Filter | None
    error: str
    status: int
    retry_after: int
    times: int | None
    after: bool
    drop: bool
    hits: int = 0

    @property
    def spent(self) -> bool:
        return self.times is not None and self.hits >= self.times

    def clear(self) -> None:
        """Let calls through again."""
        self.times = self.hits

    def response(self) -> web.Response:
        if self.drop:
            return Dropped()
        if self.status == 429:
            return too_many_requests(self.retry_after)
        if self.method in (DOWNLOAD, UPLOAD) and self.status == 200:  # Only the Web API reports a failure with a 200.
            return web.Response(status=500)
        return web.json_response({"ok": False, "error": self.error}, status=self.status)


@dataclass
class Hold:
    """`calls` has the arguments of each call that has been caught."""

    method: str
    when: Filter | None
    calls: list[Json] = field(default_factory=list)
    released: asyncio.Event = field(default_factory=asyncio.Event)

    def release(self) -> None:
        self.released.set()


class Faults:
    def __init__(self, changes: ChangeSignal) -> None:
        self.calls: list[tuple[str, Json]] = []
        self._changes = changes
        self._faults: list[Fault] = []
        self._holds: list[Hold] = []

    def fail(
        self,
        method: str,
        error: str = "internal_error",
        *,
        status: int = 200,
        times: int | None = 1,
        when: Filter | None = None,
        after: bool = False,
        retry_after: int = 1,
        drop: bool = False,
    ) -> Fault:
        """Fail the next `times` matching calls, or all if None. With `after`, each takes effect first.

        With `drop`, the connection is cut in place of an answer.
        """
        self._faults.append(Fault(method, when, error, status, retry_after, times, after, drop))
        return self._faults[-1]

    def hold(self, method: str, *, when: Filter | None = None) -> Hold:
        """Let matching calls take effect, but withhold their responses until the hold is released."""
        self._holds.append(Hold(method, when))
        return self._holds[-1]

    def release_all(self) -> None:
        for hold in self._holds:
            hold.release()

    async def around(self, method: str, args: Json, run: Callable[[], web.Response]) -> web.Response:
        self.calls.append((method, args))
        response = self._run_or_fail(method, args, run)
        holds = [hold for hold in self._holds if not hold.released.is_set() and _picks(hold, method, args)]
        for hold in holds:
            hold.calls.append(args)
        self._changes.announce()
        for hold in holds:
            await hold.released.wait()
        return response

    def _run_or_fail(self, method: str, args: Json, run: Callable[[], web.Response]) -> web.Response:
        fault = next((each for each in self._faults if not each.spent and _picks(each, method, args)), None)
        if fault is None:
            return run()
        fault.hits += 1
        if fault.after:
            run()
        return fault.response()


def _picks(rule: Fault | Hold, method: str, args: Json) -> bool:
    return rule.method in (method, EVERY_METHOD) and (rule.when is None or bool(rule.when(args)))
