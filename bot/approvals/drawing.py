"""Draws a call's input. Labels are bold and remarks italic, which no value can be, and no value begins a bare line."""

import json
import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from bot.slack import blocks
from bot.slack.blocks import Block
from bot.tools.workspace.differences import ALIGNED_LINES
from bot.wording import counted, quotation
from storage.base import Json
from storage.faces import Face, Form, Line

SHORT_CHARACTERS = 200


def in_full(face: Face) -> list[Block]:
    content: list[Block] = []
    spans: list[blocks.Span] = []
    # The only text of a letter needs no label, unless it would run on from the block above it.
    has_one_text = sum(line.form is Form.PROSE for line in face.lines) == 1
    for line in face.lines:
        block = _block_of(line)
        if not (block and line.form is Form.PROSE and has_one_text and spans):
            spans += ["\n" * bool(spans), blocks.bold(f"{blocks.revealed(line.label)}:")]
        if block:
            content += [*blocks.paragraph(*spans), *block]
            spans = []
        else:
            spans += [" ", blocks.revealed(line.value) if line.value else _remark("empty")]
        for each in line.names:
            what = "this" if each.id == line.value else quotation(each.id)
            spans += ["\n" * bool(spans), _remark(f"↳ {face.app} calls {what} {quotation(each.name)}")]
    return joined([*content, *blocks.paragraph(*spans)])


def in_a_line(lines: Iterable[Line], app: str) -> list[blocks.Span]:
    """Each value is quoted, so that none can pose as another field or call."""
    spans: list[blocks.Span] = []
    for line in lines:
        values = [line.value] if line.before is None else [line.before, line.value]
        quoted = " → ".join(json.dumps(each, ensure_ascii=False) for each in values)
        spans += [", " * bool(spans), blocks.revealed(f"{line.label}: {quoted}")]
        for each in line.names:
            what = "it" if each.id == line.value else quotation(each.id)
            spans.append(_remark(f" ({app} calls {what} {quotation(each.name)})"))
    return spans


def difference(title: str, changes: str, limit: int | None) -> list[Block]:
    if not changes:
        return []
    whole = blocks.revealed(changes)
    shown = [*blocks.paragraph(_remark(title)), *blocks.preformatted(whole[:limit])]
    if limit is None or len(whole) <= limit:
        return shown
    rest = counted(whole.count("\n", limit + 1) + 1, "more line")
    return [*shown, *blocks.paragraph(_remark(f"The difference goes on for {rest}, which Details shows."))]


def as_typed(fields: Json) -> list[Block]:
    """Fields under their exact names. A long value, or one of several lines, gets a block of its own."""
    values = {field_name(name): blocks.revealed(value) for name, value in fields.items()}
    short = {name: value for name, value in values.items() if _is_short(value)}
    shown = blocks.preformatted("\n".join(f"{name}: {value}" for name, value in short.items()))
    for name, value in values.items():
        if name not in short:
            label = [blocks.small_print(f"{name}:")] if len(name) < 200 else blocks.paragraph(f"{name}:")
            shown += [*label, *blocks.preformatted(value)]
    return shown


def field_name(name: str) -> str:
    """Some apps take fields of any name. The model then chooses the name, so an unusual one is quoted."""
    return name if re.fullmatch(r"[\w.-]+", name, re.ASCII) else json.dumps(name)


def joined(content: Iterable[Block]) -> list[Block]:
    """Runs of rich text share blocks, since a message may have only a few dozen."""
    result: list[Block] = []
    room = 0
    for block in content:
        size = len(blocks.text_of(block)) + 1
        if block["type"] == "rich_text" and size <= room:
            result[-1] = blocks.rich_text(*result[-1]["elements"], *block["elements"])
        else:
            result.append(block)
            room = blocks.BLOCK_CHARACTERS if block["type"] == "rich_text" else 0
        room -= size
    return result


def _block_of(line: Line) -> list[Block]:
    """It is empty for a value that can stand beside its label."""
    if line.before is not None:
        return blocks.preformatted(blocks.revealed(_every_line(line.before, line.value)))
    value = blocks.revealed(line.value)
    if line.form is Form.PROSE:
        return blocks.quote(value)
    return [] if line.form is Form.FIELD and _is_short(value) else blocks.preformatted(value)


def _every_line(before: str, after: str) -> str:
    """A difference that leaves no line out, since both texts are sent."""
    old, new = (text.split("\n") if text else [] for text in (before, after))
    is_long = max(len(old), len(new)) > ALIGNED_LINES
    steps = [("replace", 0, len(old), 0, len(new))] if is_long else SequenceMatcher(None, old, new).get_opcodes()
    lines: list[str] = []
    for step, old_from, old_to, new_from, new_to in steps:
        lines += (f"{' ' if step == 'equal' else '-'} {each}" for each in old[old_from:old_to])
        lines += (f"+ {each}" for each in new[new_from:new_to] if step != "equal")
    return "\n".join(lines)


def _is_short(value: str) -> bool:
    return "\n" not in value and len(value) <= SHORT_CHARACTERS


def _remark(text: str) -> Json:
    return blocks.styled(blocks.revealed(text), "italic")
