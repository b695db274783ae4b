"""Builds the parts that take spoken requests."""

from dataclasses import dataclass

from bot.huddles.aftermath import Aftermath
from bot.huddles.attendance import Attendance
from bot.huddles.live import LiveFeed
from bot.huddles.pasted import Pasted
from bot.huddles.reception import Reception
from bot.huddles.requests import SpokenRequests
from handlers.core import Core
from handlers.settings import Settings


@dataclass(frozen=True)
class Voice:
    attendance: Attendance
    requests: SpokenRequests
    aftermath: Aftermath
    feed: LiveFeed
    pasted: Pasted
    reception: Reception


def build_voice(core: Core, settings: Settings) -> Voice:
    db, api, outbox, names = core.db, core.api, core.outbox, settings.behalf_names
    attendance = Attendance(db, core.jobs, outbox, names)
    requests = SpokenRequests(db, core.jobs, outbox, confirm_all=settings.behalf_confirm_speakers)
    aftermath = Aftermath(
        db=db,
        api=api,
        directory=core.directory,
        outbox=outbox,
        requests=requests,
        names=names,
        wait_seconds=settings.behalf_transcript_seconds,
    )
    pasted = Pasted(db, api, outbox, requests, names)
    reception = Reception(
        db=db, api=api, outbox=outbox, stopping=core.stopping, attendance=attendance, pasted=pasted, names=names
    )
    return Voice(attendance, requests, aftermath, LiveFeed(db, api, core.directory, requests, names), pasted, reception)
