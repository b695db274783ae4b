"""Tells the thread in which a request was made whether its card was carried out, if the asker chooses that."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from bot.access.access import Access, People
from bot.access.readers import Readers, readers_in
from bot.approvals import telling
from bot.approvals.approvals import Approvals
from bot.approvals.cards import too_late
from bot.approvals.deciding import ONLY_THE_ASKER
from bot.errors import Problem
from bot.gate.judge import PolicyChanged
from bot.gate.posting import JudgedPost, judge_post, needs_someone_else, post_facts
from bot.slack import blocks
from bot.slack.api import SlackUnavailable
from bot.slack.outbox import Address, Outbox
from policy import principals
from policy.decision import Verdict, decide
from policy.facts import Approval, Surface
from policy.sources import Sources, once_posted
from storage.approvals import Card, CardState, call_of
from storage.database import Database
from storage.origins import Continuation
from storage.records import record
from storage.runs import Run
from storage.telling import Telling, TellingState
from storage.transaction import Transaction


async def telling_for(access: Access, run: Run, sources: Sources) -> Telling | None:
    """The offer for a card with these sources. There is none unless the asker could post where they first asked."""
    origin = run.origin
    if not (isinstance(origin, Continuation) and origin.channel and run.in_dm):
        return None
    try:
        facts = await post_facts(access, run.agent, Surface.DM, origin.channel)
        if decide(facts).verdict is Verdict.REFUSE or needs_someone_else(facts):
            return None
        if (readers := await readers_in(access, origin.channel)) is None:
            return None
        where = await access.directory.label_of(origin.channel)
        is_private = not await _is_open(access, sources, origin.channel)
    except SlackUnavailable:
        # The card need not wait for Slack, since its answer can still be shared.
        return None
    seen_by = readers.model_dump(mode="json")
    return Telling(origin.channel, origin.thread, where, access.person.name, seen_by, is_private)


@dataclass
class Teller:
    db: Database
    people: People
    outbox: Outbox
    approvals: Approvals

    async def choose(self, notice: str, by: str, *, tell: bool) -> None:
        """Raises `Problem` unless this person asked for the message's cards, and one of them still waits."""

        def choose(tx: Transaction) -> None:
            cards = _cards_of(tx, notice)
            if telling.telling_of(cards) is None:
                raise Problem("This card doesn't offer that.")
            if cards[0].principal != by:
                raise Problem(ONLY_THE_ASKER)
            if not any(card.state is CardState.WAITING for card in cards):
                raise Problem(too_late(cards[0].state))
            self._move(tx, cards, TellingState.CHOSEN if tell else TellingState.OFFERED)

        await self.db.write(choose, urgent=True)

    async def tell(self, notice: str) -> None:
        """The job that follows the end of the last call. It is safe to repeat."""
        while True:
            with suppress(PolicyChanged):
                return await self._tell(notice)

    async def give_up(self, notice: str) -> None:
        await self.db.write(partial(self._end, notice, None, "Slack was out of reach for too long."))

    async def _tell(self, notice: str) -> None:
        cards = await self.db.read(partial(_cards_of, notice=notice))
        offer = telling.telling_of(cards)
        if offer is None or offer.state is not TellingState.CHOSEN:
            return
        # The sentence holds no result, so what the run has read since the card was raised has no bearing on it.
        run = replace(await self.db.read(lambda tx: tx.one(Run, cards[0].run)), sources=_sources_of(cards))
        judged, yes = None, Approval(widens_audience=True)
        try:
            access = await self.people.access(run.principal, fresh=True)
            judged = await judge_post(access, Surface.DM, run, offer.channel, yes, in_thread=bool(offer.thread))
            why_not = await _what_changed(access, offer, run.sources) if judged.may_go else judged.decision.reason
        except Problem as problem:
            why_not = str(problem)
        await self.db.write(partial(self._end, notice, judged, why_not))

    def _end(self, notice: str, judged: JudgedPost | None, why_not: str | None, tx: Transaction) -> None:
        cards = _cards_of(tx, notice)
        offer = telling.telling_of(cards)
        outcome = telling.outcome_of(cards, {card.call: call_of(tx, card) for card in cards})
        if offer is None or offer.state is not TellingState.CHOSEN or outcome is None:
            return
        if judged and not (judged.may_go and why_not):
            judged.commit(tx)
        run = tx.one(Run, cards[0].run)
        if why_not is not None:
            told = [blocks.sentence(f"I haven't told {offer.where} how this ended. {why_not}")]
            self.outbox.post(tx, Address.where_asked(run), told, run=run.id, sources=_sources_of(cards))
        else:
            told = [blocks.sentence(telling.sentence(outcome, offer, cards))]
            sources = once_posted(_sources_of(cards), offer.channel, offer.where)
            self.outbox.post(tx, Address(run.principal, offer.channel, offer.thread), told, sources=sources)
            record(tx, "share", run, outcome="shared", why=f"The asker had channel:{offer.channel} told: {outcome}.")
        self._move(tx, cards, TellingState.TOLD if why_not is None else TellingState.REFUSED)

    def _move(self, tx: Transaction, cards: list[Card], state: TellingState) -> None:
        for card in cards:
            tx.update(Card, Card.id == card.id, telling=card.telling and replace(card.telling, state=state))
        self.approvals.redraw(tx, cards)


async def _what_changed(access: Access, offer: Telling, sources: Sources) -> str | None:
    """Why the asker's choice no longer holds, or `None` if it does."""
    if not await access.may_read(sources):
        return "You can no longer read something that this request used."
    if (readers := await readers_in(access, offer.channel)) is None:
        return "Slack won't tell me who reads it."
    if not Readers(**offer.readers).cover(readers):
        return "More people read it now than when you were asked."
    if not (offer.is_private or await _is_open(access, sources, offer.channel)):
        return "Not everyone there can still read what this request used."
    return None


async def _is_open(access: Access, sources: Sources, channel: str) -> bool:
    return await access.may_show(sources, frozenset([principals.channel(channel)]))


def _cards_of(tx: Transaction, notice: str) -> list[Card]:
    """An approver's copy has none, so a click on one finds nothing to choose."""
    return tx.all(Card, Card.notice == notice, order_by=[Card.call])


def _sources_of(cards: list[Card]) -> Sources:
    return frozenset().union(*(card.sources for card in cards))
