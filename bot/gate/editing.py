"""Edit: the asker changes a waiting call's text, and the call is decided again from the top.

An edit lifts nothing, since what they left untouched may still be the model's or an outsider's. It always ends on a
new card, so saving never makes anything run.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from bot import ledger
from bot.access.access import People
from bot.approvals.approvals import Approvals, Question
from bot.approvals.deciding import ONLY_THE_ASKER, Deciding
from bot.approvals.drafts import Draft
from bot.errors import Problem
from bot.gate.ahead import Ahead
from bot.gate.judge import Judge, Judgement, PolicyChanged
from bot.gate.questions import question_for
from bot.tools.tool import Situation
from policy.decision import Verdict
from storage.approvals import Card, CardState, call_of
from storage.database import Database
from storage.records import record
from storage.runs import Call, CallState, Run
from storage.transaction import Transaction

EDITED = "It was edited, so it needs approval again."
NO_LONGER_WAITS = "This card no longer waits, so it can't be edited. If there is a newer one, edit that."
SAME_AS_ANOTHER = "That would make it the same as another action of this request."


class NotSaved(Problem):
    def __init__(self, box: str, why: object) -> None:
        super().__init__(f"Not saved. {why}")
        self.box = box


@dataclass(frozen=True)
class _Edit:
    draft: Draft
    boxes: list[str]
    """The names of the boxes that were changed."""
    judged: Judgement
    question: Question


@dataclass
class Editing:
    db: Database
    people: People
    judge: Judge
    approvals: Approvals
    deciding: Deciding

    async def drafts(self, card_or_stack: str, by: str) -> list[Draft]:
        """Those that still wait. Raises `Problem` if none does, or if this person did not ask for them."""
        if await self.db.read(lambda tx: tx.get(Card, card_or_stack)):
            cards = [await self.deciding.own(card_or_stack, by)]
        else:
            cards = (await self.deciding.open_stack(card_or_stack, by))[0].cards
        if cards[0].principal != by:
            raise Problem(ONLY_THE_ASKER)
        if not (waiting := [card for card in cards if card.state is CardState.WAITING]):
            raise Problem(NO_LONGER_WAITS)
        return await self.db.read(lambda tx: [Draft(card, call_of(tx, card)) for card in waiting])

    async def save(self, card_or_stack: str, by: str, typed: Mapping[str, str]) -> list[Card]:
        """Save all the changed boxes in `typed`, or none. Returns the new cards."""
        while True:
            drafts = await self.drafts(card_or_stack, by)
            if gone := typed.keys() - {box.name for draft in drafts for box in draft.boxes}:
                raise NotSaved(min(gone), NO_LONGER_WAITS)
            run = await self.db.read(partial(Transaction.one, table=Run, row_id=drafts[0].card.run))
            edits = [edit for draft in drafts if (edit := await self._decide(run, draft, typed))]
            with suppress(PolicyChanged):
                if edits:
                    await self.db.write(partial(self._store, run, edits), urgent=True)
                return [edit.question.card for edit in edits]

    async def _decide(self, run: Run, draft: Draft, typed: Mapping[str, str]) -> _Edit | None:
        if not (boxes := [box.name for box in draft.boxes if box.name in typed]):
            return None
        # What Undo or an automation's author approved was the old input.
        call = replace(draft.call, input=draft.with_changes(typed), undoes=None, as_written=None)
        access = await self.people.access(run.principal)
        # An edit only draws a card, so it may count on a project that its turn is about to create.
        access = (await self.db.read(partial(Ahead.of, call))).foreseen(access) or access
        try:
            judged = await self.judge.weigh(access, Situation.of(run), call.tool, call.input, run, call)
            decision, plan = judged.decision, judged.plan
            if decision.verdict is Verdict.REFUSE or plan is None:
                refusal = {
                    "outcome": "refused",
                    "why": f"An edit was refused. {decision.reason}",
                    "rule": decision.rule,
                }
                await self.db.write(lambda tx: record(tx, "approval", run, call, is_refusal=True, **refusal))
                raise Problem(decision.reason)
            if plan.fingerprint(call.tool) == draft.card.fingerprint:
                return None
            question = await question_for(run, call, judged, plan)
        except Problem as problem:
            raise NotSaved(boxes[0], problem) from None
        if decision.verdict is Verdict.RUN:
            question.card.reason = EDITED
        return _Edit(draft, boxes, judged, question)

    def _store(self, run: Run, edits: list[_Edit], tx: Transaction) -> None:
        """A click that came first has ended the old card, and one that comes later finds it withdrawn."""
        fingerprints = {call.id: call.fingerprint for call in tx.all(Call, Call.run.in_(run.lineage))}
        fingerprints |= {edit.draft.call.id: edit.question.card.fingerprint for edit in edits}
        for edit in edits:
            if tx.one(Card, edit.draft.card.id).state is not CardState.WAITING:
                raise NotSaved(edit.boxes[0], NO_LONGER_WAITS)
            if list(fingerprints.values()).count(edit.question.card.fingerprint) > 1:
                raise NotSaved(edit.boxes[0], SAME_AS_ANOTHER)
        for edit in edits:
            old, call = edit.draft.call, edit.question.call
            record(tx, "approval", run, old, outcome=CardState.WITHDRAWN, why="The asker edited it.")
            edit.judged.commit(tx, run, call, CallState.WAITING)
            ledger.note_edit(tx, call, {str(box.path[0]) for box in edit.draft.boxes if box.name in edit.boxes})
        self.approvals.ask_again(tx, run, [edit.question for edit in edits], [edit.draft.card for edit in edits])
