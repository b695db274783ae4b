"""Where people have lately written, so that a scan that cannot read every channel starts with the likeliest."""

from collections import defaultdict, deque

from bot.slack.markup import mentioned
from storage.base import Json

THREADS_KEPT = 20


class Activity:
    """It holds times and ids only, in memory. Events can be lost or go to another replica, so it proves nothing."""

    def __init__(self) -> None:
        self._written_at: dict[str, float] = {}
        self._mentioned_at: dict[tuple[str, str], float] = {}
        self._replies: defaultdict[str, deque[tuple[str, float]]] = defaultdict(lambda: deque(maxlen=THREADS_KEPT))

    def heard(self, event: Json) -> None:
        channel, at = event["channel"], float(event.get("ts") or 0)
        self._written_at[channel] = at
        for person in mentioned(event.get("text") or ""):
            self._mentioned_at[channel, person] = at
        if thread := event.get("thread_ts"):
            self._replies[channel].append((thread, at))

    def written_at(self, channel: str) -> float:
        return self._written_at.get(channel, 0)

    def mentioned_at(self, channel: str, person: str) -> float:
        return self._mentioned_at.get((channel, person), 0)

    def threads(self, channel: str) -> dict[str, float]:
        """When each of its lately answered threads was last answered."""
        return dict(self._replies.get(channel, ()))
