"""A transcript that someone pasted or uploaded. It proves who sent it, and nothing more."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace

from bot.access.access import Access
from bot.errors import Problem
from bot.huddles.addressing import find_requests
from bot.huddles.formats import Parsed, decode, parse_transcript
from bot.huddles.requests import REQUEST_LIMIT, SpokenRequests
from bot.huddles.talk import Talk, by_name
from bot.slack import blocks
from bot.slack.api import SlackApi
from bot.slack.files import Attachment, download, file_info
from bot.slack.markup import as_typed, escape, mentioned
from bot.slack.outbox import Address, Outbox
from bot.slack.threads import Quote
from storage.database import Database
from storage.huddles import Origin
from storage.runs import Run, RunStatus, change_open_run
from storage.transaction import Transaction

# Three hours of talk are about half a megabyte as Teams saves them.
FILE_BYTES = 2 * 2**20
CAPTION_FILES = (".vtt", ".srt")
TEXT_FILES = (*CAPTION_FILES, ".txt")
QUOTED_LINES = 1000
_ASKS_ABOUT_IT = re.compile(r"\b(summar\w+|recap|what|who|which|why|list|action items?|tasks?|notes from)\b|\?", re.I)


class Pasted:
    def __init__(
        self, db: Database, api: SlackApi, outbox: Outbox, requests: SpokenRequests, names: Sequence[str]
    ) -> None:
        self._db = db
        self._api = api
        self._outbox = outbox
        self._requests = requests
        self._names = names

    async def find(self, run: Run, access: Access) -> Parsed | None:
        text = as_typed(run.text, await access.directory.people_by_id(mentioned(run.text)))
        uploads = [upload for each in run.files if (upload := await self._read(Attachment(**each)))]
        if len(uploads) > 1:
            raise Problem("Send me one transcript at a time, so that I know the order of its lines.")
        return replace(uploads[0], preamble=text) if uploads else parse_transcript(text)

    async def take(self, run: Run, access: Access, transcript: Parsed) -> bool:
        """False if it holds no request and the sender asks about it, which is then the model's to answer."""
        heard = await asyncio.to_thread(find_requests, transcript.lines, self._names)
        if not heard and _ASKS_ABOUT_IT.search(transcript.preamble):
            lines = transcript.lines[-QUOTED_LINES:]
            run.text, run.files = escape(transcript.preamble), []
            run.quotes += [vars(Quote(None, escape(line.text), line.speaker or None)) for line in lines]
            return False
        if len(heard) > REQUEST_LIMIT:
            raise Problem(
                f"That transcript has {len(heard):,} requests, and the limit is {REQUEST_LIMIT}. Nothing ran."
            )

        sender = access.person
        colleagues = [person for person in (await access.directory.roster()).values() if person.has_authority]
        people = by_name((line.speaker for line in transcript.lines), colleagues)
        own = frozenset(name for name, person in people.items() if person.id == sender.id)
        people |= dict.fromkeys(own, sender)
        talk = Talk(run.key, Origin.PASTED, run.conversation, run.channel, run.thread, sender.id, people, own, sender)

        def commit(tx: Transaction) -> None:
            if not change_open_run(tx, run.id, status=RunStatus.DONE) or self._requests.take(tx, talk, heard):
                return
            nothing = f"I read that transcript, and found nothing addressed to “{self._names[0]}”."
            text = "I have already dealt with every request in that transcript." if heard else nothing
            self._outbox.post(tx, Address(sender.id, run.channel, run.thread), blocks.paragraph(text))

        await self._db.write(commit)
        return True

    async def _read(self, attachment: Attachment) -> Parsed | None:
        name = attachment.name.lower()
        if name and not name.endswith(TEXT_FILES) and attachment.filetype != "text":
            return None
        file = await file_info(self._api, attachment.id)
        name = (file.get("name") or "").lower()
        if not name.endswith(TEXT_FILES) and file.get("filetype") != "text":
            return None
        data = await download(self._api, file, FILE_BYTES)
        transcript = await asyncio.to_thread(lambda: parse_transcript(decode(data)))
        if transcript is None and name.endswith(CAPTION_FILES):
            raise Problem("That file has no lines that I can read. I take WebVTT, SRT and text copied from Slack.")
        return transcript
