"""Each key's rate, counted by each process for itself, so that a request costs no write."""

import math
import time

from bot.api.refusals import Cause, Refusal

BURST_SECONDS = 10


class Limiter:
    """A key may run ahead of its steady rate by `BURST_SECONDS`."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._spent_until: dict[str, float] = {}

    def admit(self, key_id: str) -> None:
        now = time.monotonic()
        spent_until = max(self._spent_until.get(key_id, now), now)
        if (wait := spent_until - now - BURST_SECONDS) > 0:
            told = f"This key may make {self._per_minute:,} requests a minute."
            raise Refusal(Cause.RATE_LIMITED, told, retry_after=math.ceil(wait))
        self._spent_until[key_id] = spent_until + 60 / self._per_minute
