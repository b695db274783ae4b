"""Slack's own transcript of a huddle, checked against its room. Nothing is taken from the editable notes."""

from bot.errors import Problem
from bot.huddles.lines import Line
from bot.slack.api import SlackApi
from bot.slack.files import file_info
from bot.slack.rooms import Room
from storage.base import Json

CLOCK_SECONDS = 5


class NoTranscript(Problem):
    """Its message says why there is no transcript."""

    def __init__(self, cause: str, *, settled: bool = True) -> None:
        super().__init__(cause)
        self.settled = settled
        """It is False if Slack may only be slow, so that a transcript could still come."""


async def slack_transcript(api: SlackApi, channel: str, room: Room, *, announced: bool) -> list[Line]:
    """Returns the participants' lines in order. `announced` means that Slack has said the notes are ready."""
    if room.notes is None:
        raise NoTranscript("Slack made no notes: AI notes were off, or the plan doesn't include them.", settled=False)
    canvas = await _info(api, room.notes)
    file_id = canvas.get("is_huddle_canvas") and canvas.get("huddle_transcript_file_id")
    if not file_id:
        raise NoTranscript("Slack made notes, but no transcript.", settled=announced)
    # The argument is undocumented, and must be this very string.
    transcription = (await _info(api, file_id, include_transcription="true")).get("huddle_transcription")
    if not transcription or not transcription.get("lines"):
        cause = "Slack's transcript is empty." if transcription else "Slack withholds the transcript from apps."
        raise NoTranscript(cause, settled=announced)

    # Notes can be turned on at any time during a huddle.
    began = float(transcription.get("date_start") or 0)
    during = room.started - CLOCK_SECONDS <= began <= (room.ended or room.started) + CLOCK_SECONDS
    if transcription.get("channel_id") != channel or not during:
        raise NoTranscript("The transcript that Slack points to is another huddle's.")
    lines = (
        Line(f"{number}", raw["user_id"], raw.get("contents") or "", (raw.get("start_time_ms") or 0) / 1000)
        for number, raw in enumerate(transcription["lines"])
        if raw.get("user_id") in room.participants
    )
    return sorted(lines, key=lambda line: line.at)


async def _info(api: SlackApi, file_id: str, **args: str) -> Json:
    try:
        return await file_info(api, file_id, **args)
    except Problem as refusal:
        raise NoTranscript(f"Slack withholds the transcript. {refusal}", settled=False) from refusal
