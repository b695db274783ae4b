"""Keeps each waiting card with those who may decide it now, however they have changed."""

import asyncio
import json
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial

import sqlalchemy as sa

from bot.access.access import Access, People
from bot.access.audiences import Audiences
from bot.access.policies import Policy
from bot.approvals import absences, deciders
from bot.approvals.approvals import Approvals
from bot.connections.toolbox import Toolbox
from bot.errors import NoAccess, Problem
from bot.gate.facts import standing_facts, with_targets
from bot.gate.judge import PolicyChanged, require_policy
from bot.slack import blocks
from bot.slack.cache import FACT_SECONDS
from bot.slack.outbox import Address, Outbox
from bot.slack.staff import BACKGROUND_LOOKUPS
from bot.tools.tool import Situation
from bot.wording import clip, one_line
from policy import approvers, principals
from policy.facts import Approvers
from policy.principals import ADMINS, Who
from policy.resources import Resource
from storage import policies
from storage.absences import Absence
from storage.approvals import Card, CardState, Control, Copy, waiting_cards
from storage.database import Database
from storage.records import Record, record
from storage.runs import Call, Run
from storage.transaction import Transaction

NOBODY_LEFT = "none of them can decide this now"
_MAY_HAVE_APPROVERS = Card.approvers != ""


@dataclass(frozen=True)
class _Waiting:
    """The waiting cards of one message to an asker, and their copies."""

    cards: list[Card]
    copies: list[Copy]

    @classmethod
    def load(cls, tx: Transaction, notice: str) -> "_Waiting":
        cards = waiting_cards(tx, Card.notice == notice)
        theirs = Copy.card.in_([card.id for card in cards])
        return cls(cards, tx.all(Copy, theirs, order_by=[Copy.notice, Copy.card]))

    def holders_of(self, card: Card) -> set[Who]:
        return {copy.recipient for copy in self.copies if copy.card == card.id}


@dataclass(frozen=True)
class _Move:
    """A card as it should be now, and who should have a copy of it."""

    card: Card
    holders: set[Who]
    awaits_only: tuple[str, ...] = ()
    """The absent approvers, if nobody else can decide it."""


class Rerouting:
    def __init__(self, db: Database, people: People, toolbox: Toolbox, approvals: Approvals, outbox: Outbox) -> None:
        self._db = db
        self._people = people
        self._toolbox = toolbox
        self._approvals = approvals
        self._outbox = outbox
        self._looked_at = -math.inf
        self._news: tuple[int, int] | None = None
        self._line_up: object = None
        self._newest_card = ""

    async def sweep(self) -> None:
        """Go through the waiting cards if anything has changed on which their approvers depend."""
        policy = await self._people.policies.current()
        if len(absences.current(policy)) < len(policy.absences):
            await self._db.write(_end_absences)
            policy = await self._people.policies.current()
        news = (policy.version, self._people.changes.announced)
        # Slack's events can be lost, so the line-up is also checked whenever its answers have gone stale.
        if news != self._news or time.monotonic() > self._looked_at + FACT_SECONDS:
            waiting = await self._messages(policy)
            line_up = await self._line_up_under(policy) if waiting else None
            if line_up != self._line_up:
                await self._follow_in_turn(waiting)
            self._news, self._line_up, self._looked_at = news, line_up, time.monotonic()
        # A new card has the right approvers, but the admins must hear if all of those are away.
        if policy.absences and (raised := await self._messages(policy, after=self._newest_card)):
            await self._follow_in_turn(raised)
            self._newest_card = max(raised.values())

    async def follow(self, card: Card) -> bool:
        """Bring it, and the cards beside it, up to date before a click is judged. Returns whether any changed."""
        if card.state is not CardState.WAITING:
            return False
        could_change = card.required or (await self._people.policies.current()).approvers
        return bool(could_change) and await self._follow(card.notice)

    async def _messages(self, policy: Policy, after: str = "") -> dict[str, str]:
        """Each message whose waiting cards have approvers or could get some, with its newest card."""
        query = sa.select(Card.notice, sa.func.max(Card.id)).where(Card.state == CardState.WAITING, Card.id > after)
        query = (query if policy.approvers else query.where(_MAY_HAVE_APPROVERS)).group_by(Card.notice)
        return await self._db.read(lambda tx: dict(tx.connection.execute(query).all()))

    async def _line_up_under(self, policy: Policy) -> object:
        """All that says who decides any card. It is cheap to compare, however many cards wait."""
        await self._people.changes.catch_up()
        directory, audiences = self._people.directory, Audiences(self._people.directory)
        rules, away = [rule for rule in policy.rules if rule.approvers], absences.current(policy).values()
        named = {ADMINS, *absences.named_approvers(policy)}
        return (
            {name: agent.approvers for name, agent in policy.agents.items()},
            [(rule, await audiences.members(rule.who)) for rule in rules],
            {who: await deciders.members_of(directory, audiences, [Approvers((who,))]) for who in named},
            [await deciders.channel_of(directory, [each]) for each in policy.approvers],
            [(each, await absences.deputy_of(directory, audiences, policy, each)) for each in away],
        )

    async def _follow_in_turn(self, notices: Iterable[str]) -> None:
        lookups = self._people.directory.people
        for notice in notices:
            # Each asker takes a look-up, and Slack's allowance of those is for people who are waiting.
            while len(lookups.fetches) > 2 * BACKGROUND_LOOKUPS:  # noqa: ASYNC110
                await asyncio.sleep(1)
            await self._follow(notice)

    async def _follow(self, notice: str) -> bool:
        while True:
            seen = await self._db.read(partial(_Waiting.load, notice=notice))
            try:
                moves = await self._moves(seen) if seen.cards else None
            except Problem:
                # Its asker or agent is gone, or Slack won't say who is who. The gate still decides again.
                return False
            if moves is None:
                return False
            version, wanted = moves
            is_changed = [(move.card, move.holders) for move in wanted] != [
                (card, seen.holders_of(card)) for card in seen.cards
            ]
            if not is_changed and not any(move.awaits_only for move in wanted):
                return False
            is_stuck = any(move.awaits_only or NOBODY_LEFT in move.card.approvers for move in wanted)
            admins = await self._people.admins() if is_stuck else []
            with suppress(PolicyChanged):
                if await self._db.write(partial(self._commit, version, seen, wanted, admins)):
                    return is_changed

    async def _moves(self, seen: _Waiting) -> tuple[int, list[_Move]]:
        """Returns them with the version of the policy under which they hold."""
        first, ids = seen.cards[0], [card.call for card in seen.cards]
        run, calls = await self._db.read(lambda tx: (tx.one(Run, first.run), tx.all(Call, Call.id.in_(ids))))
        access, tools = await self._people.access(first.principal), {call.id: call.tool for call in calls}
        moves = [await self._move(access, run, tools[card.call], card, seen.holders_of(card)) for card in seen.cards]
        return access.policy.version, moves

    async def _move(self, access: Access, run: Run, tool_name: str, card: Card, holders: set[Who]) -> _Move:
        if (tool := self._toolbox.catalog(access.policy).get(tool_name)) is None:
            return _Move(card, holders)
        targets = tuple(Resource(each["kind"], each["value"]) for each in card.targets)
        facts = await with_targets(standing_facts(access, Situation.of(run), tool), access, targets)
        required = approvers.required(facts)
        is_agreed = card.agreed and await _agreement_holds(access, card, required)
        try:
            agreed_to = holders if is_agreed and access.person.has_authority else None
            route = await deciders.route(
                access, required, card.sources, widens=card.widens_audience, agreed_to=agreed_to
            )
        except deciders.NobodyCouldApprove:
            route = deciders.Route(required, f"{await deciders.in_words(access.directory, required)} ({NOBODY_LEFT})")
        moved = replace(
            card,
            required=json.loads(json.dumps([asdict(each) for each in route.required])),
            approvers=route.approvers,
            unsent=route.once_agreed,
            agreed=is_agreed or route.is_agreed,
        )
        if moved.needs_second_person:
            moved.controls = [each for each in card.controls if each != Control.ALWAYS_ALLOW]
        staying = {who for who in holders - {*route.now} if await self._keeps(who, moved)}
        return _Move(moved, staying | {*route.now}, route.awaits_only)

    async def _keeps(self, holder: Who, card: Card) -> bool:
        """Someone who would get no new copy, such as an approver who is away, keeps one that they may still decide."""
        kind, slack_id = principals.split(holder)
        try:
            return kind == "user" and await deciders.is_for(await self._people.access(slack_id), card)
        except NoAccess:
            return False

    def _commit(self, version: int, seen: _Waiting, moves: list[_Move], admins: list[str], tx: Transaction) -> bool:
        """Returns False if a click or another server has changed the cards since they were read."""
        require_policy(tx, version)
        if _Waiting.load(tx, seen.cards[0].notice) != seen:
            return False
        changed = [move.card for move, before in zip(moves, seen.cards, strict=True) if move.card != before]
        for card in changed:
            columns = ("required", "approvers", "unsent", "agreed", "controls")
            tx.update(Card, Card.id == card.id, **{name: getattr(card, name) for name in columns})
            why = f"It is now for {card.approvers or 'the person who asked'}."
            record(tx, "approval", tx.one(Run, card.run), tx.one(Call, card.call), outcome="rerouted", why=why)
        kept = self._retire_copies(tx, seen, {move.card.id: move.holders for move in moves})
        self._approvals.redraw(tx, changed)
        self._approvals.send_copies(tx, [(move.card, sorted(move.holders - kept[move.card.id])) for move in moves])
        self._tell_admins(tx, moves, changed, admins)
        return True

    def _retire_copies(self, tx: Transaction, seen: _Waiting, wanted: dict[str, set[Who]]) -> dict[str, set[Who]]:
        """A message never changes its cards, so one that loses any is closed whole. Returns who keeps each card."""
        closing = {copy.notice for copy in seen.copies if copy.recipient not in wanted[copy.card]}
        kept: defaultdict[str, set[Who]] = defaultdict(set)
        for copy in seen.copies:
            if copy.notice not in closing:
                kept[copy.card].add(copy.recipient)
        for notice in closing:
            ids = {copy.card for copy in seen.copies if copy.notice == notice}
            card, *more = (each for each in seen.cards if each.id in ids)
            what = blocks.revealed(clip(one_line(card.summary), 300)) + (f", and {len(more):,} more" if more else "")
            closed = [
                blocks.header("No longer decided here"),
                blocks.sentence(what),
                blocks.small_print(f"For {card.asker}. Its approvers have changed."),
            ]
            tx.delete(Copy, Copy.notice == notice)
            self._outbox.revise(tx, notice, closed)
        return kept

    def _tell_admins(self, tx: Transaction, moves: list[_Move], changed: list[Card], admins: list[str]) -> None:
        """They hear once for each absence. They are not shown the card, which may not be theirs to read."""
        absent = {person for move in moves for person in move.awaits_only}
        if absent and tx.update(Absence, Absence.person.in_(absent), ~Absence.admins_told, admins_told=True):
            stuck = next(move.card for move in moves if move.awaits_only)
            remedy = "To name a deputy: /behalf approvers away until DAY to @deputy for @approver"
        elif orphans := [card for card in changed if NOBODY_LEFT in card.approvers]:
            stuck, remedy = orphans[0], "To name other approvers: /behalf approvers set"
        else:
            return
        told = blocks.sentence(f"A request by {stuck.asker} waits for approval by {stuck.approvers}. {remedy}")
        for admin in set(admins) - absent:
            self._outbox.post(tx, Address(admin), [told])


async def _agreement_holds(asker: Access, card: Card, required: Sequence[Approvers]) -> bool:
    """The asker agreed to show the card to the approvers of that time, and to nobody who was named since.

    A newcomer who would get a DM is held back as unsent. Others find it in App Home, so the asker must agree anew.
    """
    newly_named = {who for rule in required for who in rule.who} - {who for it in card.required for who in it["who"]}
    members = await deciders.members_of(asker.directory, asker.audiences, required) if required else set()
    has_channel = any(rule.channel for rule in required)
    all_get_a_dm = len(members) <= deciders.DMS_AT_MOST and not (has_channel or absences.current(asker.policy))
    return all_get_a_dm or await asker.may_show(card.sources, frozenset(newly_named))


def _end_absences(tx: Transaction) -> None:
    for absence in tx.all(Absence, Absence.ends_at <= time.time()):
        policies.next_version(tx)
        tx.delete(Absence, Absence.person == absence.person)
        why = "Their last day away has ended."
        tx.insert(Record(event="policy", who=absence.person, what="approvers back", outcome="done", why=why))
