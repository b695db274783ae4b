"""Reads blocks that have passed validation."""

import secrets
from copy import deepcopy

from sandbox.content.data_blocks import read_chart, read_table
from sandbox.content.elements import Element, elements_in
from sandbox.content.markdown import read_markdown
from sandbox.content.mrkdwn import Mrkdwn
from sandbox.content.rich_text import read_rich_text
from sandbox.content.tree import Names, Node, words
from sandbox.wire import Json


def with_ids(blocks: list[Json]) -> list[Json]:
    """A copy with the `block_id` and `action_id` that Slack makes up where the app gave none."""
    blocks = deepcopy(blocks)
    for block in blocks:
        block.setdefault("block_id", secrets.token_hex(4))
    for element in elements_in(blocks):
        element.definition.setdefault("action_id", secrets.token_hex(4))
    return blocks


def read_blocks(blocks: list[Json], names: Names) -> Node:
    return Node("blocks", [_read_block(block, names) for block in blocks])


def _read_block(block: Json, names: Names) -> Node:
    match block["type"]:
        case "header":
            return Node("heading", [words(block["text"]["text"])])
        case "section":
            return _read_section(block, names)
        case "context":
            return Node("context", [read_text(text, names) for text in block["elements"]])
        case "actions":
            return Node("actions", _read_elements(block, names))
        case "markdown":
            return read_markdown(block["text"], names)
        case "rich_text":
            return read_rich_text(block, names)
        case "table" | "data_table":
            return read_table(block, names)
        case "data_visualization":
            return read_chart(block)
        case "input":
            return _read_input(block, names)
        case _:
            return Node("divider")


def read_text(text: Json, names: Names) -> Node:
    if text["type"] == "plain_text":
        return Node("paragraph", [words(text["text"])])
    return Mrkdwn(names, verbatim=text.get("verbatim", False), link_names=True).read(text["text"])


def _read_section(block: Json, names: Names) -> Node:
    parts = [read_text(block["text"], names)] if "text" in block else []
    if "fields" in block:
        parts.append(Node("fields", [read_text(field, names) for field in block["fields"]]))
    return Node("section", [Node("blocks", parts), *_read_elements(block, names)])


def _read_input(block: Json, names: Names) -> Node:
    details = {"optional": block.get("optional", False), "hint": block.get("hint", {}).get("text")}
    return Node("input", _read_elements(block, names), text=block["label"]["text"], details=details)


def _read_elements(block: Json, names: Names) -> list[Node]:
    return [_read_element(element, names) for element in elements_in([block])]


def _read_element(element: Element, names: Names) -> Node:
    definition = element.definition
    details = {
        "type": element.type,
        "block": element.key[0],
        "action": element.key[1],
        "label": element.label,
        "dispatches": element.dispatches,
        "placeholder": definition.get("placeholder", {}).get("text"),
        "confirm": _read_confirm(definition["confirm"], names) if "confirm" in definition else None,
    }
    drawn = {name: definition[name] for name in ("style", "multiline") if name in definition}
    return Node("element", target=definition.get("url", ""), details=details | drawn)


def _read_confirm(confirm: Json, names: Names) -> Json:
    texts = {name: read_text(confirm[name], names).plain for name in ("title", "text", "confirm", "deny")}
    return texts | {"style": confirm.get("style", "primary")}
