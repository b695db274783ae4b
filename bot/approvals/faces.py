"""Turns a call's input into labelled lines that a person can read. No value is left out or shortened."""

import asyncio
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from bot.approvals.drawing import SHORT_CHARACTERS
from bot.slack.blocks import revealed
from bot.tools.tool import AppCall, Plan, Recall, shown_value
from bot.wording import clip, words_of
from policy.facts import ToolFacts
from storage.base import Json
from storage.faces import Face, Form, Line, Name

# Past these limits labels would outgrow the values, so the rest is shown as JSON.
LABEL_CHARACTERS, ITEMS = 120, 100

ENVELOPE = ("from", "reply-to", "to", "cc", "bcc", "subject")
AFTER_THE_TEXT = ("signature", "attachments")
PROSE = ("body", "text", "message", "comment", "content")
CODE = ("sql", "code", "command", "script")


async def face_of(tool: ToolFacts, plan: Plan) -> Face:
    if (app := plan.in_app) is None:
        given = plan.input | plan.shown
        lines = _Labeller(tool, frozenset(given)).lines(given, is_letter=tool.reaches_others)
        return Face(tool.name, tuple(map(_storable, lines)), _exact(plan.input, lines))
    # Searching megabytes of earlier results must not hold up other people's requests.
    return await asyncio.to_thread(_face_in_app, tool, app, await app.recall())


def _face_in_app(tool: ToolFacts, app: AppCall, recall: Recall) -> Face:
    labeller = _Labeller(tool, frozenset(_declared(app.schema)), recall)
    lines = labeller.lines(app.masked, is_letter=tool.reaches_others or {"to", "subject"} <= app.masked.keys())
    unsent = labeller.lines({name: each for name, each in app.defaults.items() if name not in app.masked})
    lines += [replace(line, label=f"{line.label} (default; not sent)") for line in unsent]
    changes = recall.against_reading(tool.name, app.masked) if tool.is_change else ""
    exact = _exact(app.masked, lines)
    return Face(tool.name, tuple(map(_storable, lines)), exact, tool.connection, app.action, revealed(changes))


@dataclass(frozen=True)
class _Labeller:
    tool: ToolFacts
    declared: frozenset[str]
    """The names of fields that the tool chose. The model chose any other, so it is quoted."""
    recall: Recall | None = None

    def lines(self, given: Json, *, is_letter: bool = False) -> list[Line]:
        """An email or a message has its envelope first, and its text after its other fields."""
        prose = [name for name in PROSE if is_letter and isinstance(given.get(name), str)]
        first, last = ENVELOPE if prose else (), (*prose, *AFTER_THE_TEXT) if prose else ()
        order = [*first, *(name for name in given if name not in (*first, *last)), *last]
        forms = dict.fromkeys(CODE, Form.CODE) | dict.fromkeys(prose, Form.PROSE)
        return list(self._fields({name: given[name] for name in order if name in given}, "", forms))

    def _fields(self, given: Json, within: str, forms: dict[str, Form]) -> Iterator[Line]:
        labels, pairs = self._labels(given), self._pairs(given)
        for name, value in given.items():
            if name in pairs:
                what = " ".join(words_of(name)[1:])
                label = f"Change of {'text' if what in ('', 'str', 'string') else what}"
                yield Line(within + label, value, before=given[pairs[name]])
            elif name not in pairs.values():
                yield from self._value(name, value, within + labels[name], forms.get(name, Form.FIELD))

    def _value(self, name: str, value: object, label: str, form: Form) -> Iterator[Line]:
        opens = isinstance(value, dict | list) and 0 < len(value) <= ITEMS and len(label) <= LABEL_CHARACTERS
        if opens and isinstance(value, dict):
            yield from self._fields(value, f"{label} › ", {})
        elif opens and isinstance(value, list) and not all(map(_is_word, value)):
            for number, each in enumerate(value, 1):
                yield from self._value(name, each, f"{label} {number}" if len(value) > 1 else label, form)
        else:
            items = value if isinstance(value, list) else [value]
            ids = [str(each) for each in items if _is_word(each)]
            shown = ", ".join(ids) if ids and len(ids) == len(items) else shown_value(value)
            yield Line(label, shown, form, names=tuple(self._names(name, ids)))

    def _names(self, field: str, ids: list[str]) -> Iterator[Name]:
        for each in dict.fromkeys(ids):
            if self.recall and (name := self.recall.name_of(self.tool.name, field, each)):
                yield Name(each, clip(name, LABEL_CHARACTERS))

    def _labels(self, given: Json) -> dict[str, str]:
        """Two fields never share a label."""
        plain = (name for name in given if name in self.declared and re.fullmatch(r"[A-Za-z][\w-]*", name, re.ASCII))
        worded = {name: " ".join(words_of(name)).capitalize() for name in plain}
        uses = Counter(worded.values())
        return {name: worded[name] if uses[worded.get(name, "")] == 1 else json.dumps(name) for name in given}

    def _pairs(self, given: Json) -> dict[str, str]:
        """Each field such as `newText`, with its `oldText`."""
        texts = {name for name, value in given.items() if isinstance(value, str) and name in self.declared}
        olds = {name: f"old{name[3:]}" for name in texts if name.startswith("new") and words_of(name)[0] == "new"}
        return {new: old for new, old in olds.items() if old in texts}


def _is_word(value: object) -> bool:
    """Whether it can stand in a list with commas, and be read in only one way."""
    return type(value) is int or (isinstance(value, str) and re.fullmatch(r"[^,\n]{1,200}", value) is not None)


def _declared(schema: Json) -> Iterator[str]:
    waiting: list[object] = [schema]
    while waiting:
        part = waiting.pop()
        if isinstance(part, dict):
            yield from fields if isinstance(fields := part.get("properties"), dict) else ()
            waiting += part.values()
        elif isinstance(part, list):
            waiting += part


def _storable(line: Line) -> Line:
    """Half of a surrogate pair cannot be stored, so invisible characters are spelled out already."""
    names = tuple(Name(revealed(each.id), revealed(each.name)) for each in line.names)
    return Line(line.label, revealed(line.value), line.form, line.before and revealed(line.before), names)


def _exact(given: Json, lines: list[Line]) -> str:
    """A long text that the card shows word for word is not repeated."""
    shown = {line.value for line in lines if line.before is None and len(line.value) > SHORT_CHARACTERS}

    def spelled(value: object) -> str:
        return (
            "(as shown above)" if isinstance(value, str) and value in shown else json.dumps(value, ensure_ascii=False)
        )

    return revealed("{" + ", ".join(f"{json.dumps(name)}: {spelled(value)}" for name, value in given.items()) + "}")
