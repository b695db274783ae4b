"""The words of a voice or video clip, from Slack's own transcription."""

import asyncio
import time

from bot.errors import Problem
from bot.reading.transcripts import read_transcript
from bot.slack.api import SlackApi
from bot.slack.files import fetch, file_info
from storage.base import Json
from storage.content import Quote

WAIT_SECONDS = 120
CAPTION_BYTES = 2**20
NOT_TRANSCRIBED = "Slack didn't transcribe that clip, so I can't tell what it says. Type it instead."


async def clip_words(api: SlackApi, file_id: str) -> Quote:
    """Returns the words and who recorded them. A clip can arrive before its transcription, so this waits."""
    deadline, pause = time.monotonic() + WAIT_SECONDS, 0.5
    while True:
        file = await file_info(api, file_id)
        status = (file.get("transcription") or {}).get("status")
        if status == "complete":
            return Quote(file.get("user"), await _whole_text(api, file))
        if status != "processing" or time.monotonic() > deadline:
            raise Problem(NOT_TRANSCRIBED)
        await asyncio.sleep(pause)
        pause = min(pause * 2, 5)


async def _whole_text(api: SlackApi, file: Json) -> str:
    """Half a request may mean the opposite of the whole, so a preview that is cut off is never used."""
    preview = file["transcription"].get("preview") or {}
    text = str(preview.get("content") or "")
    if preview.get("has_more") or (not text and file.get("vtt")):
        captions = await read_transcript(await fetch(api, file.get("vtt") or "", CAPTION_BYTES))
        lines = captions.lines if captions else []
        spoken = (f"{line.speaker}: {line.text}" if line.speaker else line.text for line in lines)
        text = " ".join(spoken)
    if not text.strip():
        raise Problem(NOT_TRANSCRIBED)
    return text.strip()
