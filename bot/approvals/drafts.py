"""A waiting call's input as boxes of text, and the input that those boxes make once they are edited."""

import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import getitem
from typing import Any

from bot.slack.fields import TEXT_CHARACTERS
from bot.tools.tool import MASK
from storage.approvals import Card
from storage.base import Json
from storage.runs import Call

FORM_CHARACTERS, FORM_BOXES = 60_000, 60
# A text that needs several boxes leaves room to write in each.
PART_CHARACTERS = 2400
_SLACK_ID = re.compile(r"[CDGUW][A-Z0-9]{6,}")

Path = tuple[str | int, ...]


@dataclass(frozen=True)
class Box:
    name: str
    label: str
    path: Path
    text: str
    is_list: bool
    """It holds several short values, such as addresses, with commas between them."""


@dataclass(frozen=True)
class Draft:
    card: Card
    call: Call

    @cached_property
    def boxes(self) -> list[Box]:
        boxes: list[Box] = []
        for path, value in self._texts:
            text = ", ".join(value) if isinstance(value, list) else value
            parts = [text] if isinstance(value, list) else _in_parts(text)
            if max(map(len, parts)) > TEXT_CHARACTERS or not fit_a_form([*(it.text for it in boxes), *parts]):
                continue
            for number, part in enumerate(parts, 1):
                label = _label(path) + (f", part {number} of {len(parts)}" if len(parts) > 1 else "")
                boxes.append(Box(f"{self.card.id}-{len(boxes)}", label, path, part, isinstance(value, list)))
        return boxes

    @property
    def too_long(self) -> list[str]:
        """The labels of the texts for which the form has no room."""
        shown = {box.path for box in self.boxes}
        return [_label(path) for path, _ in self._texts if path not in shown]

    def with_changes(self, typed: Mapping[str, str]) -> Json:
        """`typed` has the boxes that were changed, by name. All the rest stays exactly as it was."""
        given = deepcopy(self.call.input)
        for path in {box.path for box in self.boxes if box.name in typed}:
            boxes = [box for box in self.boxes if box.path == path]
            text = "".join(_in_place_of(box.text, typed[box.name]) if box.name in typed else box.text for box in boxes)
            holder: Any = reduce(getitem, path[:-1], given)  # type: ignore[arg-type]
            holder[path[-1]] = re.findall(r"[^,;\s][^,;\n]*(?<!\s)", text) if boxes[0].is_list else text
        return given

    @cached_property
    def _texts(self) -> list[tuple[Path, str | list[str]]]:
        """A field with a secret anywhere in it is left out, and so is an id that the card shows as a name."""
        shown = self.card.fields
        return [
            (path, text)
            for name, value in self.call.input.items()
            if MASK not in shown.get(name, "")
            for path, text in _texts_in(value, (name,))
            if not (isinstance(text, str) and _SLACK_ID.fullmatch(text) and shown.get(name) != text)
        ]


def fit_a_form(texts: list[str]) -> bool:
    return len(texts) <= FORM_BOXES and sum(map(len, texts)) <= FORM_CHARACTERS


def _texts_in(value: object, path: Path) -> Iterator[tuple[Path, str | list[str]]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for name, each in value.items():
            yield from _texts_in(each, (*path, name))
    elif isinstance(value, list):
        if value and all(isinstance(each, str) and re.fullmatch(r"[^,;\s]+", each) for each in value):
            yield path, value
        else:
            for at, each in enumerate(value):
                yield from _texts_in(each, (*path, at))


def _label(path: Path) -> str:
    words = " ".join(step.replace("_", " ") if isinstance(step, str) else str(step + 1) for step in path).strip()
    return words[:1].upper() + words[1:100] or "Text"


def _in_parts(text: str) -> list[str]:
    """Parts end at a line's end where they can, or else at a space."""
    parts: list[str] = []
    at = 0
    while len(text) - at > (PART_CHARACTERS if parts else TEXT_CHARACTERS):
        window = (at + PART_CHARACTERS // 2, at + PART_CHARACTERS)
        end = text.rfind("\n", *window) + 1 or text.rfind(" ", *window) + 1 or at + PART_CHARACTERS
        parts.append(text[at:end])
        at = end
    return [*parts, text[at:]]


def _in_place_of(old: str, typed: str) -> str:
    """Slack's clients trim a box and may change its line endings, so the space around the old text is put back."""
    if not (text := typed.replace("\r\n", "\n").strip()):
        return ""
    lead, _, trail = old.partition(old.strip()) if old.strip() else ("", "", "")
    return lead + (text.replace("\n", "\r\n") if "\r\n" in old else text) + trail
