"""What a card shows. It is drawn from its rows, so it can be drawn again after any restart."""

import json
import re
import time

from bot.slack import blocks
from bot.slack.blocks import Block
from bot.wording import clip, counted
from storage.approvals import Card, CardState
from storage.base import Json
from storage.runs import Call, CallState

APPROVE = "approve"
DENY = "deny"
READ_INPUT = "read_input"

INPUT_CHARACTERS = 6000
FIELDS_BEGUN = 8
RESULT_CHARACTERS = 1500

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


def draw(card: Card, call: Call) -> list[Block]:
    if card.state is CardState.WAITING:
        return [blocks.header("Run this action?"), *_body(card), *_controls(card)]
    if card.state is CardState.WITHDRAWN and call.approval != card.id:
        return [
            blocks.header(ENDINGS[CallState.WITHDRAWN]),
            *_body(card),
            blocks.sentence("A newer card asks again."),
        ]
    outcome = " ".join(filter(None, [call.result, call.warning]))
    says_it_all = call.state in (CallState.DENIED, CallState.EXPIRED)
    ending = [blocks.sentence(clip(outcome, RESULT_CHARACTERS))] if outcome and not says_it_all else []
    return [blocks.header(ENDINGS[call.state]), *_body(card), *ending]


def fits(fields: Json) -> bool:
    return len(blocks.batches(input_blocks(fields), INPUT_CHARACTERS, count=20)) <= 1


def input_blocks(fields: Json) -> list[Block]:
    """A value of several lines stands apart, where it cannot pose as another field."""
    values = {_field_name(name): blocks.revealed(value) for name, value in fields.items()}
    short = {name: value for name, value in values.items() if "\n" not in value and len(value) <= 200}
    shown = blocks.preformatted("\n".join(f"{name}: {value}" for name, value in short.items()))
    for name, value in values.items():
        if name not in short:
            label = [blocks.small_print(f"{name}:")] if len(name) < 200 else blocks.paragraph(f"{name}:")
            shown += [*label, *blocks.preformatted(value)]
    return shown


def _field_name(name: str) -> str:
    """Some apps take fields of any name, and then the model chooses it."""
    return name if re.fullmatch(r"[\w.-]+", name, re.ASCII) else json.dumps(name)


def _body(card: Card) -> list[Block]:
    shown = input_blocks(card.fields)
    if not fits(card.fields):
        first = list(card.fields.items())[:FIELDS_BEGUN]
        beginnings = {clip(name, 100): clip(blocks.revealed(value), 600) for name, value in first}
        shown = [*input_blocks(beginnings), blocks.small_print("The input is long, and only its start is shown here.")]
    return [
        blocks.sentence(clip(card.summary, 1000)),
        blocks.small_print(f"For {card.asker}. {card.reason}"),
        *shown,
    ]


def _controls(card: Card) -> list[Block]:
    buttons = [
        blocks.button("Approve", APPROVE, card.id, "primary"),
        blocks.button("Deny", DENY, card.id, "danger"),
    ]
    hint = ""
    if not fits(card.fields):
        buttons.append(blocks.button("Details", READ_INPUT, card.id))
        hint = "Details shows all of it, and you can approve once you have opened it. "
    return [*blocks.actions(*buttons), blocks.small_print(f"{hint}{expiry(card)}")]


def expiry(card: Card) -> str:
    minutes = max(round((card.expires_at - time.time()) / 60), 1)
    return f"Expires in {counted(minutes, 'minute') if minutes < 120 else counted(round(minutes / 60), 'hour')}."
