"""Builds Block Kit from elements in which Slack parses no markup, so that nothing needs escaping."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from bot.slack import monospace
from bot.wording import clip
from storage.base import Json

Block: TypeAlias = Json
Span: TypeAlias = str | Json

BLOCK_CHARACTERS = 2900
MESSAGE_CHARACTERS = 11_000
MESSAGE_BLOCKS = 48
TABLE_CHARACTERS = 10_000
DRAWN = {"table": "tables", "data_table": "tables", "data_visualization": "charts"}
"""The blocks that Slack may refuse to draw, each with the family whose number in a message is limited."""
MOST_DRAWN = {"tables": 1, "charts": 2}
SECRET = "secret"
DIVIDER: Block = {"type": "divider"}

_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")
# These characters draw nothing, though they are in neither the control nor the format category.
_BLANK = re.compile("[\u034f\u115f\u1160\u2028\u2029\u2800\u3164\ufe00-\ufe0d\uffa0\U000e0100-\U000e01ef]")
_NO_MARKUP = re.compile(r"(?:[^\W_]|(?<=[^\W_])_+(?=[^\W_])|[ ,'()@#🔒-]){1,200}")


def styled(text: str, *styles: str) -> Json:
    # Characters that reorder their neighbours could make a sentence read as another.
    shown = _REORDERING.sub(lambda found: _code_point(found[0]), text)
    return {"type": "text", "text": shown} | ({"style": dict.fromkeys(styles, True)} if styles else {})


def bold(text: str) -> Json:
    return styled(text, "bold")


def code(text: str) -> Json:
    return styled(text, "code")


def revealed(text: str) -> str:
    """Spell out every character that a reader could not see."""
    return "".join(_code_point(char) if _is_invisible(char) else char for char in text)


def paragraph(*spans: Span) -> list[Block]:
    return [rich_text(part) for part in fitted("rich_text_section", spans)]


def preformatted(text: str) -> list[Block]:
    return [rich_text(part) for part in fitted("rich_text_preformatted", [text])]


def quote(*spans: Span) -> list[Block]:
    return [rich_text(part) for part in fitted("rich_text_quote", spans)]


def rich_text(*parts: Json) -> Block:
    return {"type": "rich_text", "elements": list(parts)}


def header(text: str) -> Block:
    return {"type": "header", "text": plain_text(text, 150)}


def sentence(text: str) -> Block:
    return {"type": "section", "text": plain_text(text, BLOCK_CHARACTERS)}


def secret(text: str) -> Block:
    """Shows a secret. A reply that holds one is sent at once or not at all, and is never stored."""
    return preformatted(text)[0] | {"block_id": SECRET}


def small_print(text: str) -> Block:
    return {"type": "context", "elements": [plain_text(text, 2000)]}


def plain_text(text: str, limit: int) -> Json:
    return {"type": "plain_text", "text": clip(revealed(text), limit), "emoji": False}


def button(label: str, action_id: str, value: str, style: str | None = None) -> Json:
    element = {"type": "button", "text": plain_text(label, 75), "action_id": action_id, "value": value}
    return element | ({"style": style} if style else {})


def confirmed(element: Json, title: str, question: str) -> Json:
    """Returns the same element with a dialog that asks for confirmation first."""
    words = {"title": (title, 100), "text": (question, 300), "confirm": ("Yes", 30), "deny": ("Cancel", 30)}
    return element | {"confirm": {name: plain_text(*text) for name, text in words.items()}}


def actions(*buttons: Json) -> list[Block]:
    return [{"type": "actions", "elements": list(buttons)}] if buttons else []


def has_button(content: list[Block], value: str) -> bool:
    return any(
        each.get("value") == value for block in content if block["type"] == "actions" for each in block["elements"]
    )


def row(text: str, detail: str = "", *controls: Json) -> list[Block]:
    """One item of a list. Its first control stands beside it, and any others under it."""
    line = sentence(text) | ({"accessory": controls[0]} if controls else {})
    return [line, *([small_print(detail)] if detail else []), *actions(*controls[1:])]


def named_row(name: str, detail: str = "", *controls: Json) -> list[Block]:
    """A row with its name in bold. Bold needs markup, so a name that could be read as markup stays plain."""
    line, *rest = row(name, detail, *controls)
    if _NO_MARKUP.fullmatch(line["text"]["text"]):
        line["text"] = {"type": "mrkdwn", "text": f"*{name}*", "verbatim": True}
    return [line, *rest]


def choice(label: str, action_id: str, options: list[str]) -> Block:
    """The first option is chosen to begin with."""
    choices = [{"text": plain_text(option, 75), "value": option} for option in options]
    element = {"type": "radio_buttons", "action_id": action_id, "options": choices, "initial_option": choices[0]}
    return _input(label, element)


def text_input(label: str, action_id: str) -> Block:
    return _input(label, {"type": "plain_text_input", "action_id": action_id})


def text_box(label: str, action_id: str, hint: str) -> Block:
    box = {"type": "plain_text_input", "action_id": action_id, "multiline": True, "placeholder": plain_text(hint, 150)}
    return _input(label, box) | {"optional": True}


def _input(label: str, element: Json) -> Block:
    return {"type": "input", "block_id": element["action_id"], "label": plain_text(label, 2000), "element": element}


def fitted(kind: str, spans: Iterable[Span]) -> list[Json]:
    """Splits the spans into as many rich text parts as it takes for each to fit in a block."""
    parts: list[list[Json]] = []
    room = 0
    for span in spans:
        for element in _cut(styled(span) if isinstance(span, str) else span):
            size = len(text_of(element))
            if size > room:
                parts.append([])
                room = BLOCK_CHARACTERS
            parts[-1].append(element)
            room -= size
    return [{"type": kind, "elements": elements} for elements in parts]


def batches(
    blocks: Iterable[Json], characters: int = MESSAGE_CHARACTERS, count: int = MESSAGE_BLOCKS
) -> list[list[Json]]:
    """Split between blocks, so that each batch fits a message, even with its tables and charts in plain form."""
    limits = {"characters": characters, "blocks": count, **MOST_DRAWN}
    result: list[list[Json]] = []
    used: Counter[str] = Counter()
    for block in blocks:
        needs = {"characters": len(text_of(block)), "blocks": 1}
        if family := DRAWN.get(block["type"]):
            needs |= {family: 1, "blocks": len(plain_form(block))}
        if not result or any(used[what] + amount > limits[what] for what, amount in needs.items()):
            result.append([])
            used.clear()
        result[-1].append(block)
        used.update(needs)
    return result


def plain_form(drawn: Block) -> list[Block]:
    """A table or a chart in blocks that Slack takes everywhere."""
    return preformatted(text_of(drawn))


def text_of(node: Any) -> str:
    """Returns the text that a person reads in a block or a list of blocks, leaving out buttons."""
    if isinstance(node, list):
        return "\n".join(filter(None, map(text_of, node)))
    if isinstance(node, str):
        return node
    if node["type"] in ("rich_text_section", "rich_text_preformatted", "rich_text_quote"):
        return "".join(map(text_of, node["elements"]))
    if node["type"] == "actions":
        return ""
    if node["type"] == "data_visualization":
        return f"{node['title']}\n{_bars(node['chart'])}"
    if "rows" in node:
        return monospace.table([[text_of(cell) for cell in row] for row in node["rows"]], TABLE_CHARACTERS)
    if node["type"] == "rich_text_list" and node["style"] == "ordered":
        items = enumerate(node["elements"], node.get("offset", 0) + 1)
        return "\n".join(f"{'  ' * node.get('indent', 0)}{number}. {text_of(item)}" for number, item in items)
    return text_of(node.get("elements") or node.get("text") or node.get("url") or "")


def unlinked(node: Any) -> Any:
    """The same blocks, with every link shown as code."""
    if isinstance(node, list):
        return [unlinked(each) for each in node]
    if node["type"] == "link":
        return code(node["url"])
    return node | {key: unlinked(node[key]) for key in ("elements", "rows") if key in node}


def _bars(chart: Json) -> str:
    series = chart.get("series") or [{"name": "", "data": chart["segments"]}]
    labels = [point["label"] for point in series[0]["data"]]
    return monospace.bars(labels, {each["name"]: [point["value"] for point in each["data"]] for each in series})


def _cut(element: Json) -> Iterator[Json]:
    """Cut long text at a line's end, or failing that at a space. Slack rejects empty text."""
    if element["type"] != "text":
        yield element
        return
    text, start = element["text"], 0
    while start < len(text):
        end = start + BLOCK_CHARACTERS
        if end < len(text):
            end = text.rfind("\n", start, end) + 1 or text.rfind(" ", start, end) + 1 or end
        yield element | {"text": text[start:end]}
        start = end


def _is_invisible(char: str) -> bool:
    if char.isascii():
        return not char.isprintable() and char not in "\n\t"
    return unicodedata.category(char) in ("Cc", "Cf", "Cs") or _BLANK.match(char) is not None


def _code_point(char: str) -> str:
    return f"⟨U+{ord(char):04X}⟩"
