"""Claims a call that the gate has let through, makes its effect, and stores the outcome. Nothing else runs a tool."""

import asyncio
import logging
import time
from contextlib import AsyncExitStack
from functools import partial

from bot.connections.accounts import NotConnected
from bot.connections.links import Links
from bot.errors import OutcomeUnknown, Problem
from bot.gate.judge import Judgement
from bot.gate.ledger import Ledger
from bot.gate.moves import move_as_decided, move_on_record
from bot.jobs import outlasting_outages
from bot.telemetry import watched
from bot.tools.tool import Connected, Local, Remote, Result, TooSoon
from policy.facts import Surface
from storage.connections import Connection
from storage.database import Database, DatabaseUnavailable
from storage.records import record
from storage.runs import Call, CallState, Run, move_call
from storage.transaction import Transaction

log = logging.getLogger(__name__)

STOP_POLL_SECONDS = 0.5
NOT_REACHED = "Something went wrong while I was connecting, so nothing was done."


class Effects:
    def __init__(self, db: Database, ledger: Ledger, links: Links) -> None:
        self._db = db
        self._ledger = ledger
        self._links = links

    async def make(self, run: Run, call: Call, judged: Judgement, effect: Local | Remote | Connected) -> None:
        """Raises `PolicyChanged` before the claim. After `TooSoon` the call is still claimed: end it, or put it off."""
        if isinstance(effect, Local):
            await self._db.write(partial(self._apply, run, call, judged, effect))
        elif isinstance(effect, Connected):
            await self._connect(run, call, judged, effect)
        else:
            await self._perform(run, call, judged, effect)

    def await_account(self, run: Run, call: Call, lack: NotConnected, tx: Transaction) -> None:
        """The call waits for a sign-in if its person is there to give one, and otherwise fails."""
        is_live = run.surface in (Surface.DM, Surface.MENTION, Surface.VOICE) and not run.reported
        if not tx.first(Connection, Connection.id == lack.connection.id):
            removed = Result(f"The {lack.connection.name} connection has just been removed.")
            self._ledger.end(tx, run, call, CallState.FAILED, removed)
        elif lack.connection.personal and is_live and tx.one(Run, run.id).is_open:
            self._links.wait(tx, run, call, lack)
        else:
            self._ledger.end(tx, run, call, CallState.FAILED, Result(str(lack)))

    def _apply(self, run: Run, call: Call, judged: Judgement, effect: Local, tx: Transaction) -> None:
        if not move_as_decided(run, call, judged, CallState.RUNNING, tx):
            return
        try:
            with tx.connection.begin_nested():
                state, result = CallState.DONE, effect.apply(tx)
        except Problem as problem:
            state, result = CallState.FAILED, Result(str(problem))
        self._ledger.end(tx, run, call, state, result)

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
        if not move_on_record(run, call, judged, call.state, tx):
            return
        if isinstance(problem, NotConnected):
            self.await_account(run, call, problem, tx)
        else:
            self._ledger.end(tx, run, call, CallState.FAILED, Result(str(problem)))

    async def _perform(self, run: Run, call: Call, judged: Judgement, effect: Remote) -> None:
        if not await self._db.write(partial(move_as_decided, run, call, judged, CallState.RUNNING)):
            return
        try:
            with watched("call", call=call.id):
                result = await effect.perform()
        except TooSoon:
            raise
        except OutcomeUnknown as doubt:
            await self.broke_off(run, call, str(doubt))
        except NotConnected as lack:
            await self._db.write(partial(self.await_account, run, call, lack))
        except Problem as problem:
            await self.keep(run, call, CallState.FAILED, Result(str(problem)))
        except Exception:
            log.exception("Call %s broke off", call.id)
            await self.broke_off(run, call, "Something went wrong.")
        else:
            await self.keep(run, call, CallState.FAILED if result.failed else CallState.DONE, result)

    async def put_off(self, run: Run, call: Call, seconds: float) -> bool:
        """Give the claim back and wait, so that all is decided anew. False if the call has ended meanwhile."""

        def unclaim(tx: Transaction) -> bool:
            if not tx.one(Run, run.id).is_open:
                self._ledger.end(tx, run, call, CallState.WITHDRAWN, Result("The request ended before this could run."))
            elif move_call(tx, call, CallState.WAITING if call.approval else CallState.PROPOSED):
                record(tx, "outcome", run, call, outcome=call.state, why=f"It was told to wait {seconds:g} seconds.")
                return True
            return False

        is_open, until = await self._db.write(unclaim), time.monotonic() + seconds
        while is_open and (left := until - time.monotonic()) > 0:
            await asyncio.sleep(min(left, STOP_POLL_SECONDS))
            is_open = await self._db.read(lambda tx: tx.one(Call, call.id).is_open)
        return is_open

    async def keep(self, run: Run, call: Call, state: CallState, result: Result) -> None:
        """Only this process knows the outcome, so it holds on to it until the database is back."""

        def end_if_running(tx: Transaction) -> None:
            if (stored := tx.one(Call, call.id)).state is CallState.RUNNING:
                self._ledger.end(tx, run, stored, state, result)

        try:
            await self._end(run, call, state, result)
        except DatabaseUnavailable:
            await outlasting_outages(partial(self._db.write, end_if_running))
            # The job starts again from its rows, since `call` may not match them.
            raise

    async def broke_off(self, run: Run, call: Call, cause: str) -> None:
        if not call.is_change:
            return await self._end(run, call, CallState.FAILED, Result(cause))
        text = f"{cause} It is unknown whether {call.tool} went through. I won't retry it: check before asking again."
        return await self._end(run, call, CallState.UNKNOWN, Result(text))

    async def _end(self, run: Run, call: Call, state: CallState, result: Result) -> None:
        await self._db.write(lambda tx: self._ledger.end(tx, run, call, state, result))
