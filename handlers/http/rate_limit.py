"""So many requests a minute for each caller. It is kept in memory, so a restart forgets it."""

import math
import time
from collections import Counter

MINUTE = 60


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._counts: Counter[str] = Counter()
        self._ends_at = 0.0

    def wait_for(self, caller: str) -> int:
        """Counts a request. 0 if it may go ahead, and otherwise the seconds until one may."""
        now = time.monotonic()
        if now >= self._ends_at:
            self._counts, self._ends_at = Counter(), now + MINUTE
        self._counts[caller] += 1
        return 0 if self._counts[caller] <= self._per_minute else math.ceil(self._ends_at - now)
