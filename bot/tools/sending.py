"""Handing an attachment or a document back to the person, as a file under the answer."""

from dataclasses import replace
from functools import partial

import sqlalchemy as sa
from pydantic import Field

from bot import parts, reading
from bot.errors import NoAccess, Problem
from bot.slack.files import stored_file, too_large
from bot.slack.uploads import file_name
from bot.tools.attachments import access_attachment
from bot.tools.documents import docs_read
from bot.tools.tool import Caller, Input, Local, NewFile, Plan, Result, tool
from bot.wording import one_line
from policy.facts import WORKSPACE, Kind
from storage.attachments import Attachment, Blob
from storage.content import Upload
from storage.runs import Call, CallState, calls_of
from storage.transaction import Transaction

FILES_IN_AN_ANSWER = 10
TOO_MANY = f"An answer has at most {FILES_IN_AN_ANSWER} files. Put them together, or send the rest in another request."
FOR_A_DOCUMENT = "To send a document, first read it with docs_read in this request, then give its title."
READY = "Ready."


class Sending(Input):
    name: str = Field(
        min_length=1, max_length=1000, description="An attachment's name, or the title of a document just read."
    )


@tool(WORKSPACE, Kind.READ)
async def attachment_send(caller: Caller, args: Sending) -> Plan:
    """Give the person an attachment, or a document, as a file under the answer.

    Read a document with docs_read first. Don't repeat the file's content in your answer, and write no link to it.
    """
    run = caller.run
    calls = await caller.services.db.read(lambda tx: calls_of(tx, run.lineage)) if run else []
    if read := _reading_of(args.name, calls):
        return await _send_document(caller, args, read)
    try:
        kept = await access_attachment(caller, args.name)
    except NoAccess:
        raise
    except Problem as missing:
        raise Problem(f"{missing} {FOR_A_DOCUMENT}") from None
    _require_fitting(await _size_of(caller, kept))

    def send(tx: Transaction) -> Result:
        _require_room(tx, caller, kept.name)
        return Result(READY, kept.sources, more=(Upload(kept.id, kept.name, kept.sources),))

    return Plan(f"Send {kept.label}", Local(send), args.model_dump(), summary_sources=kept.sources)


def _reading_of(name: str, calls: list[Call]) -> Call | None:
    """A document is sent only if this request has read it, so every grant and rule on reading it has been applied."""
    reads = (call for call in reversed(calls) if call.tool == docs_read.name and call.state is CallState.DONE)
    for call in reads:
        title = one_line(str(call.input.get("title", "")))
        if name.casefold() in (title.casefold(), f"{title}.md".casefold(), file_name(f"{title}.md").casefold()):
            return call
    return None


async def _send_document(caller: Caller, args: Sending, read: Call) -> Plan:
    """It is read again, since the request may have changed it meanwhile."""
    again = await docs_read.plan(replace(caller, call=None, run=None), read.input)
    name = file_name(f"{one_line(str(read.input['title']))}.md")

    def send(effect: Local, tx: Transaction) -> Result:
        _require_room(tx, caller, name)
        document = effect.apply(tx)
        _heading, _, text = document.text.partition("\n\n")
        _require_fitting(len(text))
        return Result(READY, document.sources, files=(NewFile(name, text, goes_with_answer=True),))

    assert isinstance(again.effect, Local)
    return Plan(f"Send “{name}”", Local(partial(send, again.effect)), args.model_dump(), targets=again.targets)


async def _size_of(caller: Caller, kept: Attachment) -> int:
    if kept.slack_file:
        # Slack is asked, so that a deleted file is gone.
        return (await stored_file(caller.services.api, kept.slack_file)).size
    if kept.blob is None:
        return len(kept.text.encode())
    length = sa.select(sa.func.length(Blob.data)).where(Blob.id == kept.blob)
    return int(await caller.services.db.read(lambda tx: tx.connection.execute(length).scalar_one()))


def _require_fitting(size: int) -> None:
    if size > reading.FILE_BYTES:
        raise too_large(reading.FILE_BYTES)
    if not size:
        raise Problem("It is empty, and Slack takes no empty file.")


def _require_room(tx: Transaction, caller: Caller, name: str) -> None:
    calls = calls_of(tx, [caller.run.id]) if caller.run else []
    names = {part.name for part in parts.handed_back(calls) if isinstance(part, Upload)}
    if len(names | {name}) > FILES_IN_AN_ANSWER:
        raise Problem(TOO_MANY)
