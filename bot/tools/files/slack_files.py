"""Opens a Slack file as an attachment of the conversation, if the asker could open it themself."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial

from bot import reading
from bot.access.access import Access
from bot.access.speakers import Speakers
from bot.attachments import pictures_of
from bot.errors import NoAccess, Problem
from bot.reading.transcripts import Parsed, compact, could_be_transcript, read_meeting
from bot.slack.api import SlackApi
from bot.slack.files import StoredFile, download, fetch
from bot.slots import Slots, asker
from bot.wording import clip, one_line
from policy.facts import Mark
from policy.principals import Who
from policy.sources import Source, Sources
from storage.attachments import Attachment, attachment_from, free_name, within_reach_of
from storage.content import Quote
from storage.database import Database
from storage.notices import Notice
from storage.runs import Run, is_dm
from storage.transaction import Transaction

NAME_CHARACTERS = 80
NOT_THEIRS = "It isn't posted anywhere that we can both see."
WRONG_TYPE = "I read documents, sheets, slides, text and pictures, but not this kind of file."

# A file is in memory from its download until it is stored.
_LARGE_FILES, SMALL_BYTES = Slots(3), 2**20


def name_of(raw: str) -> str:
    return clip(one_line(raw), NAME_CHARACTERS) or "a file"


def source_of(name: str, posted_in: Source) -> Source:
    """A file is outside content whoever posted it, since they need not have written or read it."""
    return replace(posted_in, label=f"the file “{name_of(name)}” in {posted_in.label}", mark=Mark.OUTSIDE)


def is_behalfs(access: Access, file: StoredFile) -> bool:
    return file.uploader == access.directory.installation.bot_user_id


async def sources_of_file(db: Database, access: Access, run: Run, file: StoredFile, source: Source) -> Sources:
    """Any file has `source`, except one that Behalf posted, which keeps those of its answer. Raises `NoAccess`."""
    is_own = is_behalfs(access, file)
    notice = await db.read(lambda tx: tx.first(Notice, Notice.slack_file == file.id)) if is_own else None
    if notice is None:
        return frozenset([source])
    place = replace(source, mark=Mark.NONE)
    speakers = await Speakers.of(place, access, [Quote(notice.person, "")], "a colleague's words")
    # Behalf's answers in their DM do not have the DM as a source either, or every shared change would ask.
    is_their_dm = source.kind == "dm" and run.in_dm
    sources = speakers.behalf_said(notice).sources | (frozenset() if is_their_dm else {place})
    if not await access.may_read(sources):
        raise NoAccess("It holds something that you may not read now.")
    return sources


async def where_posted(access: Access, file: StoredFile, run: Run | None, readers: frozenset[Who]) -> Source:
    """A place with the file that the asker can read, and if possible `readers` too. Raises `NoAccess`."""
    is_in_their_dm = any(
        is_dm(channel) and (file.uploader == access.person.id or (run is not None and run.channel == channel))
        for channel in file.channels
    )
    places = [Source("channel", channel, "") for channel in file.channels if not is_dm(channel)]
    theirs = [place for place in places if await access.may_read([place])]
    for place in [*[each for each in theirs if await access.may_show([each], readers)], *theirs]:
        return replace(place, label=await access.directory.label_of(place.value))
    if is_in_their_dm:
        return Source("dm", access.person.id, "your DM")
    raise NoAccess(NOT_THEIRS)


def _version(file: StoredFile, sources: Sources, first_page: int) -> str:
    return f"{file.version} {' '.join(sorted({each.value for each in sources}))} {first_page}"


@dataclass(frozen=True)
class Opened:
    attachment: Attachment
    meeting: Parsed | None
    fault: Problem | None
    """Why it could not be read as the transcript that it seems to be. It is then kept as an ordinary file."""


@dataclass(frozen=True)
class Opener:
    db: Database
    api: SlackApi
    run: Run

    async def open(self, file: StoredFile, sources: Sources, first_page: int = 1) -> Attachment:
        """A file is converted only once in a conversation, unless it is edited. Raises `Problem`."""
        version = _version(file, sources, first_page)
        is_same = (within_reach_of(self.run), Attachment.slack_file == file.id, Attachment.version == version)
        kept = await self.db.read(lambda tx: tx.first(Attachment, *is_same))
        return kept or (await self.open_afresh(file, sources, first_page)).attachment

    async def open_afresh(
        self, file: StoredFile, sources: Sources, first_page: int = 1, limit: int = reading.FILE_BYTES
    ) -> Opened:
        """A meeting's transcript is kept without its cues and tags, which are most of its characters."""
        async with _LARGE_FILES.taken(asker.get()) if file.size > SMALL_BYTES else nullcontext():
            try:
                read = await self._read(file, first_page, limit)
            except reading.Unreadable as cause:
                raise Problem(str(cause)) from None
            meeting, fault = None, None
            try:
                meeting = (
                    await read_meeting(read) if could_be_transcript(file.name, file.raw.get("filetype", "")) else None
                )
            except Problem as cause:
                fault = cause
            if meeting:
                # Teams' Word file has each speaker's portrait.
                read = replace(read, text=meeting.as_text(), shape=compact.SHAPE, pictures=())
            keep = partial(self._keep, file, _version(file, sources, first_page), sources, read)
            return Opened(await self.db.write(keep), meeting, fault)

    async def _read(self, file: StoredFile, first_page: int, limit: int) -> reading.Reading:
        if file.is_external or reading.can_read(file.name, file.media_type):
            data = await download(self.api, file.raw, limit)
            return await reading.convert(data, name=file.name, media_type=file.media_type, first_page=first_page)
        # Such as an iPhone's HEIC photo.
        if file.thumbnail and file.media_type.startswith("image/"):
            return await reading.convert(await fetch(self.api, file.thumbnail, reading.FILE_BYTES), name="preview.jpg")
        raise Problem(WRONG_TYPE)

    def _keep(
        self, file: StoredFile, version: str, sources: Sources, read: reading.Reading, tx: Transaction
    ) -> Attachment:
        pictures, rows = pictures_of(self.run, read.pictures, sources)
        # The name of an edited file means its new text from now on.
        earlier = attachment_from(tx, self.run, file.id)
        attachment = Attachment(
            run=self.run.id,
            name=earlier.name if earlier else free_name(tx, self.run, name_of(file.name)),
            label=f"“{name_of(file.name)}”",
            shape=read.shape,
            caveat=read.caveat,
            sources=sources,
            slack_file=file.id,
            version=version,
            pictures=pictures,
            text=read.text,
        )
        for row in (*rows, attachment):
            tx.insert(row)
        return attachment
