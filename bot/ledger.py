"""Every change of a call's state, with its entry in the record. Each is a compare-and-set, so the first one wins."""

from dataclasses import replace

import sqlalchemy as sa
from pydantic import TypeAdapter

from bot import attachments
from bot.parts import as_text
from bot.telemetry import CALLS
from bot.tools.actions import step_named
from bot.tools.tool import Plan, Result
from policy.decision import Decision
from policy.facts import Facts
from storage.attachments import Attachment, Blob
from storage.base import Base, Json
from storage.content import Fleeting, Part, Text, Upload, sources_of
from storage.origins import FromStep
from storage.records import record
from storage.runs import Call, CallState, EndReason, Run
from storage.transaction import Transaction

FACTS = TypeAdapter(Facts)
STATES = {
    EndReason.RAN: CallState.DONE,
    EndReason.FAILED: CallState.FAILED,
    EndReason.IN_DOUBT: CallState.UNKNOWN,
    EndReason.BAD_INPUT: CallState.REFUSED,
    EndReason.REFUSED: CallState.REFUSED,
    EndReason.NEEDS_DM: CallState.REFUSED,
    EndReason.DENIED: CallState.DENIED,
    EndReason.EXPIRED: CallState.EXPIRED,
    EndReason.NO_ACCOUNT: CallState.EXPIRED,
    EndReason.REPLACED: CallState.WITHDRAWN,
    EndReason.CARD_REFUSED: CallState.WITHDRAWN,
    EndReason.HELD_BACK: CallState.WITHDRAWN,
    EndReason.RUN_ENDED: CallState.WITHDRAWN,
}
# The card's own entry in the record covers these endings. It leaves out the approver's note.
BY_CARD = (EndReason.DENIED, EndReason.EXPIRED, EndReason.REPLACED, EndReason.CARD_REFUSED)
UNPLANNED = "There was nothing to decide: no such tool here, or senseless input."
REPEATED = "The same call was made earlier in this request, and is not repeated."

_MOVE = Call.__table__.update().where(Call.id == sa.bindparam("call_id"), Call.state == sa.bindparam("was"))


def decided(
    tx: Transaction, run: Run, call: Call, state: CallState, decision: Decision, facts: Facts, plan: Plan | None
) -> bool:
    """Store a decision. With the state `RUNNING`, this is the claim that lets a change happen at most once."""
    tool = facts.tool
    planned = {"input": plan.input, "fingerprint": plan.fingerprint(tool.name)} if plan else {}
    of_tool = {"tool": tool.name, "connection": tool.connection, "is_change": tool.is_change}
    if not _move(tx, call, state, reason=decision.reason, row=int(decision.row), **planned, **of_tool):
        return False
    record(tx, "decision", run, call, **entry_for(decision, facts))
    return True


def entry_for(decision: Decision, facts: Facts) -> Json:
    """What the record keeps of a decision, which is enough to replay it."""
    verdict = {"outcome": decision.verdict, "why": decision.reason, "row": int(decision.row), "rule": decision.rule}
    return verdict | {"facts": FACTS.dump_python(facts, mode="json")}


def await_card(tx: Transaction, call: Call, card_id: str) -> None:
    _move(tx, call, CallState.WAITING, approval=card_id)


def note_edit(tx: Transaction, call: Call, fields: set[str]) -> None:
    """The asker has changed these fields, so whatever approved the old input approves the call no longer."""
    _move(tx, call, call.state, edited=sorted({*call.edited, *fields}), undoes=None, as_written=None)


def await_account(tx: Transaction, run: Run, call: Call, connection: str) -> bool:
    if moved := _move(tx, call, CallState.CONNECTING, connection=connection):
        record(tx, "outcome", run, call, outcome=call.state, why=f"It needs the person's {connection} account.")
    return moved


def reopen(tx: Transaction, call: Call) -> bool:
    """Put the call back, to be decided anew. It keeps its approval, if it has one."""
    return _move(tx, call, CallState.WAITING if call.approval else CallState.PROPOSED)


def take_up(tx: Transaction, run: Run, call: Call) -> bool:
    """Give a call that never started to the run that carries its own on. It is decided anew, with no approval."""
    return _move(tx, call, CallState.PROPOSED, run=run.id, end_reason=None, parts=(), approval=None, fingerprint=None)


def hand_on(tx: Transaction, run: Run, call: Call) -> bool:
    """Give an ended call, as it is, to the run that carries its own on."""
    return _move(tx, call, call.state, run=run.id)


def set_aside(tx: Transaction, call: Call) -> bool:
    """Note that the call's long input and result have left the model's context. False if they already had."""
    return bool(tx.update(Call, Call.id == call.id, ~Call.set_aside, set_aside=True))


def end(tx: Transaction, run: Run, call: Call, reason: EndReason, result: Result) -> bool:
    """Store the result, and add its sources to the run's. False if the call has been moved meanwhile."""
    return _end(tx, run, call, STATES[reason], reason, result)


def end_as_repeat(tx: Transaction, run: Run, call: Call, earlier: Call) -> bool:
    if not _move(tx, call, call.state, reason=REPEATED):
        return False
    record(tx, "decision", run, call, outcome="repeat", why=REPEATED)
    is_fleeting = earlier.is_fleeting
    again = Result(
        as_text(earlier.parts) if is_fleeting else earlier.result, sources_of(earlier.parts), is_fleeting=is_fleeting
    )
    return _end(tx, run, call, earlier.state, EndReason.REPEAT, again)


def _end(tx: Transaction, run: Run, call: Call, state: CallState, reason: EndReason, result: Result) -> bool:
    parts, rows = _for_storage(run, call, result)
    outcome = {"parts": parts, "warning": result.warning, "withheld": result.withheld}
    if not _move(tx, call, state, end_reason=reason, before=result.before, undo=result.undo, **outcome):
        return False
    for row in rows:
        tx.insert(row)
    tx.after_commit(CALLS.labels(state).inc)
    if read := sources_of(parts):
        if isinstance(run.origin, FromStep) and not run.is_command:
            read = frozenset(replace(each, by_agent_step=True) for each in read)
        run.sources = tx.one(Run, run.id).sources | read
        tx.update(Run, Run.id == run.id, sources=run.sources)
    if reason not in BY_CARD:
        # The record holds no result, and no complaint about bad input, which could quote it.
        is_content = state is CallState.DONE or result.failed or reason is EndReason.REPEAT
        why = UNPLANNED if reason is EndReason.BAD_INPUT else "" if is_content else result.text
        record(tx, "outcome", run, call, outcome=state, why=why)
    return True


def _for_storage(run: Run, call: Call, result: Result) -> tuple[tuple[Part, ...], list[Base]]:
    """The result as parts, and the rows to which they refer."""
    pictures, stored = attachments.pictures_of(run, result.pictures, result.sources)
    rows: list[Base] = [*stored]
    text: tuple[Part, ...] = ((Fleeting if result.is_fleeting else Text)(result.text, result.sources),)
    if len(result.text) > attachments.RESULT_CHARACTERS and not (result.is_shown_whole or result.is_fleeting):
        name, label = f"{call.file_stem}.txt", f"the result of {step_named(call.tool, call.connection)}"
        rows.append(whole := Attachment(run=run.id, name=name, label=label, text=result.text, sources=result.sources))
        text = attachments.beginning_of_result(whole, for_model=not run.is_command)
    uploads = []
    for file in result.files:
        blob = None if file.data is None else Blob(run=run.id, media_type="", data=file.data)
        about: Json = {"name": file.name, "label": f"“{file.name}”", "shape": file.shape, "text": file.text}
        made = Attachment(run=run.id, sources=result.sources, blob=blob.id if blob else None, **about)
        rows += [blob, made] if blob else [made]
        uploads += [Upload(made.id, made.name, made.sources)] if file.goes_with_answer else []
    return (*text, *pictures, *uploads, *result.more), rows


def _move(tx: Transaction, call: Call, state: CallState, **values: object) -> bool:
    values["state"] = state
    if not tx.connection.execute(_MOVE, {"call_id": call.id, "was": call.state} | values).rowcount:
        return False
    for name, value in values.items():
        setattr(call, name, value)
    return True
