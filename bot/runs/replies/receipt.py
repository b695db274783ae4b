"""A model may claim anything, so what was not done, or is in doubt, is stated from the stored calls."""

from bot.tools.catalog import HANDOVER
from bot.wording import clip
from storage.runs import Call, CallState, EndReason, Run, RunStatus

NOTES_SHOWN = 10
NOTE_CHARACTERS = 800


def receipt_for(calls: list[Call], *, cut_short: bool) -> list[str]:
    """The lines under an answer. If the run was cut short, they also state what was done, since no model has."""
    last_done = {call.tool: call.turn for call in calls if call.state is CallState.DONE}
    urgent = warnings(calls)
    notes = []
    for call in calls:
        # Bad input is not worth a line if a later turn used the same tool with success.
        corrected = call.end_reason is EndReason.BAD_INPUT and call.turn < last_done.get(call.tool, "")
        if call.state is CallState.UNKNOWN:
            urgent.append(f"⚠️ {call.result}")
        elif call.state in (CallState.REFUSED, CallState.FAILED) and call.tool != HANDOVER and not corrected:
            notes.append(f"Not done: {call.tool}. {clip(call.result, NOTE_CHARACTERS)}")
        elif cut_short and call.changed:
            urgent.append(f"Done before that: {clip(call.result, NOTE_CHARACTERS)}")
    lines = list(dict.fromkeys(urgent + notes))
    return lines if len(lines) <= NOTES_SHOWN else [*lines[:NOTES_SHOWN], "Details has the rest."]


def warnings(calls: list[Call]) -> list[str]:
    return [f"⚠️ {call.warning}" for call in calls if call.warning]


def trouble_in(run: Run, calls: list[Call]) -> str | None:
    """Why an automation's step has not done its work, whatever its model says. `None` if it has."""
    if run.status is not RunStatus.DONE:
        return run.answer or "It did not finish."
    last_done = {call.tool: call.turn for call in calls if call.state is CallState.DONE}
    for call in calls:
        was_put_right = call.state is not CallState.UNKNOWN and call.turn < last_done.get(call.tool, "")
        is_fine = call.state is CallState.DONE or (
            not run.is_command and (call.state is CallState.DENIED or was_put_right)
        )
        if not is_fine:
            return f"{call.tool}: {clip(call.result, NOTE_CHARACTERS)}"
    return None
