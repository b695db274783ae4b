"""Builds the parts that take spoken requests."""

from dataclasses import dataclass

from bot.huddles.attendance import Attendance
from bot.huddles.finished import FinishedHuddles
from bot.huddles.live import LiveFeed
from bot.huddles.pasted import Pasted
from bot.huddles.requests import SpokenRequests
from bot.huddles.speech_in_messages import SpeechInMessages
from handlers.core import Core
from handlers.settings import Settings


@dataclass(frozen=True)
class Voice:
    attendance: Attendance
    requests: SpokenRequests
    finished: FinishedHuddles
    feed: LiveFeed
    pasted: Pasted
    in_messages: SpeechInMessages


def build_voice(core: Core, settings: Settings) -> Voice:
    db, api, outbox, names = core.db, core.api, core.outbox, settings.behalf_names
    attendance = Attendance(db, core.jobs, outbox, names)
    requests = SpokenRequests(db, core.jobs, outbox, confirm_all=settings.behalf_confirm_speakers)
    finished = FinishedHuddles(
        db=db,
        api=api,
        directory=core.directory,
        outbox=outbox,
        requests=requests,
        names=names,
        wait_seconds=settings.behalf_transcript_seconds,
    )
    pasted = Pasted(db, api, outbox, requests, names)
    in_messages = SpeechInMessages(
        db=db, api=api, outbox=outbox, stopping=core.stopping, attendance=attendance, pasted=pasted, names=names
    )
    return Voice(
        attendance, requests, finished, LiveFeed(db, api, core.directory, requests, names), pasted, in_messages
    )
