"""Decides a call, then refuses it, puts it on a card, or claims and runs it. Nothing else runs a tool."""

import hashlib
import json
import logging
from dataclasses import dataclass, replace
from functools import partial

from pydantic import TypeAdapter

from bot.access import sources
from bot.access.access import People
from bot.approvals.approvals import Approvals
from bot.errors import NoAccess, OutcomeUnknown, Problem
from bot.gate.facts import place_of, standing_facts, with_plan
from bot.gate.ledger import Ledger
from bot.slack.outbox import Outbox
from bot.tools.catalog import NOT_SET_UP, Catalog
from bot.tools.tool import Caller, Local, Plan, Remote, Result
from bot.wording import clip, did_you_mean
from policy.decision import Decision, Row, Verdict, decide
from policy.facts import Approval, Facts
from storage import policies
from storage.approvals import Card, CardState
from storage.database import Database
from storage.records import record
from storage.runs import Call, CallState, Run, move_call
from storage.transaction import Transaction

log = logging.getLogger(__name__)

_FACTS = TypeAdapter(Facts)
NOT_REPEATED = (CallState.DONE, CallState.UNKNOWN, CallState.DENIED, CallState.EXPIRED)


@dataclass(frozen=True)
class Judgement:
    decision: Decision
    facts: Facts
    policy_version: int
    plan: Plan | None = None
    fingerprint: str | None = None


class PolicyChanged(Exception):
    """Between a decision and its claim."""


class Gate:
    def __init__(self, db: Database, people: People, catalog: Catalog, approvals: Approvals, outbox: Outbox) -> None:
        self.ledger = Ledger(approvals)
        self._db = db
        self._people = people
        self._catalog = catalog
        self._approvals = approvals
        self._outbox = outbox

    async def settle(self, run: Run, calls: list[Call]) -> None:
        """Take each open call as far as it can go, in order. Safe to repeat after a crash at any point.

        While one call waits, later ones get their cards, but none runs ahead of it unless it is approved.
        """
        behind_a_card = False
        for call in calls:
            if call.state is CallState.RUNNING:
                cause = "I was restarted in the middle of this."
                await self._db.write(partial(self.ledger.unknown, run=run, call=call, cause=cause))
            elif call.state is CallState.PROPOSED:
                await self._pass(run, call, calls, None, cards_only=behind_a_card)
            elif call.state is CallState.WAITING:
                card = await self._db.read(partial(_card_of, call))
                if card.state is CardState.APPROVED:
                    await self._pass(run, call, calls, card, cards_only=False)
            behind_a_card = behind_a_card or call.is_open

    async def _pass(self, run: Run, call: Call, calls: list[Call], card: Card | None, *, cards_only: bool) -> None:
        while True:
            try:
                judged = await self._judge(run, call, card)
                if not cards_only or judged.decision.verdict is Verdict.ASK:
                    await self._act(run, call, calls, judged)
            except PolicyChanged:
                continue
            except Problem as problem:
                if not cards_only:
                    result = Result(str(problem))
                    await self._db.write(
                        partial(self.ledger.end, run=run, call=call, state=CallState.REFUSED, result=result)
                    )
            return

    async def _judge(self, run: Run, call: Call, card: Card | None) -> Judgement:
        """Raises `Problem` where there is nothing to decide: no such tool, person or input."""
        tool = self._catalog.get(call.tool)
        if tool is None:
            unknown = f"There is no tool {clip(call.tool, 60)}.{did_you_mean(call.tool, self._catalog)}"
            raise Problem(NOT_SET_UP.get(call.tool.partition("_")[0], unknown))
        access = await self._people.access(run.principal, fresh=card is not None)
        version = access.policy.version
        facts = standing_facts(access, run.agent, run.surface, tool)
        if (decision := decide(facts)).row is Row.NOT_GRANTED:
            return Judgement(decision, facts, version)

        context = sources.loaded(run.sources)
        caller = Caller(access, tool.facts, place_of(run), facts.can_ask, context, self._db, self._outbox, self._people)
        try:
            plan = await tool.plan(caller, call.input)
        except NoAccess as denial:
            facts = replace(facts, lacks_access=str(denial))
            return Judgement(decide(facts), facts, version)
        facts = await with_plan(facts, caller, plan)
        fingerprint = _fingerprint(call.tool, plan)
        if card and card.fingerprint == fingerprint:
            facts = replace(facts, approval=Approval(card.widens_audience))
        return Judgement(decide(facts), facts, version, plan, fingerprint)

    async def _act(self, run: Run, call: Call, calls: list[Call], judged: Judgement) -> None:
        decision, plan, fingerprint = judged.decision, judged.plan, judged.fingerprint
        if decision.verdict is Verdict.REFUSE or plan is None or fingerprint is None:
            await self._db.write(partial(self._refuse, run, call, judged))
            return
        twins = [other for other in calls if other.fingerprint == fingerprint and other is not call]
        if judged.facts.tool.is_change or decision.verdict is Verdict.ASK:
            if any(twin.is_open for twin in twins):
                return
            if earlier := next((twin for twin in twins if twin.state in NOT_REPEATED), None):
                await self._db.write(partial(self._repeat, run, call, earlier))
                return
        if decision.verdict is Verdict.ASK:
            await self._db.write(partial(self._ask, run, call, judged, plan, fingerprint))
        elif isinstance(plan.effect, Local):
            await self._db.write(partial(self._apply, run, call, judged, plan, plan.effect))
        elif await self._db.write(partial(self._claim, run, call, judged, plan)):
            await self._perform(run, call, plan.effect)

    def _decided(self, run: Run, call: Call, judged: Judgement, tx: Transaction) -> dict[str, object] | None:
        """Record the decision, and return what the call's row keeps of it. `None` if the call has moved on."""
        if policies.hold_version(tx) != judged.policy_version:
            raise PolicyChanged
        if tx.one(Call, call.id).state is not call.state:
            return None
        decision = judged.decision
        facts = _FACTS.dump_python(judged.facts, mode="json")
        record(tx, "decision", run, call, outcome=decision.verdict, why=decision.reason, facts=facts)
        return {"reason": decision.reason, "row": int(decision.row), "needs_dm": decision.needs_dm}

    def _refuse(self, run: Run, call: Call, judged: Judgement, tx: Transaction) -> None:
        if decided := self._decided(run, call, judged, tx):
            self.ledger.end(tx, run, call, CallState.REFUSED, Result(judged.decision.reason), **decided)

    def _ask(self, run: Run, call: Call, judged: Judgement, plan: Plan, fingerprint: str, tx: Transaction) -> None:
        if decided := self._decided(run, call, judged, tx):
            move_call(tx, call, CallState.WAITING, **decided)
            self._approvals.ask(tx, run, call, plan, judged.decision, fingerprint)

    def _claim(self, run: Run, call: Call, judged: Judgement, plan: Plan, tx: Transaction) -> bool:
        decided = self._decided(run, call, judged, tx)
        return decided is not None and move_call(
            tx, call, CallState.RUNNING, input=plan.input, fingerprint=judged.fingerprint, **decided
        )

    def _apply(self, run: Run, call: Call, judged: Judgement, plan: Plan, effect: Local, tx: Transaction) -> None:
        if not self._claim(run, call, judged, plan, tx):
            return
        try:
            with tx.connection.begin_nested():
                state, result = CallState.DONE, effect.apply(tx)
        except Problem as problem:
            state, result = CallState.FAILED, Result(str(problem))
        self.ledger.end(tx, run, call, state, result)

    async def _perform(self, run: Run, call: Call, effect: Remote) -> None:
        end = partial(self.ledger.end, run=run, call=call)
        try:
            end = partial(end, state=CallState.DONE, result=await effect.perform())
        except OutcomeUnknown as doubt:
            end = partial(self.ledger.unknown, run=run, call=call, cause=str(doubt))
        except Problem as problem:
            end = partial(end, state=CallState.FAILED, result=Result(str(problem)))
        except Exception:
            log.exception("Call %s broke off", call.id)
            end = partial(self.ledger.unknown, run=run, call=call, cause="Something went wrong on my side.")
        await self._db.write(end)

    def _repeat(self, run: Run, call: Call, earlier: Call, tx: Transaction) -> None:
        reason = "The same call was made earlier in this request, and is not repeated."
        record(tx, "decision", run, call, outcome="repeat", why=reason)
        self.ledger.end(tx, run, call, earlier.state, Result(earlier.result or ""), reason=reason)


def _card_of(call: Call, tx: Transaction) -> Card:
    return tx.one(Card, call.approval or "")


def _fingerprint(tool: str, plan: Plan) -> str:
    exact = json.dumps([tool, plan.input, sorted(map(str, plan.targets))], sort_keys=True)
    return hashlib.sha256(exact.encode()).hexdigest()
