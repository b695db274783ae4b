"""A model may claim anything, so what was not done, or is in doubt, is stated from the stored calls."""

from bot.attachments import left_unread
from bot.tools.catalog import HANDOVER
from bot.wording import clip
from storage.content import Excerpt, Picture
from storage.runs import Call, CallState, EndReason, Run, RunStatus

NOTES_SHOWN = 10
NOTE_CHARACTERS = 800
NO_PICTURES = "The model wouldn't take pictures, so I went on without them. Paste their text if it matters."


def receipt_for(run: Run, calls: list[Call], *, cut_short: bool) -> list[str]:
    """The lines under an answer. If the run was cut short, they also state what was done, since no model has."""
    urgent, notes = warnings(run, calls), []
    for call in calls:
        corrected = call.end_reason is EndReason.BAD_INPUT and _was_put_right(call, calls)
        if call.state is CallState.UNKNOWN:
            urgent.append(f"⚠️ {call.result}")
        elif call.state in (CallState.REFUSED, CallState.FAILED) and call.tool != HANDOVER and not corrected:
            notes.append(f"Not done: {call.tool}. {clip(call.result, NOTE_CHARACTERS)}")
        elif cut_short and call.changed:
            urgent.append(f"Done before that: {clip(call.result, NOTE_CHARACTERS)}")
    lines = list(dict.fromkeys(urgent + notes))
    return lines if len(lines) <= NOTES_SHOWN else [*lines[:NOTES_SHOWN], "Details has the rest."]


def warnings(run: Run, calls: list[Call]) -> list[str]:
    """What the answer may lack, because a result or a file was not read whole."""
    parts = [part for call in calls for part in call.parts]
    excerpts = [*run.excerpts, *(part for part in parts if isinstance(part, Excerpt))]
    lines = [*(call.warning for call in calls if call.warning), *left_unread(excerpts)]
    if run.pictures_refused:
        lines.append(NO_PICTURES)
    if run.is_command and any(isinstance(part, Picture) for part in parts):
        lines.append("Pictures are shown only to a model, so this answer leaves them out.")
    return [f"⚠️ {line}" for line in lines]


def trouble_in(run: Run, calls: list[Call]) -> str | None:
    """Why an automation's step has not done its work, whatever its model says. `None` if it has."""
    if run.status is not RunStatus.DONE:
        return run.answer or "It did not finish."
    for call in calls:
        if call.state is CallState.DONE:
            continue
        if run.is_command or not (call.state is CallState.DENIED or _was_put_right(call, calls)):
            return f"{call.tool}: {clip(call.result, NOTE_CHARACTERS)}"
    return None


def _was_put_right(call: Call, calls: list[Call]) -> bool:
    """Whether a later turn used the same tool with success. That says nothing about an unknown outcome."""
    later = (each for each in calls if each.tool == call.tool and each.turn > call.turn)
    return call.state is not CallState.UNKNOWN and any(each.state is CallState.DONE for each in later)
