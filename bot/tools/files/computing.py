"""Runs the model's code on the conversation's attachments."""

from dataclasses import dataclass, field

import sqlalchemy as sa
from pydantic import Field

from bot.errors import NoAccess, Problem
from bot.reading.computing import Given, Outcome, run_code
from bot.slack.uploads import bytes_of
from bot.tools.files.attachments import access_attachment, access_named
from bot.tools.tool import Caller, Input, NewFile, Plan, Remote, Result, tool
from bot.wording import clip
from policy.facts import WORKSPACE, Kind
from storage.attachments import Attachment, name_outside, within_reach_of
from storage.content import Excerpt


class Code(Input):
    code: str = Field(min_length=1, max_length=200_000)


@tool(WORKSPACE, Kind.READ)
async def python_run(caller: Caller, args: Code) -> Plan:
    """Run Python to count, sum or compare exactly, or to make a file. Use it rather than reckoning or retyping data.

    What it prints is the result, and no variable outlasts the call. These are built in, and take attachments' names:
    read_table(name, sheet=None): all rows of a sheet, CSV, JSON or query as dicts of numbers, dates, text and None,
    without title and totals rows. read_text(name).
    write_table(name, rows): .xlsx or .csv from a list of dicts; .xlsx also from {sheet: rows}. write_text(name, text).
    It has csv, json, re, math, statistics, decimal, datetime, collections and itertools; no pandas, io, open or yield.
    """

    async def perform() -> Result:
        files = _Files(caller)
        outcome = await run_code(args.code, files, str(caller.access.person.zone))
        # The code may hold anything that the model has seen, and even an error can quote what the code read.
        sources = caller.situation.sources.union(*(each.sources for each in files.read_whole.values()))
        if outcome.error:
            return Result(_told(outcome), sources, failed=True)
        made = tuple(NewFile(each.name, each.text, each.data, each.shape) for each in outcome.files)
        return Result(_told(outcome), sources, more=tuple(files.read_whole.values()), files=made)

    return Plan("Work something out in Python", Remote(perform), args.model_dump())


@dataclass
class _Files:
    caller: Caller
    read_whole: dict[str, Excerpt] = field(default_factory=dict)

    async def read(self, name: str, *, with_data: bool) -> Given:
        db, api = self.caller.services.db, self.caller.services.api
        kept = await self._access(name)
        data = await bytes_of(db, api, kept) if with_data and (kept.slack_file or kept.blob) else b""
        self.read_whole[kept.id] = Excerpt(kept.name, kept.label, 0, len(kept.text), len(kept.text), kept.sources)
        return Given(kept.text, data, kept.caveat, is_exact=kept.blob is not None)

    async def _access(self, name: str) -> Attachment:
        """The gate cannot see which files the code will name, so it gets only those that are already open."""
        try:
            kept = await access_attachment(self.caller, name)
        except NoAccess:
            raise
        except Problem:
            advice = "Give its exact name. Open a file's link with attachment_read first."
            raise Problem(f"This conversation has no attachment “{clip(name, 80)}”. {advice}") from None
        found = await access_named(self.caller, name) if kept.slack_file else kept
        if isinstance(found, Attachment):
            return found
        if any(map(self.caller.is_hidden, found.targets)):
            raise NoAccess("A rule keeps you from reading that file's channel through me.")
        return await found.open(self.caller)

    async def name_for(self, wanted: str) -> str:
        """A file that is made again replaces the last one, but an upload keeps its name."""
        if (run := self.caller.run) is None:
            return wanted
        query = sa.select(Attachment.name).where(within_reach_of(run), Attachment.slack_file.is_not(None))
        uploads = await self.caller.services.db.read(lambda tx: set(tx.connection.scalars(query)))
        return name_outside(uploads, wanted)


def _told(outcome: Outcome) -> str:
    """What matters most comes first, since the model is shown only the beginning of a long result."""
    printed = outcome.printed.rstrip("\n")
    made = [f'Made the attachment "{each.name}", {each.shape}. {each.advice}'.strip() for each in outcome.files]
    if made:
        made.append("The person gets a file only if you call attachment_send with its name.")
    about = "\n".join(filter(None, [outcome.error, outcome.notes, *made]))
    if about and printed:
        return f"{about}\nIt printed:\n{printed}"
    return about or printed or "It ran, and printed nothing."
