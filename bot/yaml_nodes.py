"""YAML that a person wrote, as values that know their line. Scalars stay text, so `no` and `1.10` are as typed."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import yaml

from bot.errors import Problem
from bot.wording import clip, did_you_mean, listed

DEPTH_LIMIT = 20
NULLS = ("", "~", "null", "Null", "NULL")
FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_SHAPES: dict[type, str] = {str: "text", list: "a list", dict: "key: value"}
_QUOTE_IT = 'Put it in quotes, as in "@priya" or "#launch".'
_COMMENT = re.compile(r"#[^\r\n]*")
_CHANNEL = re.compile(r"#\w[\w.-]*")


class WrongLine(Problem):
    def __init__(self, line: int, fault: str) -> None:
        super().__init__(f"Line {line}: {fault}")


@dataclass(frozen=True)
class Node:
    """Each way to read one raises `WrongLine` if it has another shape."""

    value: "str | list[Node] | dict[str, Node] | None"
    line: int
    name: str
    """What a message calls it."""
    is_bare: bool = False
    """Text that is neither in quotes nor a block."""

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self._is_not("text (in quotes, if it holds a colon or brackets)")
        return self.value

    def choice(self, choices: Collection[str]) -> str:
        word = self.text().strip().lower()
        if word not in choices:
            raise self.fault(f"{self.name} is {listed(choices, 'or')}, not “{clip(self.text(), 60)}”.")
        return word

    def flag(self) -> bool:
        return FLAGS[self.choice(FLAGS)]

    def items(self) -> "list[Node]":
        if not isinstance(self.value, list):
            raise self._is_not("a list, or [] for none")
        return self.value

    def one_or_more(self) -> "list[Node]":
        if self.value == []:
            raise self.fault(f"{self.name} is an empty list, and needs at least one value.")
        return self.value if isinstance(self.value, list) else [self]

    def entries(self) -> "dict[str, Node]":
        if not isinstance(self.value, dict):
            raise self._is_not("lines of key: value")
        return self.value

    def fields(self, required: Collection[str] = (), optional: Collection[str] = ()) -> "dict[str, Node]":
        found, known = self.entries(), [*required, *optional]
        for key, node in found.items():
            if key not in known:
                hint = did_you_mean(key, known) or f" It takes {listed(known)}."
                raise node.fault(f"{self.name} has no key “{clip(key, 60)}”.{hint}")
        if missing := [f"`{key}`" for key in required if key not in found]:
            raise self.fault(f"{self.name} lacks {listed(missing)}.")
        return found

    def fault(self, message: str) -> WrongLine:
        return WrongLine(self.line, message)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Gives this line to any `Problem` that has none yet."""
        try:
            yield
        except WrongLine:
            raise
        except Problem as problem:
            raise self.fault(str(problem)) from None

    def _is_not(self, wanted: str) -> WrongLine:
        return self.fault(f"{self.name} needs {wanted}, but has {_SHAPES.get(type(self.value), 'nothing')}.")


def read_yaml(text: str) -> Node:
    """Raises `WrongLine`. The caller limits the text's size, and the result is never larger."""
    events = _events(text)
    documents = [
        _node(next(events), events, "The file") for each in events if isinstance(each, yaml.DocumentStartEvent)
    ]
    filled = [each for each in documents if each.value is not None]
    if len(filled) > 1:
        raise filled[1].fault("A second document starts here. Remove the --- above it.")
    return filled[0] if filled else Node(None, 1, "The file")


def _node(event: Any, events: Iterator[Any], name: str, line: int = 0, depth: int = 0) -> Node:
    line = line or event.start_mark.line + 1
    # Aliases can make a small file stand for a huge one, and they hide what a line grants.
    if event.anchor or event.tag:
        raise WrongLine(line, "Anchors, aliases and tags (&, * and !) aren't taken. Write it out, or put it in quotes.")
    if depth > DEPTH_LIMIT:
        raise WrongLine(line, f"This is nested more than {DEPTH_LIMIT} deep.")
    if isinstance(event, yaml.ScalarEvent):
        return Node(
            None if not event.style and event.value in NULLS else event.value, line, name, is_bare=not event.style
        )
    items: list[Node] = []
    entries: dict[str, Node] = {}
    while not isinstance(inner := next(events), yaml.CollectionEndEvent):
        if isinstance(event, yaml.SequenceStartEvent):
            items.append(_node(inner, events, f"An item of {name}", depth=depth + 1))
            continue
        key = _node(inner, events, "A key", depth=depth + 1)
        label = f"`{clip(key.text(), 60)}`"
        if earlier := entries.get(key.text()):
            raise key.fault(f"{label} is given twice: it is also on line {earlier.line}.")
        entries[key.text()] = _node(next(events), events, label, key.line, depth + 1)
    return Node(items if isinstance(event, yaml.SequenceStartEvent) else entries, line, name)


def _events(text: str) -> Iterator[Any]:
    read_to = line = 0
    try:
        events: Iterator[Any] = yaml.parse(text, yaml.SafeLoader)
        for event in events:
            _refuse_swallowed_channel(text, read_to, event.start_mark.index)
            read_to, line = max(read_to, event.end_mark.index), event.end_mark.line
            yield event
    except yaml.reader.ReaderError as error:
        raise WrongLine(
            _line_at(text, error.position), f"It holds the control character {error.character:#x}."
        ) from None
    except yaml.MarkedYAMLError as error:
        raise _syntax_fault(text, error) from None
    except (ValueError, OverflowError):
        raise WrongLine(line + 1, "An escape here stands for no character.") from None


def _syntax_fault(text: str, error: Any) -> WrongLine:
    at, began = error.problem_mark, error.context_mark
    if text[at.index : at.index + 1] == "@":
        return WrongLine(at.line + 1, f"In YAML a value can't start with @. {_QUOTE_IT}")
    if text[at.index : at.index + 1] == "\t":
        return WrongLine(at.line + 1, "YAML takes no tab here. Use spaces.")
    # It is no space to YAML, which may stumble only on the next line.
    if (pasted := text.rfind("\xa0", 0, at.index + 1)) >= 0 and text.count("\n", pasted, at.index) < 2:
        return WrongLine(_line_at(text, pasted), "It holds a no-break space, as pasted text can. Use a plain one.")
    if began and began.line != at.line and "block" not in error.context:
        return WrongLine(began.line + 1, f"This is not YAML: {error.context}, {error.problem} on line {at.line + 1}.")
    return WrongLine(at.line + 1, f"This is not YAML: {error.problem}. Check the indentation, colons and quotes.")


def _refuse_swallowed_channel(text: str, start: int, end: int) -> None:
    """Between two values there is only punctuation and comments, and `#launch` was hardly meant as one."""
    while (at := text.find("#", start, end)) >= 0:
        comment = _COMMENT.match(text, at)
        assert comment is not None
        channel = _CHANNEL.match(comment[0])
        if channel and (text[text.rfind("\n", 0, at) + 1 : at].strip() or channel[0] == comment[0].rstrip(" ,]")):
            fault = f"YAML takes {clip(channel[0], 60)} for a comment. {_QUOTE_IT} In a comment, put a space after #."
            raise WrongLine(_line_at(text, at), fault)
        start = comment.end()


def _line_at(text: str, index: int) -> int:
    return text.count("\n", 0, index) + 1
