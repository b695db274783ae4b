"""Handing an attachment or a document back to the person, as a file under the answer."""

from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

import sqlalchemy as sa
from pydantic import Field

from bot import parts, reading
from bot.errors import NoAccess, Problem
from bot.slack.files import too_large
from bot.slack.uploads import file_name
from bot.tools.files.attachments import access_named
from bot.tools.tool import Caller, Input, Local, NewFile, Plan, Remote, Result, ready, tool
from bot.tools.workspace.documents import docs_read
from bot.wording import one_line
from policy.facts import WORKSPACE, Kind
from storage import documents
from storage.attachments import Attachment, Blob, name_outside, names_for
from storage.content import Upload
from storage.runs import Call, CallState, calls_of
from storage.transaction import Transaction

FILES_IN_AN_ANSWER = 10
TOO_MANY = f"An answer has at most {FILES_IN_AN_ANSWER} files. Put them together, or send the rest in another request."
FOR_A_DOCUMENT = "To send a document, first read it with docs_read in this request, then give its title."
READY = "Ready."


class Sending(Input):
    name: str = Field(
        min_length=1,
        max_length=1000,
        description="An attachment's name, a Slack file's link, or the title of a document just read.",
    )
    save_as: str = Field("", max_length=200, description="A clearer name for the file. Its type stays the same.")


@tool(WORKSPACE, Kind.READ)
async def attachment_send(caller: Caller, args: Sending) -> Plan:
    """Give the person an attachment, or a document, as a file under the answer.

    Read a document with docs_read first. Don't repeat the file's content in your answer, and write no link to it.
    """
    run = caller.run
    calls = await caller.services.db.read(lambda tx: calls_of(tx, run.lineage)) if run else []
    sent = {
        part.name
        for part in parts.handed_back(it for it in calls if run and it.run == run.id)
        if isinstance(part, Upload)
    }
    if reads := _readings_of(args.name, calls):
        return await _send_document(caller, args, reads, sent)
    try:
        found = await access_named(caller, args.name)
    except NoAccess:
        raise
    except Problem as missing:
        raise Problem(f"{missing} {FOR_A_DOCUMENT}") from None
    if isinstance(found, Attachment):
        _require_fitting(await _size_of(caller, found))
        result = await _sending(caller, args, found, sent)
        return Plan(
            f"Send {found.label}", ready(result), args.model_dump(exclude_defaults=True), summary_sources=found.sources
        )
    _require_fitting(found.file.size)

    async def perform() -> Result:
        return await _sending(caller, args, await found.open(caller), sent)

    summary, sources = f"Send {found.source.label}", found.sources | {found.source}
    return Plan(
        summary, Remote(perform), args.model_dump(exclude_defaults=True), summary_sources=sources, targets=found.targets
    )


async def _sending(caller: Caller, args: Sending, kept: Attachment, sent: set[str]) -> Result:
    name = await _name_for(caller, args.save_as, kept.name, sent)
    _require_room(name, sent)
    return Result(READY, kept.sources, more=(Upload(kept.id, name, kept.sources),))


async def _name_for(caller: Caller, wanted: str, present: str, sent: set[str]) -> str:
    """A new name is never another file's, since of two files with one name only the later is sent."""
    if not wanted or (run := caller.run) is None:
        return present
    suffix, asked = PurePosixPath(present).suffix, PurePosixPath(file_name(wanted))
    if asked.suffix.lower() != suffix.lower() and asked.suffix[1:].isalpha():
        raise Problem(f"save_as can't change the type of “{present}”. To convert a file, use python_run.")
    name = file_name(asked.name if asked.suffix.lower() == suffix.lower() else asked.name + suffix)
    taken = await caller.services.db.read(lambda tx: set(names_for(tx, run)))
    return name_outside((taken | sent) - {present}, name)


def _readings_of(name: str, calls: list[Call]) -> list[Call]:
    """A document is sent only if this request has read it, so every grant and rule on reading it has been applied."""

    def is_meant(call: Call) -> bool:
        title = one_line(str(call.input.get("title", "")))
        return name.casefold() in (title.casefold(), f"{title}.md".casefold(), file_name(f"{title}.md").casefold())

    return [call for call in calls if call.tool == docs_read.name and call.state is CallState.DONE and is_meant(call)]


async def _send_document(caller: Caller, args: Sending, reads: list[Call], sent: set[str]) -> Plan:
    """It is read again, since the request may have changed it meanwhile."""
    again = await docs_read.plan(replace(caller, call=None, run=None), reads[-1].input)
    project, title = again.input["project"], again.input["title"]
    latest = await caller.services.db.read(lambda tx: documents.latest(tx, project, title))
    # Files of one name count as one, so a namesake from another project needs a name of its own.
    apart = "" if reads[0].input["project"] == project else f" ({project})"
    name = await _name_for(caller, args.save_as, file_name(f"{latest.title if latest else title}{apart}.md"), sent)

    def send(effect: Local, tx: Transaction) -> Result:
        _require_room(name, sent)
        document = effect.apply(tx)
        _heading, _, text = document.text.partition("\n\n")
        _require_fitting(len(text))
        return Result(READY, document.sources, files=(NewFile(name, text, goes_with_answer=True),))

    assert isinstance(again.effect, Local)
    return Plan(
        f"Send “{name}”",
        Local(partial(send, again.effect)),
        args.model_dump(exclude_defaults=True),
        targets=again.targets,
    )


async def _size_of(caller: Caller, kept: Attachment) -> int:
    if kept.blob is None:
        return len(kept.text.encode())
    length = sa.select(sa.func.length(Blob.data)).where(Blob.id == kept.blob)
    return int(await caller.services.db.read(lambda tx: tx.connection.execute(length).scalar_one()))


def _require_fitting(size: int) -> None:
    if size > reading.FILE_BYTES:
        raise too_large(reading.FILE_BYTES)
    if not size:
        raise Problem("It is empty, and Slack takes no empty file.")


def _require_room(name: str, sent: set[str]) -> None:
    if len(sent | {name}) > FILES_IN_AN_ANSWER:
        raise Problem(TOO_MANY)
