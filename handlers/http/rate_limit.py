"""Each caller's rate, counted by each process for itself, so that a request costs no write."""

import math
import time

BURST_SECONDS = 10


class RateLimit:
    """A caller may run ahead of its steady rate by `BURST_SECONDS`."""

    def __init__(self, per_minute: int) -> None:
        self.per_minute = per_minute
        self._spent_until: dict[str, float] = {}

    def wait_for(self, caller: str) -> int:
        """0 if this request may go ahead, which counts it, and otherwise the seconds until one may."""
        now = time.monotonic()
        spent_until = max(self._spent_until.get(caller, now), now)
        if (wait := spent_until - now - BURST_SECONDS) > 0:
            return math.ceil(wait)
        self._spent_until[caller] = spent_until + 60 / self.per_minute
        return 0
