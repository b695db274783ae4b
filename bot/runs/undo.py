"""Undo, for task changes made by voice. It is ordinary calls through the gate, which the click approves."""

import time

from bot.access import sources
from bot.access.access import Access
from bot.errors import Problem
from bot.jobs import Job, Jobs
from bot.runs.conversations import conversation_of
from bot.runs.offers import Change
from bot.runs.request import Request
from bot.runs.transcript import Transcript, calling
from bot.tools.tasks import is_as_left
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
        steps = [call.undo for call in reversed(calls_of(tx, [spoken.id])) if call.undo]
        if not steps:
            raise Problem("That is too old to undo.")
        for name, left in {step["input"]["task"]: step["left"] for step in reversed(steps)}.items():
            if not is_as_left(tx, name, left):
                raise Problem(f"{name} has been changed or deleted since, so I've left it as it is.")

        # In their DM, since a restored title may be more than the channel can read.
        request = Request(f"undo:{spoken.id}", spoken.principal, Surface.DM, "Undo", time.time(), agent=spoken.agent)
        run = request.as_run(conversation_of(tx, request))
        run.status, run.typed = RunStatus.RUNNING, True
        run.sources = sources.stored(sources.loaded(each for step in steps for each in step["sources"]))
        tx.insert(run)
        Transcript(run, [], []).add(tx, calling(*((step["tool"], step["input"]) for step in steps)))
        tx.update(Call, Call.run == run.id, consented=True)
        jobs.enqueue(tx, Job.ADVANCE, run.id, lane=run.conversation)
        return f"{access.person.name} pressed Undo."

    return change
