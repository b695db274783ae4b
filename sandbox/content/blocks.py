"""Reads blocks that have passed validation."""

import secrets
from collections.abc import Iterator
from copy import deepcopy

from sandbox.content.markdown import read_markdown
from sandbox.content.mrkdwn import Mrkdwn
from sandbox.content.rich_text import read_rich_text
from sandbox.content.tree import Names, Node, words
from sandbox.wire import Json


def controls(block: Json) -> list[Json]:
    """The buttons or the input of a block."""
    if block["type"] == "actions":
        return list(block["elements"])
    return [block[key] for key in ("accessory", "element") if key in block]


def buttons(blocks: list[Json]) -> Iterator[tuple[Json, Json]]:
    """Each button, after the block that holds it."""
    for block in blocks:
        for control in controls(block):
            if control["type"] == "button":
                yield block, control


def button_urls(blocks: list[Json]) -> dict[str, str]:
    """The address of each link button, by its label."""
    return {button["text"]["text"]: button["url"] for _, button in buttons(blocks) if "url" in button}


def with_ids(blocks: list[Json]) -> list[Json]:
    """A copy with the `block_id` and `action_id` that Slack makes up where the app gave none."""
    blocks = deepcopy(blocks)
    for block in blocks:
        block.setdefault("block_id", secrets.token_hex(4))
        for control in controls(block):
            control.setdefault("action_id", secrets.token_hex(4))
    return blocks


def initial_value(element: Json) -> str:
    return str(element.get("initial_value") or element.get("initial_option", {}).get("value", ""))


def read_blocks(blocks: list[Json], names: Names) -> Node:
    return Node("blocks", [_read_block(block, names) for block in blocks])


def _read_block(block: Json, names: Names) -> Node:
    match block["type"]:
        case "header":
            return Node("heading", [words(block["text"]["text"])])
        case "section":
            return _read_section(block, names)
        case "context":
            return Node("context", [_read_text(text, names) for text in block["elements"]])
        case "actions":
            return Node("actions", [_read_button(block, button) for button in block["elements"]])
        case "markdown":
            return read_markdown(block["text"], names)
        case "rich_text":
            return read_rich_text(block, names)
        case "input":
            return _read_input(block)
        case _:
            return Node("divider")


def _read_text(text: Json, names: Names) -> Node:
    if text["type"] == "plain_text":
        return Node("paragraph", [words(text["text"])])
    return Mrkdwn(names, verbatim=text.get("verbatim", False), link_names=True).read(text["text"])


def _read_section(block: Json, names: Names) -> Node:
    parts = [_read_text(block["text"], names)] if "text" in block else []
    if "fields" in block:
        parts.append(Node("fields", [_read_text(field, names) for field in block["fields"]]))
    return Node("section", [Node("blocks", parts), *(_read_button(block, each) for each in controls(block))])


def _read_button(block: Json, button: Json) -> Node:
    details = {
        "block_id": block["block_id"],
        "action_id": button["action_id"],
        "style": button.get("style"),
        "confirm": button.get("confirm", {}).get("text", {}).get("text"),
    }
    return Node("button", text=button["text"]["text"], target=button.get("url", ""), details=details)


def _read_input(block: Json) -> Node:
    element = block["element"]
    details = {
        "block_id": block["block_id"],
        "control": element["type"],
        "optional": block.get("optional", False),
        "hint": block.get("hint", {}).get("text"),
        "placeholder": element.get("placeholder", {}).get("text"),
        "multiline": element.get("multiline", False),
        "initial": initial_value(element),
        "options": [[option["value"], option["text"]["text"]] for option in element.get("options", [])],
    }
    return Node("input", text=block["label"]["text"], details=details)
