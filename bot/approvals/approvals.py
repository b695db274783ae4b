"""Raises, redraws and ends cards. A waiting card is only rows, and the first ending to be committed wins."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace

from bot import ledger
from bot.access.policies import Policy
from bot.approvals import cards
from bot.jobs import Job, Jobs
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.identity import Person
from bot.slack.outbox import Address, Outbox
from bot.tools.tool import MASK, Result, shown_value
from bot.wording import clip
from policy import principals
from policy.facts import Mark
from policy.principals import Who
from policy.sources import Source, Sources
from storage.approvals import Card, CardState, Control, Copy, sent_together, waiting_cards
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
    """A card that the gate has drawn up, and that is not stored yet."""

    card: Card
    sources: Sources
    """The sources of the message that shows it to the asker."""
    recipients: list[Who]
    """The approvers, or their channel, that get a copy at once."""
    is_watched: bool
    """Whether an automation or a webhook may want to hear of it."""


class Approvals:
    def __init__(self, db: Database, outbox: Outbox, jobs: Jobs, wait_seconds: float) -> None:
        self._db = db
        self._outbox = outbox
        self._jobs = jobs
        self._wait_seconds = wait_seconds

    def ask(self, tx: Transaction, run: Run, call: Call, question: Question) -> None:
        card = question.card
        card.expires_at = time.time() + self._wait_seconds
        card.remind_at = card.expires_at - min(self._wait_seconds / 3, LONGEST_NOTICE_SECONDS)
        if automation := automation_of(tx, run):
            card.asker += f", in the automation {automation.name}"
        earlier = call.approval
        ledger.await_card(tx, call, card.id)
        if earlier:
            tx.update(Card, Card.id == earlier, state=CardState.WITHDRAWN)
            self.redraw(tx, tx.one(Card, earlier), call)
        for other in waiting_cards(tx, Card.principal == run.principal):
            if other.run != run.id and (other.conversation, other.topic) == (card.conversation, card.topic):
                self.end(tx, other, EndReason.REPLACED)
        tx.insert(card)
        here, content = Address.where_asked(run), cards.draw(card, call)
        self._outbox.post(tx, here, content, run=run.id, sources=question.sources, notice_id=card.notice)
        self.send_copies(tx, card, call, question.recipients)
        if question.is_watched:
            self._jobs.enqueue(tx, Job.ASKED, card.id, lane=run.conversation)

    def send_copies(self, tx: Transaction, card: Card, call: Call, recipients: Iterable[Who]) -> None:
        for recipient in recipients:
            tx.insert(copy := Copy(card=card.id, recipient=recipient))
            to, content = _address(card, copy), _drawn_for(tx, card, call, copy)
            self._outbox.post(tx, to, content, run=card.run, sources=_sources_of_copy(card), notice_id=copy.notice)

    def offer_approve_all(self, tx: Transaction, run_id: str) -> None:
        """Put Approve all on the last of a run's waiting cards. It covers exactly those that are there now."""
        waiting = waiting_cards(tx, Card.run == run_id)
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
            tx.update(Card, Card.id == call.approval, Card.state == CardState.WAITING, state=CardState.WITHDRAWN)
            self.redraw(tx, tx.one(Card, call.approval), call, run.sources)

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
        record(tx, "approval", run, call, outcome=state, why=why, who=card.decided_by or run.principal)
        # Nobody decided this card, so nobody expects the calls that waited behind it to run now.
        for held in [] if by else tx.all(Call, Call.run == run.id, Call.state == CallState.PROPOSED):
            ledger.end(tx, run, held, EndReason.HELD_BACK, Result(ENDINGS[EndReason.HELD_BACK]))
        self.redraw(tx, card, call)
        self._jobs.enqueue(tx, Job.ADVANCE, card.run, lane=card.conversation)

    def redraw(self, tx: Transaction, card: Card, call: Call, read: Sources = frozenset()) -> None:
        self._outbox.revise(tx, card.notice, cards.draw(card, call), read)
        for copy in tx.all(Copy, Copy.card == card.id) if card.required else ():
            self._outbox.revise(tx, copy.notice, _drawn_for(tx, card, call, copy))

    def _remind(self, tx: Transaction, card: Card) -> None:
        addresses = [_address(card, copy) for copy in tx.all(Copy, Copy.card == card.id)]
        if not card.needs_second_person or not addresses:
            addresses.append(Address.where_asked(tx.one(Run, card.run)))
        text = f"Reminder: a card is still waiting. {clip(card.summary, 300)}, for {card.asker}. {cards.expiry(card)}"
        for address in addresses:
            self._outbox.post(tx, address, [blocks.sentence(text)], run=card.run, sources=_sources_of_copy(card))


def _told_to_model(card: Card, reason: EndReason, by: Person | None) -> Result:
    if by is None or not card.note:
        return Result(ENDINGS[reason])
    words = [] if by.id == card.principal else [Source("dm", card.principal, f"@{by.handle}'s note", Mark.COLLEAGUE)]
    return Result(f"{ENDINGS[reason]} {by.name}'s note: {card.note}", frozenset(words))


def _drawn_for(tx: Transaction, card: Card, call: Call, copy: Copy) -> list[Block]:
    return cards.draw(replace(card, batch=sent_together(tx, card, [copy.recipient])), call, is_copy=True)


def _address(card: Card, copy: Copy) -> Address:
    kind, slack_id = principals.split(copy.recipient)
    return Address(slack_id) if kind == "user" else Address(card.principal, slack_id)


def _sources_of_copy(card: Card) -> Sources:
    """The sources of a copy. If a model later reads it as part of a thread, it is someone else's words."""
    return card.sources | {cards.AS_READ_BY_OTHERS}


def as_fields(given: Json) -> dict[str, str]:
    return {name: shown_value(value) for name, value in given.items()}


def could_be_steered(card: Card, policy: Policy, tx: Transaction) -> bool:
    """Whether the card is for a change, in a request that has read outside content which is not trusted now."""
    read = tx.one(Run, card.run).sources
    return tx.one(Call, card.call).is_change and Mark.OUTSIDE in map(policy.mark_of, read)


def input_as_shown(card: Card, call: Call) -> Json:
    """The exact input, with its secrets masked as on the card."""
    return {name: card.fields[name] if MASK in card.fields.get(name, "") else each for name, each in call.input.items()}
