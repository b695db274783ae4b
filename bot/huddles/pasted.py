"""A transcript that someone pasted or uploaded. It proves who sent it, and nothing more."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace

from bot.access.access import Access
from bot.errors import Problem
from bot.huddles.addressing import find_requests, is_request
from bot.huddles.formats import Parsed, parse_transcript, read_transcript
from bot.huddles.lines import Line
from bot.huddles.requests import REQUEST_LIMIT, SpokenRequests
from bot.huddles.talk import Talk, by_name, own_names
from bot.slack import blocks
from bot.slack.api import SlackApi
from bot.slack.files import Attachment, download, file_info
from bot.slack.identity import Person
from bot.slack.markup import escape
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
# Above a transcript stand its title and notice too, so only what opens a sentence counts as the sender's wish.
_NOT_TO_RUN = re.compile(
    r"(?:^|[.,;] )(?:(?:please|just|only|can you|could you) )*"
    r"(?:(?:summari[sz]e|recap|translate) (?:this|it|the)|(?:don['’]?t|do not) (?:run|do|act))\b",
    re.IGNORECASE | re.MULTILINE,
)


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
        text = await access.directory.as_typed(run.text)
        uploads: list[Parsed] = []
        for attachment in (Attachment(**each) for each in run.files):
            try:
                uploads += filter(None, [await self._read(attachment)])
            except Problem:
                # A log or the like must not sink the request that it came with.
                if not text.strip() or attachment.name.lower().endswith(CAPTION_FILES):
                    raise
        if len(uploads) > 1:
            raise Problem("Send me one transcript at a time, so that I know the order of its lines.")
        if uploads:
            return replace(uploads[0], preamble=text)
        try:
            return parse_transcript(text)
        except Problem:
            await self._flag(run)
            raise

    async def take(self, run: Run, access: Access, transcript: Parsed) -> bool:
        """False if the sender asks something about it instead, which is then the model's to answer."""
        await self._flag(run)
        heard = await asyncio.to_thread(find_requests, transcript.lines, self._names)
        if _NOT_TO_RUN.search(transcript.preamble) or (not heard and is_request(transcript.preamble)):
            run.text, run.files = escape(transcript.preamble), []
            run.quotes += [vars(_as_outside_content(line)) for line in transcript.lines[-QUOTED_LINES:]]
            return False
        if len(heard) > REQUEST_LIMIT:
            raise Problem(
                f"That transcript has {len(heard):,} requests, and the limit is {REQUEST_LIMIT}. Nothing ran."
            )

        sender = access.person
        people = by_name((line.speaker for line in transcript.lines), await _nameable(run, access))
        own = own_names(people, sender)
        people |= dict.fromkeys(own, sender)
        talk = Talk(run.key, Origin.PASTED, run.conversation, run.channel, run.thread, sender.id, people, own, sender)

        def commit(tx: Transaction) -> None:
            if not change_open_run(tx, run.id, status=RunStatus.DONE) or self._requests.take(tx, talk, heard):
                return
            nothing = f"I read that transcript, and found nothing addressed to “{self._names[0]}”."
            text = "I have already dealt with every request in that transcript." if heard else nothing
            self._outbox.post(tx, Address.where_asked(run), blocks.paragraph(text))

        await self._db.write(commit)
        return True

    async def _flag(self, run: Run) -> None:
        """However its run ends, a transcript must never be read back as its sender's own words."""
        await self._db.write(lambda tx: tx.update(Run, Run.id == run.id, pasted=True))

    async def _read(self, attachment: Attachment) -> Parsed | None:
        name = attachment.name.lower()
        if not name.endswith(TEXT_FILES) and attachment.filetype != "text":
            return None
        file = await file_info(self._api, attachment.id)
        data = await download(self._api, file, FILE_BYTES)
        transcript = await read_transcript(data)
        if transcript is None and name.endswith(CAPTION_FILES):
            raise Problem("That file has no lines that I can read. I take WebVTT, SRT and text copied from Slack.")
        return transcript


async def _nameable(run: Run, access: Access) -> list[Person]:
    """A guest can name only the people of the channel that they write in."""
    directory = access.directory
    if access.person.is_member:
        people = await directory.roster()
    else:
        present = None if run.in_dm else await directory.channel_members.get(run.channel or "")
        people = await directory.people_by_id(present or [run.principal])
    return [person for person in people.values() if person.has_authority]


def _as_outside_content(line: Line) -> Quote:
    minutes, seconds = divmod(int(line.at), 60)
    return Quote(None, escape(line.text), f"{line.speaker} [{minutes}:{seconds:02}]".strip())
