"""What a click on a card does, and whose click counts."""

import json
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from bot.access.access import Access, People
from bot.approvals import cards
from bot.approvals.approvals import Approvals, could_be_steered
from bot.approvals.deciders import is_for, is_named
from bot.approvals.stacks import Stack
from bot.errors import NoAccess, Problem
from bot.slack.identity import Person
from policy import principals
from policy.facts import Effect
from storage import policies
from storage.approvals import Card, CardState, Control, batch_for, waiting_cards
from storage.database import Database
from storage.keys import Key
from storage.notices import Notice
from storage.records import Record, record
from storage.runs import Call, EndReason, Run
from storage.transaction import Transaction

NOTE_CHARACTERS = 2000
UNKNOWN_CARD = "I don't know this card, so nothing was run. /behalf approvals shows those that wait."
ONLY_THE_ASKER = "Only the person who asked can do that."
MOVED = "This card's approvers have changed, so it is no longer decided here. Nothing was run."
# PostgreSQL cannot compare JSON, so the column is compared as text.
_REQUIRED = sa.cast(Card.required, sa.Text)


class NotSeenWhole(Exception):
    """The input is too long for the card, and the person has not opened all of it yet."""


class AlreadyEnded(Problem):
    """The card was decided, or ended in another way, before this click."""


class Deciding:
    """Each method raises `Problem` if the click changes nothing. The gate decides again before a call runs."""

    def __init__(
        self, db: Database, people: People, approvals: Approvals, follow: Callable[[Card], Awaitable[bool]]
    ) -> None:
        """`follow` gives a card to those who may decide it now, and returns whether that changed it."""
        self._follow = follow
        self._db = db
        self._people = people
        self._approvals = approvals

    async def open(self, card_id: str, person: str) -> tuple[Card, Person]:
        """The card and the person. Raises `NoAccess` unless they are its asker or one of its approvers."""
        card = await self._db.read(lambda tx: tx.get(Card, card_id))
        if card is None:
            raise Problem(UNKNOWN_CARD)
        if await self._follow(card):
            card = await self._db.read(lambda tx: tx.one(Card, card_id))
        try:
            access = await self._people.access(person)
        except NoAccess:
            access = None
        if access is None or not (person == card.principal or await is_for(access, card)):
            raise await self.refusal(card, person)
        return card, access.person

    async def approve(
        self, card_id: str, by: str, control: Control = Control.APPROVE, *, key: Key | None = None
    ) -> None:
        card, person = await self.open(card_id, by)
        if by == card.principal and card.needs_second_person:
            raise await self.refusal(card, by)
        if control is not Control.APPROVE and control not in card.controls:
            raise Problem("This card doesn't offer that.")
        if control is Control.ALWAYS_ALLOW and by != card.principal:
            raise Problem("Only the person who asked can allow this for good.")
        if control is Control.ALLOW_FOR_TASK:
            # If the run has read outside content since the button was drawn, the click approves only this call.
            policy = await self._people.policies.current()
            if await self._db.read(lambda tx: could_be_steered(card, policy, tx)):
                control = Control.APPROVE
        covered = [each for each in await self._covered(card, control, by) if await self._may_approve(each, by)]

        def approve(tx: Transaction, card: Card) -> None:
            if not (_is_seen(card, by) or (key and _is_seen(card, key.name))):
                raise NotSeenWhole
            if control is Control.ALWAYS_ALLOW:
                _save_rules(tx, card)
            card.lasts = control is Control.ALLOW_FOR_TASK
            self._approvals.end(tx, [each for each in (card, *covered) if not is_over(each)], None, by=person, key=key)

        await self._while_waiting(card, approve)

    async def deny(self, card_id: str, by: str, note: str = "", *, key: Key | None = None) -> None:
        """The asker can always deny their own card, even where only a second person could approve it."""
        card, person = await self.open(card_id, by)
        check_length(note)

        def deny(tx: Transaction, card: Card) -> None:
            card.note = note.strip()
            self._approvals.end(tx, [card], EndReason.DENIED, by=person, key=key)

        await self._while_waiting(card, deny)

    async def send_to_approvers(self, card_id: str, by: str) -> None:
        """The asker agrees to the call's wider audience, and to approvers seeing what they could not read."""
        card = await self.own(card_id, by)

        def send(tx: Transaction, card: Card) -> None:
            if not cards.must_be_sent(card):
                raise Problem("The approvers have it already.")
            if not _is_seen(card, by):
                raise NotSeenWhole
            self.send(tx, [card])

        await self._while_waiting(card, send)

    def send(self, tx: Transaction, agreed: list[Card]) -> None:
        """Give these cards to the approvers from whom they were held back."""
        routes = [(card, card.unsent) for card in agreed]
        for card in agreed:
            tx.update(Card, Card.id == card.id, agreed=True, unsent=[])
            _record(tx, card, outcome="sent", why="The asker agreed to show it to the approvers.")
        self._approvals.redraw(tx, agreed)
        self._approvals.send_copies(tx, routes)

    async def open_stack(self, notice: str, by: str) -> tuple[Stack, Person]:
        """The stack, with only those of its cards that are this person's to see. Raises `NoAccess` if none is."""
        stack = await self._db.read(lambda tx: Stack.load(tx, notice))
        if stack.waiting and await self._follow(next((it for it in stack.waiting if it.required), stack.waiting[0])):
            stack = await self._db.read(lambda tx: Stack.load(tx, notice))
        if not stack.cards:
            raise Problem(MOVED if await self._db.read(lambda tx: tx.get(Notice, notice)) else UNKNOWN_CARD)
        try:
            access = await self._people.access(by)
        except NoAccess:
            raise await self.refusal(stack.cards[0], by) from None
        theirs = [card for card in stack.cards if by == card.principal or await is_for(access, card)]
        if not theirs:
            raise await self.refusal(stack.cards[0], by)
        return replace(stack, cards=theirs), access.person

    async def own(self, card_id: str, by: str) -> Card:
        card, _ = await self.open(card_id, by)
        if by != card.principal:
            raise Problem(ONLY_THE_ASKER)
        return card

    async def mark_seen(self, shown: list[Card], by: str) -> None:
        def mark(tx: Transaction) -> None:
            for card in shown:
                tx.update(Card, Card.id == card.id, seen_by=sorted({*tx.one(Card, card.id).seen_by, by}))

        await self._db.write(mark, urgent=True)

    async def waiting_for(self, access: Access) -> list[Card]:
        """The cards of the person's own requests, and others that they may decide, oldest first."""
        me = access.person.id
        of_others = (Card.state == CardState.WAITING, Card.principal != me, Card.approvers != "")
        # Thousands of cards share a few sets of approvers, so the sets are checked first, and then cards are loaded.
        distinct = sa.select(_REQUIRED).where(*of_others).distinct()
        named = await self._db.read(lambda tx: tx.connection.scalars(distinct).all())
        theirs = [each for each in named if await is_named(access, json.loads(each))]

        def read(tx: Transaction) -> list[Card]:
            return waiting_cards(tx, Card.principal == me) + tx.all(Card, *of_others, _REQUIRED.in_(theirs))

        found = [card for card in await self._db.read(read) if card.principal == me or await is_for(access, card)]
        return sorted(found, key=lambda card: card.id)

    async def _covered(self, card: Card, control: Control, by: str) -> list[Card]:
        """The other waiting cards that this click approves too."""
        if control is Control.APPROVE:
            return []

        def others(tx: Transaction) -> list[Card]:
            alike = Card.id.in_(batch_for(tx, card, by)) if control is Control.APPROVE_ALL else Card.scope == card.scope
            return waiting_cards(tx, Card.run == card.run, Card.id != card.id, alike)

        return [each for each in await self._db.read(others) if control in each.controls]

    async def _may_approve(self, card: Card, by: str) -> bool:
        if by == card.principal:
            return _is_seen(card, by) and not card.needs_second_person
        return _is_seen(card, by) and await is_for(await self._people.access(by), card)

    async def _while_waiting(self, seen: Card, change: Callable[[Transaction, Card], None]) -> None:
        def attempt(tx: Transaction) -> CardState:
            card = tx.one(Card, seen.id)
            if card.state is CardState.WAITING and is_over(card):
                self._approvals.end(tx, [card], EndReason.EXPIRED)
            if (state := card.state) is CardState.WAITING:
                change(tx, card)
            return state

        if (state := await self._db.write(attempt, urgent=True)) is not CardState.WAITING:
            raise AlreadyEnded(cards.too_late(state))

    async def refusal(self, card: Card, person: str) -> NoAccess:
        """Put the refused click on the record, and return the error to raise."""
        if person == card.principal:
            why = f"This needs a second person, so you can't approve it yourself. It waits for {card.approvers}."
        elif card.required:
            why = "You aren't among this card's approvers, or its asker hasn't agreed to show it to you."
        else:
            why = "Only the person who asked can approve or deny this."
        await self._db.write(lambda tx: _record(tx, card, outcome="refused", who=person, why=why, is_refusal=True))
        return NoAccess(f"{why} Nothing was run.")


def _record(tx: Transaction, card: Card, **columns: Any) -> None:
    record(tx, "approval", tx.one(Run, card.run), tx.one(Call, card.call), **columns)


def is_over(card: Card) -> bool:
    return card.expires_at <= time.time()


def check_length(note: str) -> None:
    if len(note) > NOTE_CHARACTERS:
        raise Problem(f"A note has up to {NOTE_CHARACTERS:,} characters.")


def _is_seen(card: Card, person: str) -> bool:
    return cards.fits(card.fields) or person in card.seen_by


def _save_rules(tx: Transaction, card: Card) -> None:
    """Save an exact `allow` rule for each target. A call with no target gets a rule for calls with none."""
    call, me = tx.one(Call, card.call), principals.user(card.principal)
    policies.next_version(tx)
    for target in card.targets or [{"kind": "connection", "value": call.connection}]:
        allowed = {"action": call.tool, "kind": target["kind"], "value": target["value"]}
        number, _ = policies.add_rule(tx, effect=Effect.ALLOW, who=me, personal=True, exact=True, **allowed)
        what = f"always allow {call.tool}"
        tx.insert(Record(event="policy", who=card.principal, what=what, outcome="done", rule=number))
