"""Rate limits as sliding windows: a burst may spend the whole window's allowance at once."""

import math
import time
from collections import defaultdict, deque
from dataclasses import dataclass

from aiohttp import web

from sandbox.wire import Json


@dataclass(frozen=True)
class Rate:
    calls: int
    seconds: float
    per_channel: bool = False


def per_minute(calls: int) -> Rate:
    return Rate(calls, seconds=60)


def too_many_requests(retry_after: int) -> web.Response:
    headers = {"Retry-After": str(retry_after)}
    return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers=headers)


class RateLimiter:
    def __init__(self) -> None:
        self._windows: defaultdict[tuple[str, str], deque[float]] = defaultdict(deque)

    def spend(self, method: str, args: Json, rate: Rate) -> int:
        """Count the call and return 0, or return how many seconds it must wait."""
        window = self._windows[method, str(args.get("channel")) if rate.per_channel else ""]
        now = time.monotonic()
        while window and window[0] <= now - rate.seconds:
            window.popleft()
        if len(window) == rate.calls:
            return math.ceil(window[0] + rate.seconds - now)
        window.append(now)
        return 0
