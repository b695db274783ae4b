"""Which of a lane's notices may be sent now, while Slack fails to take some. None of it goes by the wall clock."""

import logging
import time
from collections import defaultdict
from dataclasses import dataclass, field

from bot import outages
from bot.slack.api import SlackUnavailable
from storage.notices import Notice

log = logging.getLogger(__name__)

STRIKES = 30
"""A notice that fails this often while others get through is itself at fault, and stops holding up its thread."""
SET_ASIDE_SECONDS = 15


@dataclass
class _Retry:
    others_sent: int
    since: float = field(default_factory=time.monotonic)
    at: float = 0
    failures: int = 0
    strikes: int = 0
    is_rate_limited: bool = False

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() - self.since >= outages.PATIENCE_SECONDS


class Retries:
    def __init__(self) -> None:
        self._by_lane: defaultdict[str, dict[str, _Retry]] = defaultdict(dict)
        self._posts_sent = 0

    def holds_up(self, lane: str) -> bool:
        return lane in self._by_lane

    def keep_only(self, lane: str, waiting: list[Notice]) -> None:
        """Forget the notices that no longer wait, since another server has sent them or they were removed."""
        if retries := self._by_lane.pop(lane, None):
            self._by_lane[lane] = {each.id: retries[each.id] for each in waiting if each.id in retries}
            self._tidy(lane)

    def ready(self, waiting: list[Notice]) -> list[Notice]:
        """The oldest of each thread, so that new posts keep their order. An update that waits holds up nothing."""
        oldest: dict[str | None, Notice | None] = {}
        for notice in waiting:
            retry = self._by_lane.get(notice.lane, {}).get(notice.id)
            if retry is None or retry.at <= time.monotonic():
                oldest.setdefault(notice.thread, notice)
            elif notice.ts is None and retry.is_rate_limited:
                return []
            elif notice.ts is None and retry.strikes < STRIKES:
                oldest.setdefault(notice.thread, None)
        return [notice for notice in oldest.values() if notice]

    def failed(self, notice: Notice, outage: SlackUnavailable) -> float | None:
        """How long it waits. `None` if it is hopeless, having failed for an hour while Slack took others."""
        retry = self._by_lane[notice.lane].setdefault(notice.id, _Retry(self._posts_sent))
        if not retry.failures:
            log.warning("Notice %s will be tried again: %s", notice.id, outage.cause)
        others_got_through = self._posts_sent > retry.others_sent
        retry.others_sent, retry.is_rate_limited = self._posts_sent, outage.retry_after is not None
        retry.failures += 1
        if outage.in_doubt:
            retry.strikes += others_got_through
            if retry.is_overdue and others_got_through and notice.blocks:
                self._forget(notice)
                return None
            # In a quiet workspace, only what waits behind it can show whether Slack takes others.
            retry.strikes = max(retry.strikes, STRIKES * retry.is_overdue)
        pause = SET_ASIDE_SECONDS if retry.strikes >= STRIKES else outages.pause_after(outage, retry.failures)
        retry.at = time.monotonic() + pause
        return pause

    def sent(self, notice: Notice) -> None:
        self._posts_sent += not notice.revision
        self._forget(notice)

    def _forget(self, notice: Notice) -> None:
        self._by_lane[notice.lane].pop(notice.id, None)
        self._tidy(notice.lane)

    def _tidy(self, lane: str) -> None:
        if not self._by_lane[lane]:
            del self._by_lane[lane]
