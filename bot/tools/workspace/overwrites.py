"""Checks what a write replaces: whether its author has seen that text, and how much of it would be lost."""

import asyncio
import json
from collections import Counter
from dataclasses import dataclass

from bot.errors import Problem
from bot.tools.tool import Caller
from bot.wording import one_line
from policy.facts import Mark, Surface
from storage import documents, sightings
from storage.base import Json
from storage.runs import Run
from storage.transaction import Transaction

# These are in characters. A loss is large if it reaches `MUCH`, or if it reaches `SOME` and either is most of
# the text or shortens it by a quarter.
FEW, SOME, MUCH = 200, 500, 2000

Authorship = tuple[str | None, Mark]


@dataclass(frozen=True)
class Overwrite:
    thing: str
    """The name under which its sightings are kept."""
    label: str
    read_with: str | None
    """The call that shows it whole, or `None` if a rule keeps the person from reading it."""
    fields: Json
    """The present values of the fields that would change."""
    body: str
    """The name of the field that holds its long text."""
    new: str
    """The long text after the write."""
    is_own: bool
    """Whether this person alone wrote the present text."""

    @property
    def old(self) -> str:
        return str(self.fields.get(self.body, ""))


def note_seen(tx: Transaction, caller: Caller, things: dict[str, Json]) -> None:
    """Call this in the commit of a call that shows these fields whole, or sets them."""
    if things and caller.run and caller.call:
        sightings.add(tx, caller.run, caller.call, things)


async def why_destructive(caller: Caller, write: Overwrite) -> str:
    """Why a person must approve this write, if they must. Raises `Problem` for a conflict that a model can mend."""
    call, is_command, surface = caller.call, caller.situation.is_command, caller.situation.surface
    # A call that `explain` or a preview supposes has made-up input, unless it was typed.
    if not (call or is_command) or caller.undoes or not write.fields:
        return ""
    by_model = not is_command or caller.is_relayed
    # A model knows only its own conversation, but a person remembers. A typed status or date is always meant.
    fields = {name: value for name, value in write.fields.items() if by_model or name in (write.body, "title")}
    within = caller.run if by_model else None
    seen = await caller.services.db.read(
        lambda tx: sightings.compare(tx, caller.access.person.id, within, call, write.thing, fields)
    )
    sighted = {each.field for each in seen}
    is_stale = bool(sighted - {each.field for each in seen if each.is_current})
    if within and not is_command and surface is not Surface.AUTOMATION:
        # An earlier request may be shortened or left out by now, and then the model no longer has what it saw there.
        is_seen_now = any(each.field == write.body and each.run in within.lineage for each in seen)
        if not is_seen_now and not _stands_in_context(write.old, within):
            sighted.discard(write.body)

    lost = await asyncio.to_thread(_lost, write.old, write.new) if write.old else 0
    is_typed_in_slack = is_command and surface.answers_in_slack
    is_harmless = write.is_own or (write.read_with and (write.old in write.new or (is_typed_in_slack and lost < FEW)))
    is_blind = bool(write.old) and write.body not in sighted and not is_harmless

    wrote_it_last = any(each.field == write.body and each.is_current and each.is_write for each in seen)
    if (is_command or surface is Surface.AUTOMATION) and (write.is_own or wrote_it_last):
        # A command or an automation is meant to replace its own last text.
        lost = 0
    elif write.is_own:
        # A person's own text may be reworded freely, so only the drop in its length counts.
        lost = len(write.old) - len(write.new)
    is_large = _is_large(lost, write.old, write.new)

    # Once there is a card, the approver sees the difference, so the model is not sent back to read.
    if by_model and write.read_with and call and not call.approval:
        mend = f"Read it with {write.read_with}, and then make your change again, keeping what is there."
        if is_stale:
            raise Problem(f"Conflict: {write.label} has changed since you read it, so nothing was saved. {mend}")
        if is_blind and not (is_large and caller.can_ask):
            raise Problem(f"Conflict: {write.label} holds text that you have not read, so nothing was saved. {mend}")
    reasons = {
        "It has changed since you last saw it.": is_stale,
        "This replaces text that you haven't seen.": is_blind,
        _removes(lost, write.old): is_large and write.read_with,
    }
    return " ".join(reason for reason in reasons if reasons[reason])


def large_loss(old: str, new: str, *, is_own: bool) -> str:
    """Why a person must approve an edit, if they must. An edit quotes what it replaces, so only its size matters."""
    lost = len(old) - len(new) if is_own else _lost(old, new)
    return _removes(lost, old) if _is_large(lost, old, new) else ""


def blended(one: Authorship, other: Authorship) -> Authorship:
    """The author and mark of text that holds words of both. It is never more trusted than either."""
    return one[0] if one[0] == other[0] else None, Mark.OUTSIDE if Mark.OUTSIDE in (one[1], other[1]) else one[1]


def changed_since(label: str) -> Problem:
    """The error for an Undo that would destroy later work."""
    return Problem(f"{label} has been changed since, so I've left it as it is.")


def changed_meanwhile(label: str) -> Problem:
    """The error for a change that someone made between this call's plan and its commit."""
    return Problem(f"Conflict: {label} has just been changed, so I've left it as it is. Read it, and try again.")


def _stands_in_context(text: str, run: Run) -> bool:
    """The context is stored as JSON, and a call's input is JSON within that. A list shows notes on one line."""
    as_inputs = (json.dumps(text.strip(), ensure_ascii=is_ascii)[1:-1] for is_ascii in (False, True))
    forms = (text.strip(), one_line(text), *as_inputs)
    return any(json.dumps(each, ensure_ascii=False)[1:-1] in run.context for each in forms)


def _is_large(lost: int, old: str, new: str) -> bool:
    is_cut_short = min(lost, len(old) - len(new)) > max(SOME, len(old) / 4)
    return lost >= MUCH or (lost >= SOME and lost > len(old) / 2) or is_cut_short


def _removes(lost: int, old: str) -> str:
    return f"This removes about {lost:,} of its {len(old):,} characters."


def _lost(old: str, new: str) -> int:
    """About how many of the old characters are gone, judged by the words that remain, in whatever order."""
    before = Counter(documents.words(old))
    gone = before - Counter(documents.words(new))
    total, missing = (sum(len(word) * count for word, count in each.items()) for each in (before, gone))
    return max(len(old) * missing // (total or 1), len(old) - len(new))
