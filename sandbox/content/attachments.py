"""Reads the blocks and attachments of people and of other apps. Unlike the app's own, they are not validated."""

from typing import Any

from sandbox.content.blocks import read_blocks, read_text
from sandbox.content.rich_text import read_rich_text
from sandbox.content.tree import Names, Node, link, words
from sandbox.wire import Json


def read_posted(blocks: list[Json], names: Names) -> Node:
    return Node("blocks", [node for block in blocks for node in _read(block, names)])


def read_attachment(attachment: Json, names: Names) -> Node:
    def text(value: str | None) -> list[Node]:
        return [read_text({"type": "mrkdwn", "text": value}, names)] if value else []

    def titled(label: str | None, address: str | None = None) -> list[Node]:
        return [Node("bold", [link(label, address) if address else words(label)])] if label else []

    forwarded = [block for each in attachment.get("message_blocks", ()) for block in each["message"]["blocks"]]
    fields = [
        Node("blocks", titled(each.get("title")) + text(each.get("value"))) for each in attachment.get("fields", ())
    ]
    parts = [
        *titled(attachment.get("service_name")),
        *titled(attachment.get("author_name"), attachment.get("author_link")),
        *titled(attachment.get("title"), attachment.get("title_link")),
        *([read_posted(forwarded, names)] if forwarded else text(attachment.get("text"))),
        *([Node("fields", fields)] if fields else []),
        *read_posted(attachment.get("blocks", []), names).children,
        *(read_attachment(each, names) for each in attachment.get("attachments", ())),
        *(Node("context", [words(f"Attached: {each.get('name', 'A file')}")]) for each in attachment.get("files", ())),
        *(Node("context", [footer]) for footer in text(attachment.get("footer"))),
    ]
    return Node("blocks", [*text(attachment.get("pretext")), Node("quote", [Node("blocks", parts)])])


def _read(value: Any, names: Names) -> list[Node]:
    """Another app's buttons do nothing here, and a picture that is kept elsewhere is only named."""
    if isinstance(value, list):
        return [node for each in value for node in _read(each, names)]
    if not isinstance(value, dict):
        return []
    match value.get("type"):
        case "mrkdwn" | "plain_text":
            return [read_text(value, names)]
        case "raw_text" | "raw_number":
            return [Node("literal", text=str(value.get("text", value.get("value", ""))))]
        case "header" | "markdown" | "divider":
            return list(read_blocks([value], names).children)
        case "rich_text":
            return [read_rich_text(value, names)]
        case "context" | "actions":
            return [Node(value["type"], _read(value["elements"], names))]
        case "button":
            return [Node("label", [words(value["text"]["text"])])]
        case "image":
            return [Node("label", [words(f"Picture: {value.get('alt_text', '')}")])]
        case "table" | "data_table":
            rows = [Node("row", [Node("cell", _read(cell, names)) for cell in row]) for row in value["rows"]]
            return [Node("table", rows)]
        case _:
            return [
                node
                for key, each in value.items()
                for node in ([Node("fields", _read(each, names))] if key == "fields" else _read(each, names))
            ]
