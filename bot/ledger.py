"""Moves a call through its states, with its record, its card and its run's sources in the same commit."""

from dataclasses import replace

from bot.access import sources
from bot.approvals.approvals import Approvals
from bot.telemetry import CALLS
from bot.tools.tool import Result
from storage.records import record
from storage.runs import NOT_STARTED, Call, CallState, Run, move_call
from storage.transaction import Transaction

UNPLANNED = "There was nothing to decide: no such tool here, senseless input, or no answer from Slack."


class Ledger:
    def __init__(self, approvals: Approvals) -> None:
        self._approvals = approvals

    def end(self, tx: Transaction, run: Run, call: Call, state: CallState, result: Result) -> None:
        outcome = {"result": result.text, "warning": result.warning, "withheld": result.withheld}
        if not move_call(tx, call, state, before=result.before, undo=result.undo, **outcome):
            return
        tx.after_commit(CALLS.labels(state).inc)
        if result.sources:
            read = result.sources
            if run.firing and not run.typed:
                read = frozenset(replace(each, by_agent_step=True) for each in read)
            run.sources = sources.stored(sources.loaded(tx.one(Run, run.id).sources) | read)
            tx.update(Run, Run.id == run.id, sources=run.sources)
        # A complaint about input can quote it, and the record is kept for good.
        why = UNPLANNED if state is CallState.REFUSED and call.row is None else result.text
        record(tx, "outcome", run, call, outcome=state, why="" if state is CallState.DONE or result.failed else why)
        self._approvals.show_outcome(tx, run, call)

    def answer(self, tx: Transaction, run: Run, call: Call, text: str) -> None:
        """Settle a tool that has no effect and reads nothing."""
        self.end(tx, run, call, CallState.DONE, Result(text))

    def hand_over(self, tx: Transaction, run: Run, call: Call) -> None:
        """Settle the tool that has no effect, and only asks for a place that can ask."""
        if run.surface.can_ask:
            self.answer(tx, run, call, "You are in their DM now. Carry on.")
        elif move_call(tx, call, call.state, needs_dm=True):
            self.end(tx, run, call, CallState.REFUSED, Result("Not here. They will be shown Continue in DM."))

    def withdraw_open(self, tx: Transaction, run: Run, why: str) -> None:
        """A change that is already running cannot be taken back, and is left to finish."""
        is_reading = (Call.state == CallState.RUNNING) & ~Call.is_change
        for call in tx.all(Call, Call.run == run.id, Call.state.in_(NOT_STARTED) | is_reading):
            self.end(tx, run, call, CallState.WITHDRAWN, Result(why))
