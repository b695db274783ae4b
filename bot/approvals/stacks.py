"""The cards of one turn, drawn as one message. A stack never gains a card, so a click covers only what it showed."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from bot.approvals import cards
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.wording import clip, one_line
from storage.approvals import Card, CardState, Control, cards_in
from storage.base import Json
from storage.runs import Call, CallState
from storage.transaction import Transaction

LARGEST = 100
"""A turn with more cards than this gets several stacks."""
# The rest of a message is kept for its heading, its controls, and each card's outcome.
CHARACTERS, BLOCKS = 8500, 40
RESULT_CHARACTERS = 120
DESTROYS = "⚠️ Deletes or overwrites"

APPROVE, CHOOSE, DENY, DENY_WITH_NOTE, SEND, READ = (
    f"{name}_stack" for name in ("approve", "choose", "deny", "note", "send", "read")
)
MARKS = {
    CallState.DONE: "✓ Done",
    CallState.FAILED: "✗ Failed",
    CallState.UNKNOWN: "⚠️ Outcome unknown",
    CallState.REFUSED: "✗ Not run",
    CallState.DENIED: "✗ Denied",
    CallState.EXPIRED: "✗ Expired",
    CallState.WITHDRAWN: "✗ Withdrawn",
    CallState.CONNECTING: "Waiting for a sign-in",
}

Entry = Callable[[Card, list[blocks.Span]], list[Block]]
"""Draws one card of a stack, under the heading that it is given."""


@dataclass(frozen=True)
class Stack:
    notice: str
    cards: list[Card]
    is_copy: bool
    """It was sent to an approver, or to the approvals channel."""

    @classmethod
    def load(cls, tx: Transaction, notice: str) -> "Stack":
        shown = cards_in(tx, notice)
        return cls(notice, shown, is_copy=bool(shown) and shown[0].notice != notice)

    @property
    def waiting(self) -> list[Card]:
        return [card for card in self.cards if card.state is CardState.WAITING]

    def approvable_by(self, person: str) -> list[Card]:
        return [card for card in self.cards if person != card.principal or not card.needs_second_person]

    @property
    def is_whole(self) -> bool:
        """Whether its message shows all of every input."""
        return self._layout() is not None

    def whole(self) -> list[Block]:
        """Everything, however long, for a modal."""
        return [*self._reasons(), *self._entries(_in_full, {})]

    def draw(self, calls: dict[str, Call]) -> list[Block]:
        """`calls` holds each card's call, by the call's id."""
        if len(self.cards) == 1:
            return cards.draw(self.cards[0], calls[self.cards[0].call], is_copy=self.is_copy)
        layout = self._layout()
        reasons = self._reasons() if layout else self._reasons()[:1]
        content = [blocks.header(self._heading(calls)), *reasons, *self._entries(layout or self._in_brief, calls)]
        return [*content, *(self._controls(is_whole=layout is not None) if self.waiting else self._ending())]

    def _layout(self) -> Entry | None:
        """The fullest form that fits. It must not depend on what has been decided, or a click could change it."""
        for entry in (_in_full, self._in_a_line):
            content = [*self._reasons(), *self._entries(entry, {})]
            if len(blocks.batches(content, CHARACTERS, BLOCKS)) == 1:
                return entry
        return None

    def _heading(self, calls: dict[str, Call]) -> str:
        if self.waiting:
            return f"Run these {len(self.cards)} actions?"
        states = [_state(card, calls[card.call]) for card in self.cards]
        if len(set(states)) == 1 or CallState.WAITING in states or CallState.RUNNING in states:
            return cards.ENDINGS[states[0] if len(set(states)) == 1 else CallState.RUNNING]
        return f"{states.count(CallState.DONE)} of {len(states)} done"

    def _reasons(self) -> list[Block]:
        """Each sentence is said once, however many cards have it."""
        sentences = dict.fromkeys(each for card in self.cards for each in re.split(r"(?<=\.) ", card.reason))
        text = " ".join([f"For {self.cards[0].asker}.", *sentences])
        return [blocks.small_print(text[at : at + 1500]) for at in range(0, len(text), 1500)]

    def _entries(self, entry: Entry, calls: dict[str, Call]) -> list[Block]:
        content = self._common_block() if entry == self._in_a_line else []
        for number, card in enumerate(self.cards, 1):
            heading: list[blocks.Span] = [blocks.bold(f"{number}. {_sentence(card)}")]
            heading += [f"  {DESTROYS}"] * card.destroys
            if call := calls.get(card.call):
                heading += [f"  {status}"] if (status := self._status(card, call, entry is _in_full)) else []
            content += entry(card, heading)
        return _joined(content)

    def _status(self, card: Card, call: Call, with_result: bool) -> str:
        if card.state is CardState.WAITING:
            is_anothers = card.needs_second_person and not self.is_copy
            return "(needs an approver)" if is_anothers and not self._all(lambda it: it.needs_second_person) else ""
        mark = MARKS.get(_state(card, call), "Approved")
        shows_result = with_result and not self.is_copy and card.state is CardState.APPROVED
        outcome = one_line(cards.outcome_of(call)) if shows_result and call.approval == card.id else ""
        return f"{mark}: {clip(outcome, RESULT_CHARACTERS)}" if outcome else mark

    @property
    def _common(self) -> Json:
        first, *rest = (card.fields for card in self.cards)
        return {name: value for name, value in first.items() if all(each.get(name) == value for each in rest)}

    def _common_block(self) -> list[Block]:
        return blocks.paragraph(f"All have {_inline(self._common)}") if self._common else []

    def _in_a_line(self, card: Card, heading: list[blocks.Span]) -> list[Block]:
        common = self._common
        own = _inline({name: value for name, value in card.fields.items() if name not in common})
        return [
            *blocks.paragraph(*heading, f"\n{own}" * bool(own)),
            *blocks.preformatted(blocks.revealed(card.changes)),
        ]

    def _in_brief(self, card: Card, heading: list[blocks.Span]) -> list[Block]:
        title, *marks = heading
        room = max((CHARACTERS - 1500) // len(self.cards) - len(DESTROYS), 40)
        return blocks.paragraph(clip(blocks.text_of(title), min(room, 300)), *marks)

    def _all(self, holds: Callable[[Card], bool]) -> bool:
        return all(map(holds, self.waiting))

    def _controls(self, *, is_whole: bool) -> list[Block]:
        first = self.waiting[0]
        approvable = [card for card in self.waiting if self.is_copy or not card.needs_second_person]
        to_send = not self.is_copy and any(map(cards.must_be_sent, self.waiting))
        offered = [
            ("Approve all", APPROVE, "primary", bool(approvable)),
            ("Leave some out", CHOOSE, None, len(approvable) > 1),
            (cards.LABELS[Control.SEND], SEND, None, to_send),
            ("Deny", DENY, "danger", True),
            (cards.LABELS[Control.DENY_WITH_NOTE], DENY_WITH_NOTE, None, True),
        ]
        buttons = [blocks.button(label, action, self.notice, style) for label, action, style, is_so in offered if is_so]
        # These act on one card, and through it on every other of its scope.
        is_one_scope = is_whole and self._all(lambda card: card.scope == first.scope)
        lasting = [
            control
            for control in (Control.ALLOW_FOR_TASK, Control.ALWAYS_ALLOW)
            if is_one_scope and self._all(lambda card: control in cards.offered(card, is_copy=self.is_copy))  # noqa: B023
        ]
        buttons += (cards.button(first, control) for control in lasting)
        fresh = next((card for card in self.waiting if Control.START_FRESH in card.controls and not self.is_copy), None)
        buttons += [cards.button(fresh, Control.START_FRESH)] if fresh else []
        buttons += [] if is_whole else [blocks.button("Details", READ, self.notice)]
        secretive = next((card for card in self.waiting if cards.has_secret(card)), None)
        if secretive and not self.is_copy:
            buttons.append(blocks.button("Details" if is_whole else "Show secrets", cards.DETAILS, secretive.run))

        shown = [*lasting, *[Control.SEND] * to_send, *[Control.START_FRESH] * bool(fresh)]
        hints = [
            *dict.fromkeys(each for card in self.waiting for each in cards.who_decides(card, is_copy=self.is_copy)),
            *cards.hints(first, shown, is_long=not is_whole, has_secret=secretive is not None),
        ]
        return [*blocks.actions(*buttons), blocks.small_print(" ".join(hints))]

    def _ending(self) -> list[Block]:
        lines = dict.fromkeys(line for card in self.cards for line in cards.how_it_ended(card, is_copy=self.is_copy))
        return [blocks.sentence(" ".join(lines))] if lines else []


def _state(card: Card, call: Call) -> CallState:
    """A call that has moved on to a newer card counts as withdrawn from this one."""
    if card.state is CardState.UNKNOWN:
        return CallState.UNKNOWN
    return call.state if call.approval == card.id else CallState.WITHDRAWN


def _sentence(card: Card) -> str:
    """A summary can hold the model's text, which must not pose as the next entry."""
    return blocks.revealed(one_line(clip(card.summary, 1000)))


def _in_full(card: Card, heading: list[blocks.Span]) -> list[Block]:
    return [*blocks.paragraph(*heading), *cards.contents(card)]


def _inline(fields: Json) -> str:
    """Each value is quoted, so that none can pose as another field or entry."""
    pairs = (f"{cards.field_name(name)}: {json.dumps(value, ensure_ascii=False)}" for name, value in fields.items())
    return blocks.revealed(", ".join(pairs))


def _joined(content: Iterable[Block]) -> list[Block]:
    """Runs of rich text share blocks, since a message may have only a few dozen."""
    joined: list[Block] = []
    room = 0
    for block in content:
        size = len(blocks.text_of(block)) + 1
        if block["type"] == "rich_text" and size <= room:
            joined[-1] = blocks.rich_text(*joined[-1]["elements"], *block["elements"])
        else:
            joined.append(block)
            room = blocks.BLOCK_CHARACTERS if block["type"] == "rich_text" else 0
        room -= size
    return joined
