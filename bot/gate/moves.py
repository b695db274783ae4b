"""Stores a decision: the call's new state and the record of why, in one commit."""

from pydantic import TypeAdapter

from bot.gate.judge import Judgement
from policy.facts import Facts
from storage import policies
from storage.records import record
from storage.runs import Call, CallState, Run, move_call
from storage.transaction import Transaction

_FACTS = TypeAdapter(Facts)


class PolicyChanged(Exception):
    """Between a decision and its claim."""


def move_as_decided(run: Run, call: Call, judged: Judgement, state: CallState, tx: Transaction) -> bool:
    """Move the call as decided, if the policy is still the same. False if it was stopped or settled meanwhile."""
    if policies.version(tx) != judged.access.policy.version:
        raise PolicyChanged
    return move_on_record(run, call, judged, state, tx)


def move_on_record(run: Run, call: Call, judged: Judgement, state: CallState, tx: Transaction) -> bool:
    """Whatever the policy has become, so never for a claim."""
    decision, plan, tool = judged.decision, judged.plan, judged.facts.tool
    planned = {"input": plan.input, "fingerprint": plan.fingerprint(tool.name)} if plan else {}
    sorted_as = {"tool": tool.name, "connection": tool.connection, "is_change": tool.is_change}
    decided = {"reason": decision.reason, "row": int(decision.row), "needs_dm": decision.needs_dm}
    if not move_call(tx, call, state, **planned, **sorted_as, **decided):
        return False
    facts = _FACTS.dump_python(judged.facts, mode="json")
    record(tx, "decision", run, call, outcome=decision.verdict, why=decision.reason, facts=facts, rule=decision.rule)
    return True
