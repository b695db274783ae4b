"""What a card shows. It is drawn from its rows, so it can be drawn again after any restart."""

import time
from dataclasses import replace

from bot.approvals import drawing
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.tools.tool import MASK
from bot.wording import clip, counted, listed, one_line, quotation, some
from policy.facts import Mark
from policy.sources import Source
from storage.approvals import Card, CardState, Control
from storage.base import Json
from storage.faces import Face, Line
from storage.runs import Call, CallState

READ_INPUT = "read_input"
DETAILS = "details"
EDIT = "edit_draft"

INPUT_CHARACTERS = 6000
CHANGES_CHARACTERS = 2000
EXACT_CHARACTERS = 300
FIELDS_BEGUN = 8
RESULT_CHARACTERS = 1500

ASKED_AGAIN = "A newer card asks again."
PARTLY_SENT = "Approved — only partly sent"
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
    body = _body(card, is_copy)
    if card.state is CardState.WAITING:
        content = [blocks.header(question([card], is_copy=is_copy)), *body, *_controls(card, is_copy)]
    elif card.state is CardState.WITHDRAWN and call.approval != card.id:
        content = [blocks.header(ENDINGS[CallState.WITHDRAWN]), *body, blocks.sentence(ASKED_AGAIN)]
    elif card.state is CardState.UNKNOWN:
        content = [blocks.header("Ended — outcome unknown"), *body, blocks.sentence(call.result)]
    else:
        says_it_all = is_copy or card.state in (CardState.DENIED, CardState.EXPIRED)
        outcome = "" if says_it_all else clip(outcome_of(call), RESULT_CHARACTERS)
        ending = map(blocks.sentence, filter(None, [*how_it_ended(card, is_copy=is_copy), outcome]))
        content = [blocks.header(PARTLY_SENT if is_partly_sent(call) else ENDINGS[call.state]), *body, *ending]
    exact = f" {card.face.exact}" if card.face and len(card.face.exact) <= EXACT_CHARACTERS else ""
    return [*content, blocks.small_print(f"Tool: {call.tool}{exact}")]


def question(shown: list[Card], *, is_copy: bool) -> str:
    """The heading of cards that wait. It asks only what its reader can answer."""
    if is_copy or not all(card.needs_second_person for card in shown):
        return "Run this action?" if len(shown) == 1 else f"Run these {len(shown)} actions?"
    if any(must_be_sent(card) for card in shown):
        return f"Send {'this' if len(shown) == 1 else 'these'} for approval?"
    return "Someone else must approve " + ("this" if len(shown) == 1 else f"these {len(shown)} actions")


def is_partly_sent(call: Call) -> bool:
    """The mail server took the email for some of its recipients, and turned down the others."""
    return call.state is CallState.DONE and call.connection == "email" and bool(call.warning)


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
    """Whether a card shows all of this input, so that one press can approve it."""
    return _has_room(drawing.as_typed(fields))


def face_for(card: Card, *, is_copy: bool) -> Face | None:
    """Once the asker agrees, a copy can reach approvers who could not read the app's earlier results."""
    return card.face.input_only if card.face and is_copy and card.agreed else card.face


def sentence(card: Card, *, is_copy: bool) -> str:
    """The call on one line of a list, where its text must not pose as the next entry."""
    face = face_for(card, is_copy=is_copy)
    if face and len(face.names) == 1:
        what, [named] = card.summary.rpartition(f" in {face.app}, with ")[0], face.names
        which = "it" if what.endswith(quotation(named.id)) else quotation(named.id)
        return blocks.revealed(f"{what} ({face.app} calls {which} {quotation(named.name)})")
    return blocks.revealed(one_line(clip(card.summary, 1000)))


def contents(card: Card, *, is_copy: bool, changes_limit: int | None = None) -> list[Block]:
    """All that the call would do, however long."""
    face = face_for(card, is_copy=is_copy)
    shown = drawing.in_full(face) if face else drawing.as_typed(card.fields)
    return [*shown, *changes(card, is_copy=is_copy, limit=changes_limit)]


def changes(card: Card, *, is_copy: bool, limit: int | None = None) -> list[Block]:
    if (face := face_for(card, is_copy=is_copy)) and face.against_reading:
        title = f"Compared with what I read from {face.app} earlier, which may have changed since:"
        return drawing.difference(title, face.against_reading, limit)
    return drawing.difference("Before and after:", card.changes, limit)


def exact_input(card: Card) -> list[Block]:
    if card.face is None:
        return []
    title = blocks.paragraph(blocks.styled(f"Exact input of {card.face.tool}:", "italic"))
    return drawing.joined([*title, *blocks.preformatted(blocks.revealed(card.face.exact))])


def _has_room(content: list[Block], characters: int = INPUT_CHARACTERS) -> bool:
    return len(blocks.batches(content, characters, count=20)) <= 1


def _input(card: Card, is_copy: bool) -> list[Block]:
    face = face_for(card, is_copy=is_copy)
    if fits(card.fields):
        # Labels and names take room. Where there is too little, every value is still shown, in the plainer form.
        worded = drawing.in_full(face) if face else []
        return worded if face and _has_room(worded, INPUT_CHARACTERS + 200) else drawing.as_typed(card.fields)
    if face:
        begun = (_beginning(line) for line in face.lines[:FIELDS_BEGUN])
        shown = drawing.in_full(replace(face, lines=tuple(begun)))
    else:
        first = list(card.fields.items())[:FIELDS_BEGUN]
        shown = drawing.as_typed({clip(name, 100): clip(blocks.revealed(value), 600) for name, value in first})
    return [*shown, blocks.small_print("The input is long, and only its start is shown here.")]


def _beginning(line: Line) -> Line:
    def start(text: str) -> str:
        return clip(blocks.revealed(text[:600]), 500 if line.before is None else 150)

    before = line.before and start(line.before)
    return Line(clip(line.label, 100), start(line.value), line.form, before, line.names[:1])


def _body(card: Card, is_copy: bool) -> list[Block]:
    return [
        blocks.sentence(clip(one_line(card.summary), 1000)),
        *_input(card, is_copy),
        *changes(card, is_copy=is_copy, limit=CHANGES_CHARACTERS),
        blocks.small_print(f"For {card.asker}. {card.reason}"),
    ]


def _has_more(card: Card) -> bool:
    """Whether Details shows anything that the card does not."""
    differences = [card.changes, card.face.against_reading if card.face else ""]
    is_cut = any(len(blocks.revealed(each)) > CHANGES_CHARACTERS for each in differences)
    return is_cut or not fits(card.fields) or (card.face is not None and len(card.face.exact) > EXACT_CHARACTERS)


def must_be_sent(card: Card) -> bool:
    """Whether some approvers get it only once the asker agrees."""
    return bool(card.required) and (bool(card.unsent) or (card.widens_audience and not card.agreed))


def has_secret(card: Card) -> bool:
    return any(MASK in value for value in card.fields.values())


def is_editable(card: Card, *, is_copy: bool) -> bool:
    return not is_copy and any(MASK not in value for value in card.fields.values())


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


def who_decides(waiting: list[Card], *, is_copy: bool) -> str:
    def deciders(card: Card) -> str:
        asker = [] if card.needs_second_person else [card.asker if is_copy else "you"]
        return " or ".join(filter(None, [*asker, card.approvers]))

    first, *others = dict.fromkeys(map(deciders, waiting))
    if others:
        return f"Waiting for approval: {listed(f'some by {each}' for each in (first, *others))}."
    return f"Waiting for approval by {first}."


def next_step(waiting: list[Card]) -> str:
    """What an asker can do about their own cards."""
    if not all(card.needs_second_person for card in waiting):
        return "Press Approve on the card, which /behalf approvals also shows."
    if any(map(must_be_sent, waiting)):
        return f"Someone else must approve this. Press {LABELS[Control.SEND]} on the card."
    return f"Someone else must approve this. {who_decides(waiting, is_copy=False)}"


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
    if is_editable(card, is_copy=is_copy):
        buttons.append(blocks.button("Edit", EDIT, card.id))
    if has_more := _has_more(card):
        buttons.append(blocks.button("Details", READ_INPUT, card.id))
    if has_secret(card) and not is_copy:
        buttons.append(blocks.button("Show secrets" if has_more else "Details", DETAILS, card.run))
    told = [who_decides([card], is_copy=is_copy), *hints(card, controls, is_long=is_long, has_secret=has_secret(card))]
    return [*blocks.actions(*buttons), blocks.small_print(" ".join(told))]


def too_late(state: CardState) -> str:
    ending = "ended by a restore" if state is CardState.UNKNOWN else state
    return f"This was already {ending}, so your click changed nothing."


def expiry(card: Card) -> str:
    minutes = max(round((card.expires_at - time.time()) / 60), 1)
    return f"Expires in {counted(minutes, 'minute') if minutes < 120 else counted(round(minutes / 60), 'hour')}."
