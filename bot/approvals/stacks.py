"""The cards of one turn, drawn as one message. A stack never gains a card, so a click covers only what it showed."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from bot.approvals import cards, drawing, telling
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.wording import clip, one_line, some
from storage.approvals import Card, CardState, Control, cards_in
from storage.faces import Line
from storage.runs import Call, CallState
from storage.transaction import Transaction

LARGEST = 100
"""A turn with more cards than this gets several stacks."""
# The rest of a message is kept for its heading, its controls, and each card's outcome.
CHARACTERS, BLOCKS = 8500, 40
RESULT_CHARACTERS, ENDING_CHARACTERS = 120, 1000
FEW = 10
"""Only this many calls have room for their results. More that are alike read better as a list."""
DESTROYS, SHARES = "⚠️ Deletes or overwrites", "⚠️ Changes access"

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


class Layout(Enum):
    FULL = auto()
    LINES = auto()
    """Each call's values stand on one line, and what the calls share is said once."""
    INPUT = auto()
    """The same, without comparisons with what an app said earlier, which must not cost a second press."""
    BRIEF = auto()
    """Only each call's sentence, so the rest must be opened before anything is approved."""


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
        return self._layout is not Layout.BRIEF

    def whole(self) -> list[Block]:
        """Everything, however long, for a modal."""
        exact = [block for card in self.cards for block in cards.exact_input(card)]
        return [*self._entries(Layout.FULL, {}), *self._reasons(), *exact]

    def draw(self, calls: dict[str, Call]) -> list[Block]:
        """`calls` holds each card's call, by the call's id."""
        return [*self._draw_cards(calls), *([] if self.is_copy else telling.draw(self.cards, calls))]

    def _draw_cards(self, calls: dict[str, Call]) -> list[Block]:
        if len(self.cards) == 1:
            return cards.draw(self.cards[0], calls[self.cards[0].call], is_copy=self.is_copy)
        is_whole = self.is_whole
        tools = dict.fromkeys(calls[card.call].tool for card in self.cards)
        return [
            blocks.header(self._heading(calls)),
            *self._entries(self._layout, calls),
            *self._reasons()[: None if is_whole else 1],
            *(self._controls(is_whole=is_whole) if self.waiting else self._ending(calls)),
            blocks.small_print(f"{'Tool' if len(tools) == 1 else 'Tools'}: {some(tools, at_most=10)}"),
        ]

    @cached_property
    def _layout(self) -> Layout:
        """The fullest form that fits. It must not depend on what has been decided, or a click could change it."""
        fullest = replace(self, is_copy=False)
        values = (line.value for card in self.cards for line in self._lines(card))
        is_list = len(self.cards) > FEW and self._action and not any("\n" in value for value in values)
        preferred = (Layout.LINES, Layout.FULL) if is_list else (Layout.FULL, Layout.LINES)
        for layout in (*preferred, Layout.INPUT):
            content = [*self._reasons(), *fullest._entries(layout, {})]
            if len(blocks.batches(content, CHARACTERS, BLOCKS)) == 1:
                return layout
        return Layout.BRIEF

    def _heading(self, calls: dict[str, Call]) -> str:
        if self.waiting:
            is_theirs = self.is_copy or not self._all(lambda card: card.needs_second_person)
            return cards.question(self.cards if is_theirs else self.waiting, is_copy=self.is_copy)
        states = [_state(card, calls[card.call]) for card in self.cards]
        if CallState.WAITING in states or CallState.RUNNING in states:
            return cards.ENDINGS[CallState.RUNNING]
        partly = sum(cards.is_partly_sent(calls[card.call]) for card in self.cards)
        if len(set(states)) == 1 and not partly:
            return cards.ENDINGS[states[0]]
        return f"{states.count(CallState.DONE) - partly} of {len(states)} done" + f", {partly} partly" * bool(partly)

    def _reasons(self) -> list[Block]:
        """Each sentence is said once. Those that hold for only some calls have a line that numbers them."""
        holds_for: dict[str, list[str]] = {}
        for number, card in enumerate(self.cards, 1):
            for sentence in dict.fromkeys(re.split(r"(?<=\.) ", card.reason)):
                holds_for.setdefault(sentence, []).append(str(number))
        lines = {"": [f"For {self.cards[0].asker}."]}
        for sentence, numbers in holds_for.items():
            label = "" if len(numbers) == len(self.cards) else f"No. {some(numbers, at_most=FEW)}: "
            lines.setdefault(label, []).append(sentence)
        text = "\n".join(label + " ".join(sentences) for label, sentences in lines.items())
        return [blocks.small_print(text[at : at + 1500]) for at in range(0, len(text), 1500)]

    def _entries(self, layout: Layout, calls: dict[str, Call]) -> list[Block]:
        content = self._shared() if layout in (Layout.LINES, Layout.INPUT) else []
        if layout is Layout.INPUT:
            content += blocks.paragraph(blocks.styled("Details compares these with what I read earlier.", "italic"))
        for number, card in enumerate(self.cards, 1):
            status = self._status(card, calls[card.call], layout is Layout.FULL) if calls else ""
            marks = [f"  {_warning(card)}" * card.destroys, f"  {status}" * bool(status)]
            if layout is Layout.FULL:
                title = blocks.bold(f"{number}. {blocks.revealed(one_line(clip(card.summary, 1000)))}")
                content += [blocks.DIVIDER] * (number > 1 and len(self.cards) <= FEW)
                content += [*blocks.paragraph(title, *marks), *cards.contents(card, is_copy=self.is_copy)]
            elif layout is not Layout.BRIEF:
                content += self._in_a_line(number, card, marks)
                # A difference with what is stored now needs no title, and sixty titles would not fit.
                content += blocks.preformatted(blocks.revealed(card.changes))
                if layout is Layout.LINES and not card.changes:
                    content += cards.changes(card, is_copy=self.is_copy)
            else:
                room = min(max((CHARACTERS - 1500) // len(self.cards) - len(DESTROYS), 40), 300)
                content += blocks.paragraph(
                    clip(f"{number}. {cards.sentence(card, is_copy=self.is_copy)}", room), *marks
                )
        return drawing.joined(content)

    def _status(self, card: Card, call: Call, with_result: bool) -> str:
        if card.state is CardState.WAITING:
            is_anothers = card.needs_second_person and not self.is_copy
            return "(needs an approver)" if is_anothers and not self._all(lambda it: it.needs_second_person) else ""
        mark = "⚠️ Partly sent" if cards.is_partly_sent(call) else MARKS.get(_state(card, call), "Approved")
        has_room = with_result and len(self.cards) <= FEW
        shows_result = has_room and not self.is_copy and card.state is CardState.APPROVED
        outcome = one_line(cards.outcome_of(call)) if shows_result and call.approval == card.id else ""
        return f"{mark}: {clip(outcome, RESULT_CHARACTERS)}" if outcome else mark

    def _lines(self, card: Card) -> tuple[Line, ...]:
        face = cards.face_for(card, is_copy=self.is_copy)
        return face.lines if face else tuple(Line(drawing.field_name(name), it) for name, it in card.fields.items())

    @cached_property
    def _common(self) -> list[Line]:
        first, *rest = map(self._lines, self.cards)
        everywhere = set(first).intersection(*rest)
        # Two apps can give one id the same name, and the card must say which did.
        return [line for line in first if line in everywhere and (self._action or not line.names)]

    @cached_property
    def _action(self) -> str:
        """The sentence of an app's tool, if all the calls are of that tool."""
        kinds = {(card.face.tool, card.face.action) if card.face else ("", "") for card in self.cards}
        return kinds.pop()[1] if len(kinds) == 1 else ""

    def _shared(self) -> list[Block]:
        warning = f"  {DESTROYS}" * any(card.destroys for card in self.cards)
        action = blocks.paragraph(blocks.bold(f"Each of these: {self._action}"), warning) if self._action else []
        common = drawing.in_a_line(self._common, _app(self.cards[0]))
        return [*action, *(blocks.paragraph("All have ", *common) if common else [])]

    def _in_a_line(self, number: int, card: Card, marks: list[str]) -> list[Block]:
        own = drawing.in_a_line((line for line in self._lines(card) if line not in self._common), _app(card))
        if self._action:
            spans = [blocks.bold(f"{number}. "), "⚠️ " * card.destroys, *own, marks[-1]]
        else:
            what = card.face.action.rpartition(", with ")[0] if card.face else ""
            title = blocks.revealed(what or one_line(clip(card.summary, 1000)))
            spans = [blocks.bold(f"{number}. {title}"), *marks, "\n" * bool(own), *own]
        return blocks.paragraph(*spans)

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
            ("Edit", cards.EDIT, None, any(cards.is_editable(card, is_copy=self.is_copy) for card in self.waiting)),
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
        buttons.append(blocks.button("Details", READ, self.notice))
        secretive = next((card for card in self.waiting if cards.has_secret(card)), None)
        if secretive and not self.is_copy:
            buttons.append(blocks.button("Show secrets", cards.DETAILS, secretive.run))

        shown = [*lasting, *[Control.SEND] * to_send, *[Control.START_FRESH] * bool(fresh)]
        hints = [
            cards.who_decides(self.waiting, is_copy=self.is_copy),
            *cards.hints(first, shown, is_long=not is_whole, has_secret=secretive is not None),
        ]
        return [*blocks.actions(*buttons), blocks.small_print(" ".join(hints))]

    def _ending(self, calls: dict[str, Call]) -> list[Block]:
        lines = dict.fromkeys(line for card in self.cards for line in cards.how_it_ended(card, is_copy=self.is_copy))
        for card in (each for each in self.cards if each.state is CardState.WITHDRAWN):
            if (call := calls[card.call]).approval != card.id:
                lines[cards.ASKED_AGAIN] = None
            elif not self.is_copy:
                lines[call.result] = None
        return [blocks.sentence(clip(" ".join(lines), ENDING_CHARACTERS))] if lines else []


def _state(card: Card, call: Call) -> CallState:
    """A call that has moved on to a newer card counts as withdrawn from this one."""
    if card.state is CardState.UNKNOWN:
        return CallState.UNKNOWN
    return call.state if call.approval == card.id else CallState.WITHDRAWN


def _warning(card: Card) -> str:
    """A share always asks, as a deletion does, but it deletes nothing."""
    return SHARES if card.face and card.face.tool == "projects_share" else DESTROYS


def _app(card: Card) -> str:
    return card.face.app if card.face else ""
