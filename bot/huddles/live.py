"""Lines from a meeting recorder, answered while the huddle goes on."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from bot.errors import Problem
from bot.huddles.addressing import Heard, find_requests
from bot.huddles.lines import Line
from bot.huddles.requests import SpokenRequests
from bot.huddles.talk import Talk, by_name, thread_of
from bot.slack.api import SlackApi, SlackUnavailable
from bot.slack.directory import Directory
from bot.slack.threads import read_root
from storage.database import Database
from storage.huddles import Huddle, LiveLine, Spoken, TranscriptKind
from storage.transaction import Transaction

log = logging.getLogger(__name__)

# A request waits this long for the rest of the sentence, or for "actually, don't".
QUIET_SECONDS = 2.5
LONGEST_WAIT_SECONDS = 10
RECENT_SECONDS = 60
CONTEXT_LINES = 300
EDGE_LINES = 20


class NotAttending(Problem):
    """There is no such huddle going on, or Behalf was not invited to it."""


@dataclass(frozen=True)
class Utterance:
    delivery: str
    channel: str
    thread: str | None
    user: str | None
    name: str
    text: str
    at: float | None


@dataclass(frozen=True)
class LiveFeed:
    db: Database
    api: SlackApi
    directory: Directory
    requests: SpokenRequests
    names: Sequence[str]

    async def receive(self, said: Utterance) -> None:
        """Store a line. A delivery that was stored before changes nothing."""

        def store(tx: Transaction) -> bool:
            if tx.get(LiveLine, said.delivery):
                return True
            where = [Huddle.channel == said.channel, *([Huddle.thread == said.thread] if said.thread else [])]
            huddle = tx.first(Huddle, *where, order_by=[Huddle.thread.desc()])
            if huddle is None:
                return False
            in_time = huddle.ended_at is None
            at = time.time() - huddle.attended_at if said.at is None else said.at
            # A late line's id is still stored, or the recorder's retry would land in the next huddle.
            text = said.text if in_time else ""
            thread = huddle.conversation
            tx.insert(LiveLine(delivery=said.delivery, huddle=thread, user=said.user, name=said.name, text=text, at=at))
            if in_time:
                _listen_again_in(tx, huddle, QUIET_SECONDS)
            return in_time

        if not await self.db.write(store):
            raise NotAttending("Behalf attends no huddle there now. Mention it in the huddle's thread first.")

    async def listen(self, conversation: str) -> None:
        """Take the requests whose speakers have finished. This is safe to repeat."""
        key, since = f"live:{conversation}", time.time() - RECENT_SECONDS

        def recent(tx: Transaction) -> tuple[Huddle | None, list[LiveLine], set[str]]:
            is_here, newest_first = LiveLine.huddle == conversation, [LiveLine.received_at.desc()]
            lines = tx.all(LiveLine, is_here, LiveLine.received_at >= since)
            older = tx.all(LiveLine, is_here, LiveLine.received_at < since, order_by=newest_first, limit=CONTEXT_LINES)
            taken = {each.key for each in tx.all(Spoken, Spoken.conversation == conversation)}
            # The oldest lines now lack the words before them, so the earlier verdict on them stands.
            if len(older) == CONTEXT_LINES:
                taken.update(f"{key}:{line.delivery}" for line in older[-EDGE_LINES:])
            lines += older
            return tx.get(Huddle, conversation), sorted(lines, key=lambda line: (line.at, line.received_at)), taken

        huddle, stored, taken = await self.db.read(recent)

        def fresh(among: list[LiveLine]) -> list[Heard]:
            lines = [Line(each.delivery, _speaker(each), each.text, each.at) for each in among]
            return [each for each in find_requests(lines, self.names) if f"{key}:{each.key}" not in taken]

        if huddle is None or not fresh(stored):
            return
        try:
            root = await read_root(self.api, huddle.channel, huddle.thread)
            participants = root.room.participants if root and root.room else frozenset()
            present = await self.directory.people_by_id(participants, thorough=True)
        except SlackUnavailable as error:
            log.warning("A live feed will be looked at again: %s", error.cause)
            await self.db.write(lambda tx: _listen_again_in(tx, huddle, QUIET_SECONDS))
            return

        stored = [line for line in stored if line.user is None or line.user in participants]
        heard = fresh(stored)
        finished = list(takewhile(lambda each: _has_finished(each, stored), heard))
        people = by_name((_speaker(line) for line in stored if line.user is None), present.values()) | present
        talk = Talk(key, TranscriptKind.LIVE, conversation, thread_of(huddle), people, frozenset(present))
        where = await self.directory.label_of(huddle.channel)

        def take(tx: Transaction) -> None:
            self.requests.take(tx, talk, finished, where=where)
            if len(finished) < len(heard):
                _listen_again_in(tx, huddle, 1)

        await self.db.write(take)


def _speaker(line: LiveLine) -> str:
    """Returns the user id, or else the name after a space, so that no name can pass for an id."""
    return line.user or f" {line.name}"


def _has_finished(heard: Heard, lines: list[LiveLine]) -> bool:
    arrivals = [line.received_at for line in lines if _speaker(line) == heard.speaker and line.at >= heard.at]
    now = time.time()
    return now >= min(max(arrivals, default=0) + QUIET_SECONDS, min(arrivals, default=0) + LONGEST_WAIT_SECONDS)


def _listen_again_in(tx: Transaction, huddle: Huddle, seconds: float) -> None:
    is_this = Huddle.conversation == huddle.conversation
    tx.update(Huddle, is_this, Huddle.listen_at.is_(None), listen_at=time.time() + seconds)
