"""Undo, for task changes made by voice. It is ordinary calls through the gate, which the click approves."""

from bot.access import sources
from bot.access.access import Access
from bot.errors import Problem
from bot.jobs import Job, Jobs
from bot.runs.buttons.offers import Change
from bot.runs.conversations import conversation_of
from bot.runs.start import Request
from bot.runs.state import RunState, calling
from policy.facts import Surface
from storage.base import Json
from storage.notices import Offer, OfferKind
from storage.runs import Call, Run, RunStatus, calls_of
from storage.transaction import Transaction


def undo_offers(run: Run, calls: list[Call]) -> list[Offer]:
    """A misheard word is the likeliest mistake, so only spoken requests have it."""
    if run.surface is not Surface.VOICE or not any(call.undo for call in calls):
        return []
    return [Offer(kind=OfferKind.UNDO, person=run.principal, about={"run": run.id})]


async def undo(jobs: Jobs, access: Access, about: Json) -> Change:
    def change(tx: Transaction) -> str:
        spoken = tx.one(Run, about["run"])
        steps = _one_per_task([call.undo for call in calls_of(tx, [spoken.id]) if call.undo])
        if not steps:
            raise Problem("That is too old to undo.")

        # In their DM, since a restored title may be more than the channel can read.
        request = Request.now(f"undo:{spoken.id}", spoken.principal, Surface.DM, "Undo", spoken.agent)
        run = request.as_run(conversation_of(tx, request))
        run.status, run.typed = RunStatus.RUNNING, True
        run.sources = sources.stored(sources.loaded(each for step in steps for each in step["sources"]))
        tx.insert(run)
        transcript = RunState(run, [], [])
        transcript.add(tx, calling(*((step["tool"], step["input"]) for step in steps)))
        for call, step in zip(transcript.calls, steps, strict=True):
            tx.update(Call, Call.id == call.id, undoes=step["left"])
        jobs.enqueue(tx, Job.ADVANCE, run.id, lane=run.conversation)
        return f"{access.person.name} pressed Undo."

    return change


def _one_per_task(steps: list[Json]) -> list[Json]:
    """Back to each task's oldest values, provided that it is as the newest change left it."""
    merged: dict[str, Json] = {}
    for step in steps:
        oldest = merged.setdefault(step["input"]["task"], step)
        oldest["left"] = step["left"]
        if oldest["tool"] == step["tool"]:
            oldest["input"] = step["input"] | oldest["input"]
            oldest["sources"] = [*oldest["sources"], *step["sources"]]
    return list(merged.values())
