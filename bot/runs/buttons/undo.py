"""The Undo button, for task changes made by voice. It makes ordinary calls through the gate, approved by the click."""

from dataclasses import replace

from bot.access.access import Access
from bot.errors import Problem
from bot.jobs import Jobs
from bot.runs.buttons.offers import Change
from bot.runs.start import Request, start_run
from bot.runs.state import Proposal
from policy.facts import Surface
from storage.base import Json
from storage.notices import Offer, OfferKind
from storage.origins import FromControl
from storage.runs import Call, Run, UndoStep, calls_of
from storage.transaction import Transaction


def undo_offers(run: Run, calls: list[Call]) -> list[Offer]:
    """Only spoken requests offer Undo, since a misheard word is the likeliest mistake."""
    if run.surface is not Surface.VOICE or not any(call.undo for call in calls):
        return []
    return [Offer(kind=OfferKind.UNDO, person=run.principal, about={"run": run.id})]


async def undo(jobs: Jobs, access: Access, about: Json) -> Change:
    def change(tx: Transaction) -> str:
        spoken = tx.one(Run, about["run"])
        steps = _one_per_task([call.undo for call in calls_of(tx, [spoken.id]) if call.undo])
        if not steps:
            raise Problem("That is too old to undo.")

        # It runs in their DM, since the channel may not be allowed to read a restored title.
        calls = tuple(Proposal(step.tool, step.input, undoes=step.left) for step in steps)
        read = frozenset(source for step in steps for source in step.sources)
        request = Request(
            f"undo:{spoken.id}", spoken.principal, FromControl(), "Undo", agent=spoken.agent, sources=read, calls=calls
        )
        start_run(tx, jobs, request)
        return f"{access.person.name} pressed Undo."

    return change


def _one_per_task(steps: list[UndoStep]) -> list[UndoStep]:
    """Merge each task's steps into one that restores its oldest values, if it is as the newest change left it."""
    merged: dict[str, UndoStep] = {}
    for step in steps:
        oldest = merged.get(step.input["task"], step)
        if oldest.tool == step.tool:
            oldest = replace(oldest, input=step.input | oldest.input, sources=oldest.sources | step.sources)
        merged[step.input["task"]] = replace(oldest, left=step.left)
    return list(merged.values())
