"""The approvals that one key can see and decide. A decision is its owner's, exactly as a click would be."""

from dataclasses import dataclass

import sqlalchemy as sa

from bot.access.access import Access
from bot.api.idempotency import Idempotency
from bot.api.refusals import Cause, Refusal
from bot.approvals import cards
from bot.approvals.deciders import is_for
from bot.approvals.deciding import AlreadyEnded, Deciding, NotSeenWhole
from bot.errors import NoAccess
from bot.slack.identity import service_id
from policy.facts import Surface
from storage.approvals import Card, CardState
from storage.database import Database
from storage.keys import Key, KeyKind
from storage.runs import Call, Run
from storage.transaction import Condition

# How many cards are searched for one page.
SCANNED = 1000


@dataclass(frozen=True)
class Asked:
    card: Card
    call: Call


class KeyApprovals:
    def __init__(self, db: Database, deciding: Deciding, key: Key, owner: Access) -> None:
        self._db = db
        self._deciding = deciding
        self._key = key
        self._owner = owner

    async def get(self, run_id: str, card_id: str) -> Asked:
        return (await self._show([await self._card(run_id, card_id)]))[0]

    async def waiting_in(self, run_ids: list[str]) -> list[Asked]:
        waiting = await self._candidates(Card.run.in_(run_ids), Card.state == CardState.WAITING, limit=None)
        return await self._show([card for card in waiting if await self._may_see(card)])

    async def page(self, cursor: str | None, limit: int) -> tuple[list[Asked], str | None]:
        """Returns waiting approvals, oldest first, and the next cursor. A page may be short and not the last."""
        waiting = await self._candidates(Card.state == CardState.WAITING, Card.id > (cursor or ""))
        found: list[Card] = []
        for card in waiting:
            if await self._may_see(card):
                if len(found) == limit:
                    return await self._show(found), found[-1].id
                found.append(card)
        return await self._show(found), waiting[-1].id if len(waiting) == SCANNED else None

    async def decide(self, run_id: str, card_id: str, ending: CardState, note: str, once: Idempotency | None) -> Asked:
        card, by = await self._card(run_id, card_id), self._key.owner
        if not self._key.decides:
            raise Refusal(Cause.FORBIDDEN, "This key can't decide approvals. Make one with --decide.")
        attempt, is_late = None, False
        if once:
            attempt = await self._db.write(once.remember if card.state is CardState.WAITING else once.earlier)
        try:
            if ending is CardState.APPROVED:
                await self._deciding.approve(card.id, by, key=self._key)
            else:
                await self._deciding.deny(card.id, by, note, key=self._key)
        except AlreadyEnded:
            is_late = True
        except NotSeenWhole:
            raise Refusal(Cause.NOT_SEEN, "Its input is long. GET this approval with this key, then approve.") from None
        except NoAccess as refusal:
            raise Refusal(Cause.FORBIDDEN, str(refusal)) from None
        now = await self.get(run_id, card_id)
        # The first decision wins. If that was an earlier try of this very request, this one succeeds too.
        if (now.card.state, now.card.decided_by) != (ending, by) or (is_late and attempt is None):
            raise Refusal(Cause.ALREADY_ENDED, f"This approval was already {now.card.state}, so nothing was changed.")
        return now

    async def _card(self, run_id: str, card_id: str) -> Card:
        for card in await self._candidates(Card.id == card_id, Card.run == run_id):
            if await self._may_see(card):
                return card
        raise Refusal(Cause.NOT_FOUND, "There is no such approval that this key can see.")

    async def _candidates(self, *where: Condition, limit: int | None = SCANNED) -> list[Card]:
        """Narrows the cards down in the database. `_may_see` must still check each one."""
        where += ((Card.principal == self._key.owner) | (Card.approvers != ""),)
        if self._key.kind is KeyKind.ORG:
            is_automated = sa.select(Run.id).where(Run.id == Card.run, Run.surface == Surface.AUTOMATION).exists()
            where += (Card.principal.startswith(service_id("")) | is_automated,)
        return await self._db.read(lambda tx: tx.all(Card, *where, order_by=[Card.id], limit=limit))

    async def _may_see(self, card: Card) -> bool:
        if card.principal != self._key.owner:
            return await is_for(self._owner, card)
        # Only the asker can agree to a wider audience, and an organisation key never counts as the asker.
        return self._key.kind is not KeyKind.ORG or card.agreed or not card.widens_audience

    async def _show(self, shown: list[Card]) -> list[Asked]:
        """The API shows a long input whole, so it is marked as seen by this key, but not by its owner."""
        if not shown:
            return []
        for card in shown if self._key.decides else ():
            if card.state is CardState.WAITING and self._key.name not in card.seen_by and not cards.fits(card.fields):
                await self._deciding.mark_seen([card], self._key.name)
        calls = await self._db.read(lambda tx: tx.all(Call, Call.id.in_([card.call for card in shown])))
        by_id = {call.id: call for call in calls}
        return [Asked(card, by_id[card.call]) for card in shown]
