"""Refuses a call, puts it on a card, or claims and runs it, as the judge finds. Nothing else runs a tool."""

import asyncio
import logging
import time
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial

from pydantic import TypeAdapter

from bot.approvals.approvals import Approvals, Question
from bot.approvals.deciders import NobodyCouldApprove
from bot.connections.accounts import NotConnected, account_of
from bot.connections.links import Links, link_of
from bot.errors import OutcomeUnknown, Problem
from bot.gate.judge import Judge, Judgement
from bot.gate.ledger import Ledger
from bot.gate.questions import question_for
from bot.jobs import outlasting_outages
from bot.models.meter import LimitReached, check_time
from bot.telemetry import watched
from bot.tools.tool import Connected, Local, Remote, Result, TooSoon
from policy.decision import Verdict
from policy.facts import Facts, Surface
from storage import policies
from storage.approvals import Card, CardState
from storage.connections import Connection
from storage.database import Database, DatabaseUnavailable
from storage.records import record
from storage.runs import Call, CallState, Run, move_call
from storage.transaction import Transaction

log = logging.getLogger(__name__)

_FACTS = TypeAdapter(Facts)
NOT_REPEATED = (CallState.DONE, CallState.UNKNOWN, CallState.DENIED, CallState.EXPIRED)
PATIENCE_SECONDS = 60
"""For which a call may be put off, in all, because the other side says that it came too soon."""
STOP_POLL_SECONDS = 0.5
NOT_REACHED = "Something went wrong while I was connecting, so nothing was done."


class PolicyChanged(Exception):
    """Between a decision and its claim."""


class Gate:
    def __init__(self, db: Database, judge: Judge, approvals: Approvals, links: Links) -> None:
        self.ledger = Ledger(approvals)
        self._db = db
        self._judge = judge
        self._approvals = approvals
        self._links = links

    async def settle(self, run: Run, calls: list[Call]) -> None:
        """Take each open call as far as it can go, in order. Safe to repeat after a crash at any point.

        While one call waits, later ones get their cards, but none runs ahead of it unless it is approved.
        """
        behind_a_card = False
        for call in calls:
            if call.state is CallState.RUNNING:
                await self._broke_off(run, call, "I was restarted in the middle of this.")
            elif call.state is CallState.PROPOSED:
                await self._pass(run, call, calls, None, cards_only=behind_a_card)
            elif call.state is CallState.CONNECTING:
                await self._db.write(partial(self._give_up_unless_invited, run, call, calls))
            elif call.state is CallState.WAITING:
                card = await self._db.read(partial(_card_of, call))
                if card.state is CardState.APPROVED:
                    await self._pass(run, call, calls, card, cards_only=False)
            behind_a_card = behind_a_card or call.is_open
        if sum(call.state is CallState.WAITING for call in calls) > 1:
            await self._db.write(lambda tx: self._approvals.offer_approve_all(tx, run.id))

    async def _pass(self, run: Run, call: Call, calls: list[Call], approved: Card | None, *, cards_only: bool) -> None:
        patience: float = PATIENCE_SECONDS
        while True:
            try:
                judged = await _with_channel_names(await self._judge.judge(run, call, approved))
                check_time(judged.access.policy, run)
                if not cards_only or judged.decision.verdict is Verdict.ASK:
                    await self._act(run, call, calls, judged)
            except PolicyChanged:
                continue
            except TooSoon as delay:
                patience -= delay.seconds
                if patience < 0:
                    await self._keep(run, call, CallState.FAILED, Result(str(delay)))
                elif await self._put_off(run, call, delay.seconds):
                    continue
            except LimitReached:
                raise
            except Problem as problem:
                if not cards_only:
                    await self._end(run, call, CallState.REFUSED, Result(str(problem)))
            return

    async def _act(self, run: Run, call: Call, calls: list[Call], judged: Judgement) -> None:
        verdict, plan = judged.decision.verdict, judged.plan
        if verdict is Verdict.REFUSE or plan is None:
            await self._db.write(partial(self._refuse, run, call, judged))
            return
        if judged.facts.tool.is_change or verdict is Verdict.ASK:
            fingerprint = plan.fingerprint(judged.facts.tool.name)
            twins = [other for other in calls if other.fingerprint == fingerprint and other is not call]
            if any(twin.is_open for twin in twins):
                return
            if earlier := next((twin for twin in twins if twin.state in NOT_REPEATED), None):
                await self._db.write(partial(self._repeat, run, call, earlier))
                return
        # Before any card, so that nobody approves what could not run.
        connection = judged.access.policy.connections[judged.facts.tool.connection]
        if connection.personal and await self._db.write(partial(self._lacks_account, run, call, connection)):
            return
        if verdict is Verdict.ASK:
            try:
                await self._db.write(partial(self._ask, run, call, judged, await question_for(run, judged, plan)))
            except NobodyCouldApprove as cause:
                refusal = replace(judged.decision, verdict=Verdict.REFUSE, reason=str(cause))
                await self._db.write(partial(self._refuse, run, call, replace(judged, decision=refusal)))
        elif isinstance(plan.effect, Local):
            await self._db.write(partial(self._apply, run, call, judged, plan.effect))
        elif isinstance(plan.effect, Connected):
            await self._connect(run, call, judged, plan.effect)
        else:
            await self._perform(run, call, judged, plan.effect)

    def _refuse(self, run: Run, call: Call, judged: Judgement, tx: Transaction) -> None:
        if _move(run, call, judged, call.state, tx):
            self.ledger.end(tx, run, call, CallState.REFUSED, Result(judged.decision.reason))

    def _lacks_account(self, run: Run, call: Call, connection: Connection, tx: Transaction) -> bool:
        if account_of(tx, connection, run.principal):
            return False
        self._await_account(run, call, NotConnected(connection), tx)
        return True

    def _await_account(self, run: Run, call: Call, lack: NotConnected, tx: Transaction) -> None:
        is_live = run.surface in (Surface.DM, Surface.MENTION, Surface.VOICE) and not run.reported
        if not tx.first(Connection, Connection.id == lack.connection.id):
            removed = Result(f"The {lack.connection.name} connection has just been removed.")
            self.ledger.end(tx, run, call, CallState.FAILED, removed)
        elif lack.connection.personal and is_live and tx.one(Run, run.id).is_open:
            self._links.wait(tx, run, call, lack)
        else:
            self.ledger.end(tx, run, call, CallState.FAILED, Result(str(lack)))

    def _give_up_unless_invited(self, run: Run, call: Call, calls: list[Call], tx: Transaction) -> None:
        if link_of(tx, call):
            return
        self.ledger.end(
            tx, run, call, CallState.EXPIRED, Result(f"Not run, since no {call.connection} account was connected.")
        )
        for behind in calls:
            if call.state is CallState.EXPIRED and behind.state is CallState.PROPOSED:
                self.ledger.end(
                    tx, run, behind, CallState.WITHDRAWN, Result("Not run, since it waited behind a sign-in.")
                )

    def _ask(self, run: Run, call: Call, judged: Judgement, question: Question, tx: Transaction) -> None:
        if _move(run, call, judged, CallState.WAITING, tx):
            self._approvals.ask(tx, run, call, question)

    def _apply(self, run: Run, call: Call, judged: Judgement, effect: Local, tx: Transaction) -> None:
        if not _move(run, call, judged, CallState.RUNNING, tx):
            return
        try:
            with tx.connection.begin_nested():
                state, result = CallState.DONE, effect.apply(tx)
        except Problem as problem:
            state, result = CallState.FAILED, Result(str(problem))
        self.ledger.end(tx, run, call, state, result)

    async def _connect(self, run: Run, call: Call, judged: Judgement, effect: Connected) -> None:
        """The call is not claimed meanwhile, so a crash loses nothing, and a stop or a new policy still holds."""
        async with AsyncExitStack() as connection:
            try:
                remote = await connection.enter_async_context(effect.connect())
            except DatabaseUnavailable:
                raise
            except Problem as problem:
                await self._db.write(partial(self._fail_unclaimed, run, call, judged, problem))
            except Exception:
                log.exception("Call %s could not connect", call.id)
                await self._db.write(partial(self._fail_unclaimed, run, call, judged, Problem(NOT_REACHED)))
            else:
                await self._perform(run, call, judged, remote)

    def _fail_unclaimed(self, run: Run, call: Call, judged: Judgement, problem: Problem, tx: Transaction) -> None:
        if not _move_on_record(run, call, judged, call.state, tx):
            return
        if isinstance(problem, NotConnected):
            self._await_account(run, call, problem, tx)
        else:
            self.ledger.end(tx, run, call, CallState.FAILED, Result(str(problem)))

    async def _perform(self, run: Run, call: Call, judged: Judgement, effect: Remote) -> None:
        if not await self._db.write(partial(_move, run, call, judged, CallState.RUNNING)):
            return
        try:
            with watched("call", call=call.id):
                result = await effect.perform()
        except TooSoon:
            raise
        except OutcomeUnknown as doubt:
            await self._broke_off(run, call, str(doubt))
        except NotConnected as lack:
            await self._db.write(partial(self._await_account, run, call, lack))
        except Problem as problem:
            await self._keep(run, call, CallState.FAILED, Result(str(problem)))
        except Exception:
            log.exception("Call %s broke off", call.id)
            await self._broke_off(run, call, "Something went wrong.")
        else:
            await self._keep(run, call, CallState.FAILED if result.failed else CallState.DONE, result)

    async def _put_off(self, run: Run, call: Call, seconds: float) -> bool:
        """Give the claim back and wait, so that all is decided anew. False if the call has ended meanwhile."""

        def unclaim(tx: Transaction) -> bool:
            if not tx.one(Run, run.id).is_open:
                self.ledger.end(tx, run, call, CallState.WITHDRAWN, Result("The request ended before this could run."))
            elif move_call(tx, call, CallState.WAITING if call.approval else CallState.PROPOSED):
                record(tx, "outcome", run, call, outcome=call.state, why=f"It was told to wait {seconds:g} seconds.")
                return True
            return False

        is_open, until = await self._db.write(unclaim), time.monotonic() + seconds
        while is_open and (left := until - time.monotonic()) > 0:
            await asyncio.sleep(min(left, STOP_POLL_SECONDS))
            is_open = await self._db.read(lambda tx: tx.one(Call, call.id).is_open)
        return is_open

    async def _keep(self, run: Run, call: Call, state: CallState, result: Result) -> None:
        """Only this process knows the outcome, so it holds on to it until the database is back."""

        def end_if_running(tx: Transaction) -> None:
            if (stored := tx.one(Call, call.id)).state is CallState.RUNNING:
                self.ledger.end(tx, run, stored, state, result)

        try:
            await self._end(run, call, state, result)
        except DatabaseUnavailable:
            await outlasting_outages(partial(self._db.write, end_if_running))
            # The job starts again from its rows, since `call` may not match them.
            raise

    async def _broke_off(self, run: Run, call: Call, cause: str) -> None:
        if not call.is_change:
            return await self._end(run, call, CallState.FAILED, Result(cause))
        text = f"{cause} It is unknown whether {call.tool} went through. I won't retry it: check before asking again."
        return await self._end(run, call, CallState.UNKNOWN, Result(text))

    def _repeat(self, run: Run, call: Call, earlier: Call, tx: Transaction) -> None:
        reason = "The same call was made earlier in this request, and is not repeated."
        if move_call(tx, call, call.state, reason=reason):
            record(tx, "decision", run, call, outcome="repeat", why=reason)
            self.ledger.end(tx, run, call, earlier.state, Result(earlier.result or ""))

    async def _end(self, run: Run, call: Call, state: CallState, result: Result) -> None:
        await self._db.write(lambda tx: self.ledger.end(tx, run, call, state, result))


async def _with_channel_names(judged: Judgement) -> Judgement:
    """The policy knows a rule's channel only by its id."""
    reason = judged.decision.reason
    for channel in (each for each in judged.facts.targets if each.kind == "channel" and str(each) in reason):
        reason = reason.replace(str(channel), f"channel:{await judged.access.directory.label_of(channel.value)}")
    return replace(judged, decision=replace(judged.decision, reason=reason))


def _move(run: Run, call: Call, judged: Judgement, state: CallState, tx: Transaction) -> bool:
    """Move the call as decided, if the policy is still the same. False if it was stopped or settled meanwhile."""
    if policies.version(tx) != judged.access.policy.version:
        raise PolicyChanged
    return _move_on_record(run, call, judged, state, tx)


def _move_on_record(run: Run, call: Call, judged: Judgement, state: CallState, tx: Transaction) -> bool:
    decision, plan, tool = judged.decision, judged.plan, judged.facts.tool
    planned = {"input": plan.input, "fingerprint": plan.fingerprint(tool.name)} if plan else {}
    sorted_as = {"tool": tool.name, "connection": tool.connection, "is_change": tool.is_change}
    decided = {"reason": decision.reason, "row": int(decision.row), "needs_dm": decision.needs_dm}
    if not move_call(tx, call, state, **planned, **sorted_as, **decided):
        return False
    facts = _FACTS.dump_python(judged.facts, mode="json")
    record(tx, "decision", run, call, outcome=decision.verdict, why=decision.reason, facts=facts, rule=decision.rule)
    return True


def _card_of(call: Call, tx: Transaction) -> Card:
    return tx.one(Card, call.approval or "")
