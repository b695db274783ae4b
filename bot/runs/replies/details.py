"""The Details page, which shows the asker each call's input, decision and result."""

import re

from bot import parts
from bot.access.access import Access, People
from bot.approvals import cards, drawing
from bot.approvals.approvals import as_fields
from bot.errors import Problem
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.wording import counted, dollars
from policy.sources import Source
from storage.base import Json
from storage.database import Database
from storage.runs import Call, Run, calls_of

DETAILS = cards.DETAILS
NAMING_FIELDS = ("assignee", "author", "channel", "notify", "person", "who")
_SLACK_ID = re.compile(r"[UWCG][A-Z0-9]{6,}")


def details_buttons(run: Run, calls: list[Call]) -> list[Json]:
    return [blocks.button("Details", DETAILS, run.id)] if calls else []


async def details_of(db: Database, people: People, run_id: str, *, person: str) -> list[Block]:
    run = await db.read(lambda tx: tx.get(Run, run_id))
    if run is None or run.principal != person:
        raise Problem("Only the person who asked can see the details.")
    access = await people.access(person)
    readable = await access.may_read(run.sources)
    calls = await db.read(lambda tx: calls_of(tx, run.lineage))

    content = [blocks.small_print(spending_of(run))]
    if run.expired:
        content += blocks.paragraph("This request is old, and its text has been removed.")
    elif not readable:
        content += blocks.paragraph("You can no longer read something that this request used, so its text is hidden.")
    for number, call in enumerate(calls, 1):
        content += [blocks.DIVIDER, *blocks.paragraph(blocks.bold(f"{number}. {call.tool}"), f" — {call.state}")]
        if readable:
            content += _details_of_call(call, await _with_names(access, call))
    return content


def spending_of(run: Run) -> str:
    if run.is_command and not run.tokens:
        return "A typed command, with no model"
    cost = f", {dollars(run.cost)}" if run.cost else ""
    return f"{counted(run.steps, 'step')}, {counted(run.tokens, 'token')}{cost}"


async def _with_names(access: Access, call: Call) -> Json:
    """The input with names in place of the Slack ids that planning put there."""

    async def named(value: object) -> object:
        if isinstance(value, list):
            return [await named(each) for each in value]
        if not isinstance(value, str) or not _SLACK_ID.fullmatch(value):
            return value
        if value[0] in "UW":
            return str(await access.directory.people.get(value) or value)
        is_readable = await access.may_read([Source("channel", value, "")])
        return str(await access.directory.channels.get(value) or value) if is_readable else value

    if not (call.fingerprint and call.connection in ("slack", "workspace")):
        return call.input
    return {name: await named(value) if name in NAMING_FIELDS else value for name, value in call.input.items()}


def _details_of_call(call: Call, given: Json) -> list[Block]:
    content = [blocks.small_print("Input"), *drawing.as_typed(as_fields(given))] if given else []
    if call.reason:
        content += [blocks.small_print("Decision"), *blocks.paragraph(call.reason)]
    if (result := parts.as_text(call.parts)) and result != call.reason:
        content += [blocks.small_print("Result"), *blocks.preformatted(result)]
    return content
