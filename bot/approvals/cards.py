"""What a card shows. It is drawn from its rows, so it can be drawn again after any restart."""

import json
import re
import time

from bot.slack import blocks
from bot.slack.blocks import Block
from bot.tools.tool import MASK
from bot.wording import clip, counted, some
from policy.facts import Mark
from policy.sources import Source
from storage.approvals import Card, CardState, Control
from storage.base import Json
from storage.runs import Call, CallState

READ_INPUT = "read_input"
DETAILS = "details"

INPUT_CHARACTERS = 6000
CHANGES_CHARACTERS = 2000
FIELDS_BEGUN = 8
RESULT_CHARACTERS = 1500

AS_READ_BY_OTHERS = Source("pasted", "", "someone else's approval card", Mark.OUTSIDE)

LABELS = {
    Control.APPROVE: "Approve",
    Control.SEND: "Send to approvers",
    Control.DENY: "Deny",
    Control.DENY_WITH_NOTE: "Deny with note",
    Control.ALLOW_FOR_TASK: "Allow for this task",
    Control.ALWAYS_ALLOW: "Always allow",
    Control.START_FRESH: "Start fresh",
}
STYLES = {Control.APPROVE: "primary", Control.DENY: "danger"}
ENDINGS = {
    CallState.WAITING: "Approved — running",
    CallState.RUNNING: "Approved — running",
    CallState.CONNECTING: "Approved — waiting for a sign-in",
    CallState.DONE: "Approved — done",
    CallState.FAILED: "Approved — but it failed",
    CallState.UNKNOWN: "Approved — outcome unknown",
    CallState.REFUSED: "Approved — but not run",
    CallState.DENIED: "Denied — not run",
    CallState.EXPIRED: "Not run — expired without a decision",
    CallState.WITHDRAWN: "Withdrawn — not run",
}


def draw(card: Card, call: Call, *, is_copy: bool = False) -> list[Block]:
    """An approver's copy never shows the result, which is only for the asker."""
    if card.state is CardState.WAITING:
        return [blocks.header("Run this action?"), *_body(card), *_controls(card, is_copy)]
    if card.state is CardState.WITHDRAWN and call.approval != card.id:
        return [blocks.header(ENDINGS[CallState.WITHDRAWN]), *_body(card), blocks.sentence("A newer card asks again.")]
    if card.state is CardState.UNKNOWN:
        return [blocks.header("Ended — outcome unknown"), *_body(card), blocks.sentence(call.result)]
    says_it_all = is_copy or card.state in (CardState.DENIED, CardState.EXPIRED)
    ending = [*how_it_ended(card, is_copy=is_copy), "" if says_it_all else clip(outcome_of(call), RESULT_CHARACTERS)]
    return [blocks.header(ENDINGS[call.state]), *_body(card), *(blocks.sentence(line) for line in ending if line)]


def outcome_of(call: Call) -> str:
    return " ".join(filter(None, [call.result, call.warning]))


def how_it_ended(card: Card, *, is_copy: bool) -> list[str]:
    lines = [
        f"{card.state.capitalize()} by {card.decider}." if card.decider else "",
        f"Decided by {card.asker}." if is_copy and card.decided_by == card.principal else "",
        f"Note: {card.note}" if card.note else "",
        "Allowed for the rest of this task." if card.lasts else "",
    ]
    return list(filter(None, lines))


def fits(fields: Json) -> bool:
    return len(blocks.batches(input_blocks(fields), INPUT_CHARACTERS, count=20)) <= 1


def input_blocks(fields: Json) -> list[Block]:
    """A long value, or one of several lines, gets a block of its own, where it cannot pose as another field."""
    values = {field_name(name): blocks.revealed(value) for name, value in fields.items()}
    short = {name: value for name, value in values.items() if "\n" not in value and len(value) <= 200}
    shown = blocks.preformatted("\n".join(f"{name}: {value}" for name, value in short.items()))
    for name, value in values.items():
        if name not in short:
            label = [blocks.small_print(f"{name}:")] if len(name) < 200 else blocks.paragraph(f"{name}:")
            shown += [*label, *blocks.preformatted(value)]
    return shown


def field_name(name: str) -> str:
    """Some apps take fields of any name. The model then chooses the name, so an unusual one is quoted."""
    return name if re.fullmatch(r"[\w.-]+", name, re.ASCII) else json.dumps(name)


def contents(card: Card) -> list[Block]:
    """All that the call would do, however long."""
    return _with_changes(card, input_blocks(card.fields))


def _with_changes(card: Card, shown: list[Block]) -> list[Block]:
    changes = blocks.preformatted(clip(blocks.revealed(card.changes), CHANGES_CHARACTERS))
    return [
        *([blocks.small_print("Before and after:"), *changes, blocks.small_print("Input:")] if changes else []),
        *shown,
    ]


def _body(card: Card) -> list[Block]:
    shown = contents(card)
    if not fits(card.fields):
        first = list(card.fields.items())[:FIELDS_BEGUN]
        beginnings = {clip(name, 100): clip(blocks.revealed(value), 600) for name, value in first}
        note = blocks.small_print("The input is long, and only its start is shown here.")
        shown = _with_changes(card, [*input_blocks(beginnings), note])
    return [blocks.sentence(clip(card.summary, 1000)), blocks.small_print(f"For {card.asker}. {card.reason}"), *shown]


def must_be_sent(card: Card) -> bool:
    """Whether some approvers get it only once the asker agrees."""
    return bool(card.required) and not card.agreed and (bool(card.unsent) or card.widens_audience)


def has_secret(card: Card) -> bool:
    return any(MASK in value for value in card.fields.values())


def offered(card: Card, *, is_copy: bool) -> list[Control]:
    may_approve = is_copy or not card.needs_second_person
    applies = {
        Control.APPROVE: may_approve,
        Control.SEND: must_be_sent(card) and not is_copy,
        Control.DENY: True,
        Control.DENY_WITH_NOTE: True,
        Control.ALLOW_FOR_TASK: may_approve and Control.ALLOW_FOR_TASK in card.controls,
        Control.ALWAYS_ALLOW: not is_copy and Control.ALWAYS_ALLOW in card.controls,
        Control.START_FRESH: not is_copy and Control.START_FRESH in card.controls,
    }
    return [control for control in applies if applies[control]]


def button(card: Card, control: Control) -> Json:
    return blocks.button(LABELS[control], control, card.id, STYLES.get(control))


def who_decides(card: Card, *, is_copy: bool) -> list[str]:
    if card.needs_second_person:
        return [f"Waiting for approval by {card.approvers}."]
    return ["Waiting for approval.", *[f"{card.approvers} can decide too."] * (bool(card.required) and not is_copy)]


def hints(card: Card, controls: list[Control], *, is_long: bool, has_secret: bool) -> list[str]:
    """What the less usual controls do."""
    labels = [clip(each.get("label") or f"{each['kind']}:{each['value']}", 150) for each in card.targets]
    scope = f"this tool on {some(labels, at_most=3) if labels else 'any input that names no file or address'}"
    lasting = f"Allow for this task covers {scope} until the request ends or reads something new."
    applies = {
        "It holds what some approvers can't read, so it goes to them only if you send it.": Control.SEND in controls,
        "Details shows all of it, and you can approve once you have opened it.": is_long,
        "Secrets are masked, and only the person who asked can see them.": has_secret,
        lasting: Control.ALLOW_FOR_TASK in controls,
        f"Always allow covers {scope}.": Control.ALWAYS_ALLOW in controls,
        "Start fresh asks again without the earlier conversation.": Control.START_FRESH in controls,
        expiry(card): True,
    }
    return [hint for hint in applies if applies[hint]]


def _controls(card: Card, is_copy: bool) -> list[Block]:
    controls, is_long = offered(card, is_copy=is_copy), not fits(card.fields)
    buttons = [button(card, control) for control in controls]
    if is_long:
        buttons.append(blocks.button("Details", READ_INPUT, card.id))
    if has_secret(card) and not is_copy:
        buttons.append(blocks.button("Show secrets" if is_long else "Details", DETAILS, card.run))
    told = [*who_decides(card, is_copy=is_copy), *hints(card, controls, is_long=is_long, has_secret=has_secret(card))]
    return [*blocks.actions(*buttons), blocks.small_print(" ".join(told))]


def too_late(state: CardState) -> str:
    ending = "ended by a restore" if state is CardState.UNKNOWN else state
    return f"This was already {ending}, so your click changed nothing."


def expiry(card: Card) -> str:
    minutes = max(round((card.expires_at - time.time()) / 60), 1)
    return f"Expires in {counted(minutes, 'minute') if minutes < 120 else counted(round(minutes / 60), 'hour')}."
