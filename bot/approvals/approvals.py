"""Raises, redraws and ends cards. A waiting card is only rows, and the first ending to be committed wins."""

import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace

from bot import ledger
from bot.access.policies import Policy
from bot.approvals import cards
from bot.approvals.deciders import Route
from bot.jobs import Job, Jobs
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.identity import Person
from bot.slack.outbox import Address, Outbox
from bot.tools.tool import MASK, Plan, Result, as_text
from bot.wording import clip
from policy import principals
from policy.decision import Decision
from policy.facts import Mark
from policy.principals import Who
from policy.resources import Resource
from policy.sources import Source, Sources
from storage.approvals import Card, CardState, Control, Copy, sent_together
from storage.automations import automation_of
from storage.base import Json
from storage.database import Database
from storage.keys import Key
from storage.records import record
from storage.runs import NOT_STARTED, Call, CallState, EndReason, Run
from storage.transaction import Transaction

RUN_ENDED = "The request ended before this could run."
ENDINGS = {
    EndReason.DENIED: "This was denied, so it was not run. Don't try it again.",
    EndReason.EXPIRED: "It expired without a decision, so it was not run.",
    EndReason.REPLACED: "A newer request replaced this one.",
    EndReason.CARD_REFUSED: "Slack refused its approval card, so it was not run.",
    EndReason.HELD_BACK: "Not run, since it waited behind a card that nobody decided.",
}
LONGEST_NOTICE_SECONDS = 24 * 60 * 60


@dataclass(frozen=True)
class Question:
    """What the gate has found that someone must be asked."""

    asker: Person
    plan: Plan
    decision: Decision
    scope: str
    controls: list[Control]
    shown: Sources
    """What a reader of the card must be allowed to read."""
    route: Route
    is_watched: bool
    """Whether an automation or a webhook may want to hear of it."""
    labels: dict[Resource, str]
    """For the targets that the policy knows only by an id."""


class Approvals:
    def __init__(self, db: Database, outbox: Outbox, jobs: Jobs, wait_seconds: float) -> None:
        self._db = db
        self._outbox = outbox
        self._jobs = jobs
        self._wait_seconds = wait_seconds

    def ask(self, tx: Transaction, run: Run, call: Call, question: Question) -> None:
        plan, decision, route = question.plan, question.decision, question.route
        expires_at = time.time() + self._wait_seconds
        automation = automation_of(tx, run)
        card = Card(
            call=call.id,
            run=run.id,
            principal=run.principal,
            conversation=run.conversation,
            fingerprint=plan.fingerprint(call.tool),
            topic=plan.topic_fingerprint(call.tool),
            scope=question.scope,
            targets=[asdict(target) | {"label": question.labels.get(target, str(target))} for target in plan.targets],
            asker=f"{question.asker}, in the automation {automation.name}" if automation else str(question.asker),
            summary=plan.summary,
            fields=as_fields(plan.input) | plan.shown,
            changes=plan.changes(),
            sources=question.shown,
            reason=decision.reason,
            row=int(decision.row),
            rule=decision.rule,
            widens_audience=decision.widens_audience,
            controls=list(question.controls),
            required=[asdict(each) for each in route.required],
            approvers=route.approvers,
            unsent=route.once_agreed,
            agreed=route.is_agreed,
            expires_at=expires_at,
            remind_at=expires_at - min(self._wait_seconds / 3, LONGEST_NOTICE_SECONDS),
        )
        outgrown = tx.get(Card, call.approval) if call.approval else None
        ledger.await_card(tx, call, card.id)
        if outgrown:
            outgrown.state = CardState.WITHDRAWN
            tx.update(Card, Card.id == outgrown.id, state=outgrown.state)
            self.redraw(tx, outgrown, call)
        for other in self.waiting_for(tx, run.principal):
            if other.run != run.id and (other.conversation, other.topic) == (card.conversation, card.topic):
                self.end(tx, other, EndReason.REPLACED)
        tx.insert(card)
        read = run.sources | plan.summary_sources
        self._outbox.post(
            tx, Address.where_asked(run), cards.draw(card, call), run=run.id, sources=read, notice_id=card.notice
        )
        self.send_copies(tx, card, call, route.now)
        if question.is_watched:
            self._jobs.enqueue(tx, Job.ASKED, card.id, lane=run.conversation)

    def send_copies(self, tx: Transaction, card: Card, call: Call, places: Iterable[Who]) -> None:
        for place in places:
            copy = Copy(card=card.id, place=place)
            tx.insert(copy)
            content = _drawn_for(tx, card, call, copy)
            self._outbox.post(
                tx, _address(card, copy), content, run=card.run, sources=_quoting(card), notice_id=copy.notice
            )

    def offer_approve_all(self, tx: Transaction, run_id: str) -> None:
        """Put Approve all on the last of a run's waiting cards. It covers exactly those that are there now."""
        waiting = tx.all(Card, Card.run == run_id, Card.state == CardState.WAITING, order_by=[Card.id])
        together = [card for card in waiting if Control.APPROVE_ALL in card.controls and cards.fits(card.fields)]
        for card in together:
            batch = [each.id for each in together] if card is together[-1] and len(together) > 1 else []
            # A click on an earlier version of the button must not cover a card that was raised since.
            batch = [each for each in batch if each in card.batch] if card.batch else batch
            if batch != card.batch:
                card.batch = batch
                tx.update(Card, Card.id == card.id, batch=batch)
                self.redraw(tx, card, tx.one(Call, card.call))

    async def attend_to_due(self) -> None:
        """Expire the cards whose time is up, and send each other card's one reminder when it is due."""

        def due(tx: Transaction) -> list[Card]:
            waiting, now = Card.state == CardState.WAITING, time.time()
            expired = tx.all(Card, waiting, Card.expires_at <= now, limit=100)
            return expired or tx.all(Card, waiting, Card.remind_at <= now, limit=100)

        def attend(tx: Transaction) -> None:
            for card in due(tx):
                if card.expires_at <= time.time():
                    self.end(tx, card, EndReason.EXPIRED)
                elif tx.update(Card, Card.id == card.id, Card.remind_at.is_not(None), remind_at=None):
                    self._remind(tx, card)

        while await self._db.read(due):
            await self._db.write(attend)

    def waiting_for(self, tx: Transaction, person: str) -> list[Card]:
        """The cards of this person's own requests."""
        return tx.all(Card, Card.principal == person, Card.state == CardState.WAITING, order_by=[Card.id])

    def end_call(self, tx: Transaction, run: Run, call: Call, reason: EndReason, result: Result) -> None:
        """End a call, and show the outcome on its card if it has one."""
        if ledger.end(tx, run, call, reason, result):
            self.show_outcome(tx, run, call)

    def withdraw_open(self, tx: Transaction, run: Run, why: str = RUN_ENDED) -> None:
        """End a run's open calls. A change that is already running cannot be taken back, and is left to finish."""
        is_reading = (Call.state == CallState.RUNNING) & ~Call.is_change
        for call in tx.all(Call, Call.run == run.id, Call.state.in_(NOT_STARTED) | is_reading):
            self.end_call(tx, run, call, EndReason.RUN_ENDED, Result(why))

    def show_outcome(self, tx: Transaction, run: Run, call: Call) -> None:
        """Bring the call's card, if it has one, up to date."""
        if call.approval:
            card = tx.one(Card, call.approval)
            if card.state is CardState.WAITING:
                card.state = CardState.WITHDRAWN
                tx.update(Card, Card.id == card.id, state=card.state)
            self.redraw(tx, card, call, run.sources)

    def end(
        self, tx: Transaction, card: Card, reason: EndReason | None, *, by: Person | None = None, key: Key | None = None
    ) -> None:
        """End the card and its call for `reason`, or approve it if that is `None`. `key` is for the HTTP API."""
        state = CardState(ledger.STATES[reason]) if reason else CardState.APPROVED
        decider = str(by) if by and by.id != card.principal else ""
        ending = {"decided_by": by and by.id, "decider": decider, "note": card.note, "lasts": card.lasts}
        if not tx.update(Card, Card.id == card.id, Card.state == CardState.WAITING, state=state, **ending):
            return
        card.state, card.decider, card.decided_by = state, decider, by.id if by else None
        run, call = tx.one(Run, card.run), tx.one(Call, card.call)
        why = f"With the key {key.id}." if key else "For the rest of this task." if card.lasts else ""
        if reason:
            ledger.end(tx, run, call, reason, _told_to_model(card, reason, by))
            why = ENDINGS[reason] if state is CardState.WITHDRAWN else why
        self.record(tx, card, state, card.decided_by, why)
        # Nobody decided this card, so nobody expects the calls that waited behind it to run now.
        for held in [] if by else tx.all(Call, Call.run == run.id, Call.state == CallState.PROPOSED):
            ledger.end(tx, run, held, EndReason.HELD_BACK, Result(ENDINGS[EndReason.HELD_BACK]))
        self.redraw(tx, card, call)
        self._jobs.enqueue(tx, Job.ADVANCE, card.run, lane=card.conversation)

    def redraw(self, tx: Transaction, card: Card, call: Call, read: Sources = frozenset()) -> None:
        self._outbox.revise(tx, card.notice, cards.draw(card, call), read)
        for copy in tx.all(Copy, Copy.card == card.id) if card.required else ():
            self._outbox.revise(tx, copy.notice, _drawn_for(tx, card, call, copy))

    def record(self, tx: Transaction, card: Card, outcome: str, by: str | None, why: str) -> None:
        run, call = tx.one(Run, card.run), tx.one(Call, card.call)
        record(tx, "approval", run, call, outcome=outcome, why=why, who=by, is_refusal=outcome == "refused")

    def _remind(self, tx: Transaction, card: Card) -> None:
        places = [_address(card, copy) for copy in tx.all(Copy, Copy.card == card.id)]
        if not card.needs_second_person or not places:
            places.append(Address.where_asked(tx.one(Run, card.run)))
        text = f"Reminder: a card is still waiting. {clip(card.summary, 300)}, for {card.asker}. {cards.expiry(card)}"
        for place in places:
            self._outbox.post(tx, place, [blocks.sentence(text)], run=card.run, sources=_quoting(card))


def _told_to_model(card: Card, reason: EndReason, by: Person | None) -> Result:
    if by is None or not card.note:
        return Result(ENDINGS[reason])
    words = [] if by.id == card.principal else [Source("dm", card.principal, f"@{by.handle}'s note", Mark.COLLEAGUE)]
    return Result(f"{ENDINGS[reason]} {by.name}'s note: {card.note}", frozenset(words))


def _drawn_for(tx: Transaction, card: Card, call: Call, copy: Copy) -> list[Block]:
    return cards.draw(replace(card, batch=sent_together(tx, card, [copy.place])), call, is_copy=True)


def _address(card: Card, copy: Copy) -> Address:
    kind, slack_id = principals.split(copy.place)
    return Address(slack_id) if kind == "user" else Address(card.principal, slack_id)


def _quoting(card: Card) -> Sources:
    """The sources of a copy. If a model later reads it as part of a thread, it is someone else's words."""
    return card.sources | {cards.AS_READ_BY_OTHERS}


def as_fields(given: Json) -> dict[str, str]:
    return {name: as_text(value) for name, value in given.items()}


def could_be_steered(card: Card, policy: Policy, tx: Transaction) -> bool:
    """Whether the card is for a change, in a request that has read outside content which is not trusted now."""
    read = tx.one(Run, card.run).sources
    return tx.one(Call, card.call).is_change and Mark.OUTSIDE in map(policy.mark_of, read)


def input_as_shown(card: Card, call: Call) -> Json:
    """The exact input, with its secrets masked as on the card."""
    return {name: card.fields[name] if MASK in card.fields.get(name, "") else each for name, each in call.input.items()}
