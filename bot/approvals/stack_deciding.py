"""What a click does on a message that holds several cards."""

from collections.abc import Callable, Collection

from bot.approvals import cards
from bot.approvals.approvals import Approvals
from bot.approvals.deciding import ONLY_THE_ASKER, AlreadyEnded, Deciding, NotSeenWhole, check_length, is_over
from bot.approvals.stacks import Stack
from bot.errors import Problem
from storage.approvals import Card, CardState
from storage.database import Database
from storage.runs import EndReason
from storage.transaction import Transaction


class StackDeciding:
    """Each method raises `Problem` if the click changes nothing. `Deciding` says whose click counts."""

    def __init__(self, db: Database, approvals: Approvals, deciding: Deciding) -> None:
        self._db = db
        self._approvals = approvals
        self._deciding = deciding

    async def approve(self, notice: str, by: str, only: Collection[str] | None = None) -> None:
        """Approve every card of it that this person may. With `only`, the others of those are denied."""
        stack, person = await self._deciding.open_stack(notice, by)
        if not (theirs := stack.approvable_by(by)):
            raise await self._deciding.refusal(stack.cards[0], by)

        def approve(tx: Transaction, whole: Stack, waiting: list[Card]) -> None:
            chosen = [card for card in waiting if only is None or card.id in only]
            _require_seen(whole, chosen, by)
            self._approvals.end(tx, [card for card in waiting if card not in chosen], EndReason.DENIED, by=person)
            self._approvals.end(tx, chosen, None, by=person)

        await self._while_any_waits(stack.notice, theirs, approve)

    async def deny(self, notice: str, by: str, note: str = "") -> None:
        stack, person = await self._deciding.open_stack(notice, by)
        check_length(note)

        def deny(tx: Transaction, _whole: Stack, waiting: list[Card]) -> None:
            for card in waiting:
                card.note = note.strip()
            self._approvals.end(tx, waiting, EndReason.DENIED, by=person)

        await self._while_any_waits(stack.notice, stack.cards, deny)

    async def send_to_approvers(self, notice: str, by: str) -> None:
        stack, _ = await self._deciding.open_stack(notice, by)
        if by != stack.cards[0].principal:
            raise Problem(ONLY_THE_ASKER)

        def send(tx: Transaction, whole: Stack, waiting: list[Card]) -> None:
            if not (unsent := list(filter(cards.must_be_sent, waiting))):
                raise Problem("The approvers have it already.")
            _require_seen(whole, unsent, by)
            self._deciding.send(tx, unsent)

        await self._while_any_waits(stack.notice, stack.cards, send)

    async def _while_any_waits(
        self, notice: str, theirs: list[Card], change: Callable[[Transaction, Stack, list[Card]], None]
    ) -> None:
        ids = {card.id for card in theirs}

        def attempt(tx: Transaction) -> CardState:
            stack = Stack.load(tx, notice)
            self._approvals.end(tx, list(filter(is_over, stack.waiting)), EndReason.EXPIRED)
            if waiting := [card for card in stack.waiting if card.id in ids]:
                change(tx, stack, waiting)
                return CardState.WAITING
            return next(card.state for card in stack.cards if card.id in ids)

        if (state := await self._db.write(attempt, urgent=True)) is not CardState.WAITING:
            raise AlreadyEnded(cards.too_late(state))


def _require_seen(stack: Stack, shown: list[Card], person: str) -> None:
    if not (all(person in card.seen_by for card in shown) or stack.is_whole):
        raise NotSeenWhole
