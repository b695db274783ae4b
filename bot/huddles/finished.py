"""Once a huddle has ended: find Slack's transcript and take its requests, or say why there is none."""

import asyncio
import logging
import time
from collections.abc import Sequence

from bot.huddles.addressing import find_requests
from bot.huddles.attendance import POLL_AFTER_END_SECONDS
from bot.huddles.lines import Line
from bot.huddles.requests import REQUEST_LIMIT, SpokenRequests
from bot.huddles.slack_transcript import NoTranscript, slack_transcript
from bot.huddles.talk import Talk
from bot.slack import blocks
from bot.slack.api import SlackApi, SlackUnavailable
from bot.slack.directory import Directory
from bot.slack.outbox import Address, Outbox
from bot.slack.rooms import Room
from bot.slack.threads import read_root
from storage.database import Database
from storage.huddles import Huddle, Spoken, TranscriptKind
from storage.transaction import Transaction

log = logging.getLogger(__name__)

LONGEST_HUDDLE_SECONDS = 24 * 60 * 60
PASTE_ROUTE = "Paste a transcript in this thread with a mention of me, or upload it as WebVTT or SRT, and I'll read it."


class FinishedHuddles:
    def __init__(
        self,
        *,
        db: Database,
        api: SlackApi,
        directory: Directory,
        outbox: Outbox,
        requests: SpokenRequests,
        names: Sequence[str],
        wait_seconds: float,
    ) -> None:
        self._db = db
        self._api = api
        self._directory = directory
        self._outbox = outbox
        self._requests = requests
        self._names = names
        self._wait_seconds = wait_seconds

    async def look(self, conversation: str, *, announced: bool = False) -> None:
        """Safe to repeat. `announced`: Slack has said that the notes are ready."""
        huddle = await self._db.read(lambda tx: tx.get(Huddle, conversation))
        if huddle is None or huddle.transcribed:
            return
        try:
            root = await read_root(self._api, huddle.channel, huddle.thread)
            room = root.room if root else None
            if room is None:
                await self._db.write(lambda tx: self._leave(tx, huddle, "Slack no longer shows me its thread."))
            elif room.ended is not None:
                await self._after(huddle, room, announced)
            elif time.time() > huddle.attended_at + LONGEST_HUDDLE_SECONDS:
                await self._db.write(lambda tx: self._leave(tx, huddle, "It has not ended after a day."))
        except SlackUnavailable as error:
            log.warning("A huddle will be looked at again: %s", error.cause)
            await self._db.write(lambda tx: _change(tx, huddle, poll_at=time.time() + POLL_AFTER_END_SECONDS))

    async def _after(self, huddle: Huddle, room: Room, announced: bool) -> None:
        try:
            lines = await slack_transcript(self._api, huddle.channel, room, announced=announced)
        except NoTranscript as absence:
            cause = absence
            await self._db.write(lambda tx: self._go_without(tx, huddle, room, cause))
        else:
            await self._take(huddle, lines)

    async def _take(self, huddle: Huddle, lines: list[Line]) -> None:
        heard = await asyncio.to_thread(find_requests, lines, self._names)
        people = await self._directory.people_by_id({line.speaker for line in lines}, thorough=True)
        where = await self._directory.label_of(huddle.channel)
        talk = Talk.in_huddle(huddle, f"transcript:{huddle.conversation}", TranscriptKind.SLACK, people, proven=people)

        def take(tx: Transaction) -> None:
            if not _change(tx, huddle, transcribed=True, poll_at=None, ended_at=huddle.ended_at or time.time()):
                return
            self._requests.take(tx, talk, heard[:REQUEST_LIMIT], where=where)
            if len(heard) > REQUEST_LIMIT:
                self._tell(tx, huddle, f"I take only the first {REQUEST_LIMIT} of a huddle's {len(heard):,} requests.")
            # Where it attends uninvited, a huddle with nothing for it needs no message.
            elif huddle.invited and not tx.first(Spoken, Spoken.conversation == huddle.conversation):
                self._tell(tx, huddle, f"I read the transcript, and found nothing addressed to “{self._names[0]}”.")

        await self._db.write(take)

    def _go_without(self, tx: Transaction, huddle: Huddle, room: Room, absence: NoTranscript) -> None:
        now = time.time()
        seen_ended = huddle.ended_at or now
        pause = min(POLL_AFTER_END_SECONDS, self._wait_seconds)
        # After an outage the wait is long over, but Slack still gets one more look.
        overdue = now > max((room.ended or now) + self._wait_seconds, seen_ended + pause)
        gives_up = overdue and now > seen_ended + self._wait_seconds
        _change(tx, huddle, ended_at=seen_ended, poll_at=None if gives_up else now + pause)
        if absence.settled or overdue:
            self._excuse(tx, huddle, str(absence))

    def _leave(self, tx: Transaction, huddle: Huddle, cause: str) -> None:
        _change(tx, huddle, poll_at=None)
        self._excuse(tx, huddle, cause)

    def _excuse(self, tx: Transaction, huddle: Huddle, cause: str) -> None:
        """Once, and not to a huddle that has had its answers from a live feed."""
        answered_live = tx.first(
            Spoken, Spoken.conversation == huddle.conversation, Spoken.transcript == TranscriptKind.LIVE
        )
        if not huddle.excused and not answered_live:
            _change(tx, huddle, excused=True)
            self._tell(tx, huddle, f"I have no transcript of this huddle, so I did nothing. {cause} {PASTE_ROUTE}")

    def _tell(self, tx: Transaction, huddle: Huddle, text: str) -> None:
        self._outbox.post(tx, Address(huddle.contact, huddle.channel, huddle.thread), blocks.paragraph(text))


def _change(tx: Transaction, huddle: Huddle, **values: object) -> bool:
    return bool(tx.update(Huddle, Huddle.conversation == huddle.conversation, ~Huddle.transcribed, **values))
