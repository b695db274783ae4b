"""Turns rows into the JSON that a client is given."""

import json
from datetime import UTC, datetime

from pydantic_core import from_json

from bot.api.approvals import Asked, KeyApprovals
from bot.api.runs import KeyRuns, conversation_name
from bot.approvals.approvals import input_as_shown
from bot.slack.blocks import revealed
from handlers.http.api import shapes
from storage.approvals import runs_with_waiting_cards
from storage.database import Database
from storage.runs import Run, RunStatus, call_states

STOPPED = "The request was stopped."


class RunViews:
    def __init__(self, db: Database, runs: KeyRuns, approvals: KeyApprovals) -> None:
        self._db = db
        self._runs = runs
        self._approvals = approvals

    async def one(self, run: Run) -> shapes.Run:
        return (await self.all([run]))[0]

    async def all(self, runs: list[Run]) -> list[shapes.Run]:
        # A run stays `WAITING` for a while after its last card is decided, and has only some of its cards before.
        paused = [run.id for run in runs if run.status is RunStatus.WAITING]
        asked = await self._approvals.waiting_in(paused) if paused else []
        ids = [run.id for run in runs]
        calls, waiting = await self._db.read(lambda tx: (call_states(tx, ids), runs_with_waiting_cards(tx, paused)))
        views = []
        for run in runs:
            withheld = await self._runs.is_withheld(run)
            view = shapes.Run(
                id=run.id,
                status="waiting" if run.id in waiting else _status(run),
                answer=None if withheld else run.answer or (STOPPED if run.status is RunStatus.STOPPED else None),
                withheld=withheld,
                approvals=[approval_view(each) for each in asked if each.card.run == run.id],
                calls=[shapes.Step(tool=call.tool, status=call.state) for call in calls if call.run == run.id],
                principal=run.principal,
                agent=run.agent,
                conversation=conversation_name(run),
                created_at=datetime.fromtimestamp(run.said_at, UTC),
            )
            views.append(view)
        return views


def approval_view(asked: Asked) -> shapes.Approval:
    card = asked.card
    shown = {revealed(name): revealed(value) for name, value in card.fields.items()}
    try:
        exact = from_json(json.dumps(input_as_shown(card, asked.call)), allow_inf_nan=False)
    except ValueError:
        # An app's tool may take what strict JSON cannot hold, and one such card must not spoil a whole page.
        exact = shown
    return shapes.Approval(
        id=card.id,
        run=card.run,
        status=card.state,
        principal=card.principal,
        tool=asked.call.tool,
        summary=card.summary,
        input=exact,
        shown=shown,
        changes=card.changes,
        reason=card.reason,
        approvers=card.approvers,
        needs_second_person=card.needs_second_person,
        expires_at=datetime.fromtimestamp(card.expires_at, UTC),
        decided_by=card.decided_by,
        note=card.note,
    )


def _status(run: Run) -> shapes.Status:
    return "running" if run.is_open else "done" if run.status is RunStatus.DONE else "failed"
