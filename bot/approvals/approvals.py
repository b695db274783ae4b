"""A waiting approval is only rows. Each step here is one transaction, and the first decision wins."""

import json
import time

from bot.access import sources
from bot.approvals import cards
from bot.errors import Problem
from bot.jobs import Job, Jobs
from bot.slack.identity import Person
from bot.slack.outbox import Address, Outbox
from bot.tools.tool import Plan
from policy.decision import Decision
from storage.approvals import Card, CardState
from storage.base import Json
from storage.database import Database
from storage.records import record
from storage.runs import Call, CallState, Run, move_call
from storage.transaction import Transaction

REPLACED = "A newer request replaced this one."
HELD_BACK = "Not run, since it waited behind a card that nobody decided."
ENDINGS = {
    CardState.DENIED: "The person denied this, so it was not run. Don't try it again.",
    CardState.EXPIRED: "It expired without a decision, so it was not run.",
}


class NotSeenWhole(Exception):
    """Input too long for a card is never approved unseen."""


class Approvals:
    def __init__(self, db: Database, outbox: Outbox, jobs: Jobs, wait_seconds: float) -> None:
        self._db = db
        self._outbox = outbox
        self._jobs = jobs
        self._wait_seconds = wait_seconds

    def ask(self, tx: Transaction, run: Run, call: Call, asker: Person, plan: Plan, decision: Decision) -> None:
        fields = as_fields(plan.input) | plan.shown
        card = Card(
            call=call.id,
            run=run.id,
            principal=run.principal,
            conversation=run.conversation,
            fingerprint=plan.fingerprint(call.tool),
            topic=plan.topic_fingerprint(call.tool),
            asker=str(asker),
            summary=plan.summary,
            fields=fields,
            reason=decision.reason,
            widens_audience=decision.widens_audience,
            seen_whole=cards.fits(fields),
            expires_at=time.time() + self._wait_seconds,
        )
        outgrown = tx.get(Card, call.approval) if call.approval else None
        move_call(tx, call, CallState.WAITING, approval=card.id)
        if outgrown:
            outgrown.state = CardState.WITHDRAWN
            tx.update(Card, Card.id == outgrown.id, state=outgrown.state)
            self._outbox.revise(tx, outgrown.notice, cards.draw(outgrown, call))
        for other in self.waiting_for(tx, run.principal):
            if other.run != run.id and (other.conversation, other.topic) == (card.conversation, card.topic):
                self.withdraw(tx, other, REPLACED)
        tx.insert(card)
        to = Address.where_asked(run)
        shown = sources.stored(sources.loaded(run.sources) | plan.summary_sources)
        self._outbox.post(tx, to, cards.draw(card, call), run=run.id, sources=shown, notice_id=card.notice)

    async def decide(self, card_id: str, *, by: str, approve: bool) -> None:
        """Raises `Problem` if the click changes nothing. Whether it may still run is the gate's question."""

        def decide(tx: Transaction) -> str | None:
            card = tx.get(Card, card_id)
            if card is None:
                return "I don't know this card, so nothing was run."
            if by != card.principal:
                self._record(tx, card, "refused", by, "Only the person who asked may decide.")
                return "Only the person who asked can approve or deny this. Nothing was run."
            if card.state is CardState.WAITING and card.expires_at <= time.time():
                self._end(tx, card, CardState.EXPIRED)
            if card.state is not CardState.WAITING:
                return f"This was already {card.state}, so your click changed nothing."
            if approve and not card.seen_whole:
                raise NotSeenWhole
            self._end(tx, card, CardState.APPROVED if approve else CardState.DENIED, by=by)
            return None

        if why_not := await self._db.write(decide):
            raise Problem(why_not)

    async def card_of(self, card_id: str, person: str) -> Card:
        card = await self._db.read(lambda tx: tx.get(Card, card_id))
        if card is None or card.principal != person:
            raise Problem("Only the person who asked can open this.")
        return card

    async def mark_seen(self, card: Card) -> None:
        await self._db.write(lambda tx: tx.update(Card, Card.id == card.id, seen_whole=True))

    async def expire_due(self) -> None:
        def due(tx: Transaction) -> list[Card]:
            return tx.all(Card, Card.state == CardState.WAITING, Card.expires_at <= time.time(), limit=100)

        def expire(tx: Transaction) -> None:
            for card in due(tx):
                self._end(tx, card, CardState.EXPIRED)

        while await self._db.read(due):
            await self._db.write(expire)

    def waiting_for(self, tx: Transaction, person: str) -> list[Card]:
        return tx.all(Card, Card.principal == person, Card.state == CardState.WAITING, order_by=[Card.id])

    def withdraw(self, tx: Transaction, card: Card, why: str) -> None:
        self._end(tx, card, CardState.WITHDRAWN, why=why)

    def show_outcome(self, tx: Transaction, run: Run, call: Call) -> None:
        """Bring the call's card, if it has one, up to date."""
        if call.approval:
            card = tx.one(Card, call.approval)
            if card.state is CardState.WAITING:
                card.state = CardState.WITHDRAWN
                tx.update(Card, Card.id == card.id, state=card.state)
            self._outbox.revise(tx, card.notice, cards.draw(card, call), run.sources)

    def _end(self, tx: Transaction, card: Card, state: CardState, *, by: str | None = None, why: str = "") -> None:
        if not tx.update(Card, Card.id == card.id, Card.state == CardState.WAITING, state=state, decided_by=by):
            return
        card.state = state
        call = tx.one(Call, card.call)
        if state is not CardState.APPROVED:
            move_call(tx, call, CallState(state), result=why or ENDINGS[state])
        self._record(tx, card, state, by, why)
        if by is None:
            self._withdraw_behind(tx, call)
        self._outbox.revise(tx, card.notice, cards.draw(card, call))
        self._jobs.enqueue(tx, Job.ADVANCE, card.run, lane=card.conversation)

    def _withdraw_behind(self, tx: Transaction, call: Call) -> None:
        """Nobody decided this card, so nobody expects the calls that waited behind it to run now."""
        for held in tx.all(Call, Call.run == call.run, Call.state == CallState.PROPOSED):
            move_call(tx, held, CallState.WITHDRAWN, result=HELD_BACK)
            record(tx, "outcome", tx.one(Run, call.run), held, outcome=held.state, why=HELD_BACK)

    def _record(self, tx: Transaction, card: Card, outcome: str, by: str | None, why: str) -> None:
        record(tx, "approval", tx.one(Run, card.run), tx.one(Call, card.call), outcome=outcome, why=why, who=by)


def as_fields(given: Json) -> dict[str, str]:
    return {name: _as_text(value) for name, value in given.items()}


def _as_text(value: object) -> str:
    """JSON wherever plain words could be read in two ways."""
    if isinstance(value, list) and value and all(isinstance(each, str) and "," not in each for each in value):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
