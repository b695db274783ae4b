"""The Details page, which shows the asker each call's input, decision and result."""

from bot import parts
from bot.access.access import People
from bot.approvals import cards
from bot.approvals.approvals import as_fields
from bot.errors import Problem
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.wording import counted, dollars
from storage.base import Json
from storage.database import Database
from storage.runs import Call, Run, calls_of

DETAILS = cards.DETAILS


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
            content += _details_of_call(call)
    return content


def spending_of(run: Run) -> str:
    if run.is_command and not run.tokens:
        return "A typed command, with no model"
    cost = f", {dollars(run.cost)}" if run.cost else ""
    return f"{counted(run.steps, 'step')}, {counted(run.tokens, 'token')}{cost}"


def _details_of_call(call: Call) -> list[Block]:
    content = [blocks.small_print("Input"), *cards.input_blocks(as_fields(call.input))] if call.input else []
    if call.reason:
        content += [blocks.small_print("Decision"), *blocks.paragraph(call.reason)]
    if (result := parts.as_text(call.parts)) and result != call.reason:
        content += [blocks.small_print("Result"), *blocks.preformatted(result)]
    return content
