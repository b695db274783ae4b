"""Sends a notice that is a file. Slack's id for it is stored before it is shared, so that it is shared only once."""

import asyncio
import re
import time
from contextlib import suppress
from pathlib import PurePosixPath

from bot import reading
from bot.errors import Problem
from bot.slack import blocks
from bot.slack.api import SlackApi, SlackRefused, SlackUnavailable, UploadFailed
from bot.slack.blocks import Block
from bot.slack.files import FileRefused, download, file_info, stored_file
from bot.slack.formulas import safe_to_open
from bot.slack.lost_posts import find_file, shared_at
from bot.slack.sender import FileShare, Post, send, upload
from bot.wording import share_of
from storage.attachments import Attachment, Blob
from storage.content import Upload
from storage.database import Database
from storage.notices import Notice

NAME_CHARACTERS = 120
# Slack shares a file a moment after it has agreed to. These are the pauses before each look for it.
AFTER_SHARING = (0, 0.3, 0.7, 1.5)
WHEN_IN_DOUBT = (0.5, 1, 2, 4)
UPLOAD_PATIENCE_SECONDS = 120
"""A firewall may let Slack's API through and not its uploads, which must not hold up a thread for ever."""
# Where there are no uploads, a document or a typed command's result is still shown at length.
AS_TEXT_CHARACTERS = {".md": 110_000, ".txt": 50_000}
ONE_MESSAGE_CHARACTERS = 9000
CLOSED_PLACE = (
    "not_in_channel",
    "channel_not_found",
    "is_archived",
    "restricted_action",
    "posting_to_",
    "no_permission",
    "slack_connect_",
)
"""With these begin the codes by which Slack refuses one channel, and not files as such."""

_UNFIT_FOR_A_NAME = re.compile(r"""[<>:"/\\|?*\x00-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2066-\u2069]""")


def file_name(wanted: str) -> str:
    """A name that any computer can save, and that holds none of Slack's markup."""
    path = PurePosixPath(_UNFIT_FOR_A_NAME.sub("_", wanted).strip(". ") or "file")
    return path.stem[:NAME_CHARACTERS] + path.suffix[:NAME_CHARACTERS]


async def bytes_of(db: Database, api: SlackApi, attachment: Attachment) -> bytes:
    """The attachment as a file. One that came from Slack is downloaded again. Raises `Problem`."""
    if attachment.slack_file:
        return await download(api, (await stored_file(api, attachment.slack_file)).raw, reading.FILE_BYTES)
    if blob := attachment.blob:
        return (await db.read(lambda tx: tx.one(Blob, blob))).data
    return attachment.text.encode()


async def bytes_to_send(db: Database, api: SlackApi, attachment: Attachment) -> bytes:
    """The attachment as a file for someone to open, in which no text has become a formula. Raises `Problem`."""
    return await asyncio.to_thread(safe_to_open, file_name(attachment.name), await bytes_of(db, api, attachment))


class Uploads:
    def __init__(self, db: Database, api: SlackApi) -> None:
        self._db = db
        self._api = api
        self._failing_since: dict[str, float] = {}

    async def show(self, notice: Notice, file: Upload, to: Post) -> str | None:
        """Returns the timestamp of its message, if Slack has told it by now. Raises `Problem` if it is not sent."""
        if file_id := notice.slack_file:
            if ts := await find_file(self._api, to, file_id, since=notice.created_at):
                return ts
            try:
                return await self._share(file_id, file, to)
            except SlackRefused as refusal:
                if refusal.code.startswith(CLOSED_PLACE):
                    raise
                # Slack shares a file only once, so the earlier try may have got through and not be visible yet.
                for pause in WHEN_IN_DOUBT:
                    await asyncio.sleep(pause)
                    if ts := await find_file(self._api, to, file_id, since=notice.created_at):
                        return ts
                if not await self._is_discarded(file_id):
                    raise
        return await self._share(await self._upload(notice, file), file, to)

    async def as_text(self, file: Upload, why: Problem) -> list[Block]:
        """What the person gets in place of a file that was not sent."""
        told = f"⚠️ I couldn't send the file “{file.name}”. {_cause(why)}"
        kept = await self._db.read(lambda tx: tx.get(Attachment, file.attachment))
        # Someone's own file may have been deleted since it was read.
        if kept is None or not kept.text.strip() or (kept.slack_file and not isinstance(why, SlackRefused)):
            return blocks.paragraph(told)
        suffix = PurePosixPath(file.name).suffix.lower()
        text = beginning_of(kept.text, AS_TEXT_CHARACTERS.get(suffix, ONE_MESSAGE_CHARACTERS))
        part = f"only the first part of its text, {share_of(len(text), len(kept.text))}"
        heading = blocks.paragraph(f"{told} Here is {'its text' if text == kept.text else part}.")
        return heading + (blocks.paragraph(text) if suffix == ".md" else blocks.preformatted(text))

    async def _upload(self, notice: Notice, file: Upload) -> str:
        kept = await self._db.read(lambda tx: tx.get(Attachment, file.attachment))
        if kept is None:
            raise Problem("I no longer keep it.")
        if not (data := await bytes_to_send(self._db, self._api, kept)):
            raise Problem("It is empty.")
        try:
            file_id = await upload(self._api, file.name, data)
        except UploadFailed as failure:
            if time.monotonic() - self._failing_since.setdefault(notice.id, time.monotonic()) < UPLOAD_PATIENCE_SECONDS:
                raise
            del self._failing_since[notice.id]
            raise SlackRefused(f"the upload failed: {failure.cause}") from None
        self._failing_since.pop(notice.id, None)
        unchanged = (Notice.id == notice.id, Notice.slack_file == notice.slack_file)
        text = f"(The file “{file.name}”, whose id is {file_id}.)"
        if not await self._db.write(lambda tx: tx.update(Notice, *unchanged, slack_file=file_id, text=text)):
            # Another server has uploaded it meanwhile. The next try goes on with that one's file.
            notice.slack_file = (await self._db.read(lambda tx: tx.one(Notice, notice.id))).slack_file
            raise SlackUnavailable("another server is sending it")
        notice.slack_file = file_id
        return file_id

    async def _share(self, file_id: str, file: Upload, to: Post) -> str | None:
        """It waits until the file shows, so that whatever is sent next stands below it."""
        await send(self._api, FileShare(to.channel, to.thread, file_id, file.name), [])
        with suppress(Problem, SlackUnavailable):
            for pause in AFTER_SHARING:
                await asyncio.sleep(pause)
                stored = await stored_file(self._api, file_id)
                if to.channel in stored.channels:
                    return shared_at(stored, to) or await find_file(self._api, to, file_id, since=time.time())
        return None

    async def _is_discarded(self, file_id: str) -> bool:
        """Slack drops an upload that is not shared soon, as can happen across an outage."""
        try:
            await file_info(self._api, file_id)
        except FileRefused as refusal:
            return refusal.is_missing
        return False


def beginning_of(text: str, characters: int) -> str:
    """It ends with a whole line where it can."""
    if len(text) <= characters:
        return text
    return text[: text.rfind("\n", characters // 2, characters) + 1 or characters]


def _cause(why: Problem) -> str:
    if isinstance(why, SlackRefused) and why.code.startswith(("file_uploads_", "file_upload_disabled")):
        return "File uploads are turned off in this Slack workspace."
    if isinstance(why, SlackRefused) and not why.needed:
        return f"Slack wouldn't take it ({why.code})."
    return str(why)
