"""A model's Markdown as rich text. Slack's own `markdown` block would still parse mentions and links."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.tree import SyntaxTreeNode

from bot.slack import blocks, tables
from bot.slack.blocks import Block
from storage.base import Json

# References are turned off, since they vanish when defined and can multiply a text when used.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference")
_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}
_ADDRESS = re.compile(r"(https?://[!#-;=?-_a-z~]{0,2000}[A-Za-z0-9/=_#-])")
_DEEPEST_INDENT = 6
_MOST_BLOCKS = 400
# Each of Slack's tables takes a message of its own, so any beyond these are set in monospace.
_MOST_TABLES = 12
_LINE_BREAK = re.compile(r"<br ?/?>")


def render(markdown: str, *, draws_tables: bool = False) -> list[Block]:
    """Markdown that would flood a channel with messages, or nests without end, is shown as written."""
    try:
        root = SyntaxTreeNode(_PARSER.parse(markdown))
        _keep_ragged_tables(root, markdown)
        content = list(_blocks(root, _MOST_TABLES if draws_tables else 0))
    except RecursionError:
        content = []
    prose = [block for block in content if block["type"] not in blocks.DRAWN]
    fits = 0 < len(content) <= _MOST_BLOCKS and len(blocks.text_of(prose)) <= 2 * len(markdown) + 10_000
    return content if fits else blocks.paragraph(markdown)


def _blocks(root: SyntaxTreeNode, tables_left: int) -> Iterator[Block]:
    for node in root.children:
        is_table = node.type == "table" and "written" not in node.meta
        may_draw = is_table and len(node.children[-1].children) < tables_left * tables.DATA_TABLE_ROWS
        drawn = tables.as_blocks(_cells(node)) if may_draw else []
        if 0 < len(drawn) <= tables_left:
            tables_left -= len(drawn)
            yield from drawn
        else:
            for batch in blocks.batches(_parts(node, indent=0), blocks.BLOCK_CHARACTERS):
                yield blocks.rich_text(*_with_lists_joined(batch))


def _keep_ragged_tables(root: SyntaxTreeNode, markdown: str) -> None:
    """Markdown drops the cells that a row has beyond its header's, so such a table is shown as it was written."""
    lines = re.split(r"\r\n?|\n", markdown)
    for node in root.walk():
        if node.type == "table" and node.map:
            written, columns = lines[slice(*node.map)], len(node.children[0].children[0].children)
            rows = (escapedSplit(line.lstrip("> \t").removeprefix("|")) for line in written[2:])
            if any(cell.strip() for row in rows for cell in row[columns:]):
                node.meta["written"] = "\n".join(written)


def _parts(node: SyntaxTreeNode, indent: int) -> Iterator[Json]:
    match node.type:
        case "paragraph":
            yield from blocks.fitted("rich_text_section", _spans(node))
        case "heading":
            yield from blocks.fitted("rich_text_section", _spans(node, "bold"))
        case "fence" | "code_block":
            yield from blocks.fitted("rich_text_preformatted", [node.content.removesuffix("\n")])
        case "table":
            yield from blocks.fitted(
                "rich_text_preformatted", [node.meta.get("written") or tables.as_text(_cells(node))]
            )
        case "bullet_list" | "ordered_list":
            yield from _list_items(node, indent)
        case "blockquote":
            for part in (part for child in node.children for part in _parts(child, indent)):
                yield part | {"type": "rich_text_quote"} if part["type"] == "rich_text_section" else part


def _list_items(node: SyntaxTreeNode, indent: int) -> Iterator[Json]:
    ordered = node.type == "ordered_list"
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        parts = [part for child in item.children for part in _parts(child, min(indent + 1, _DEEPEST_INDENT))]
        if not item.children and ordered:
            # An answer such as "42." parses as a list with one empty item.
            yield from blocks.fitted("rich_text_section", [f"{number}{node.markup}"])
        elif parts and parts[0]["type"] == "rich_text_section":
            style = {"style": "ordered", "offset": max(number - 1, 0)} if ordered else {"style": "bullet"}
            yield {"type": "rich_text_list", "indent": indent, "elements": [parts.pop(0)], **style}
        yield from parts


def _with_lists_joined(parts: list[Json]) -> list[Json]:
    joined: list[Json] = []
    for part in parts:
        last = joined[-1] if joined else {}
        if "indent" in part and all(part[key] == last.get(key) for key in ("type", "style", "indent")):
            last["elements"] += part["elements"]
        else:
            joined.append(part)
    return joined


def _spans(node: SyntaxTreeNode, *styles: str) -> Iterator[Json]:
    for child in node.children:
        match child.type:
            case "text":
                yield from _with_links(child.content, *styles)
            case "code_inline":
                yield blocks.styled(child.content, "code", *styles)
            case "softbreak" | "hardbreak":
                yield blocks.styled("\n")
            case "link" | "image":
                yield from _undisguised(child, *styles)
            case _:
                yield from _spans(child, *styles, *filter(None, [_STYLES.get(child.type)]))


def _undisguised(link: SyntaxTreeNode, *styles: str) -> Iterator[Json]:
    """A link's label is text, and the address is shown beside it. An image is only its address."""
    address = str(link.attrs.get("href") or link.attrs.get("src") or "").removeprefix("mailto:")
    label = _text(link)
    if label and label != address and link.markup != "autolink":
        yield blocks.styled(f"{label} ", *styles)
        address = f"({address})" if address else ""
    yield from _with_links(address, *styles)


def _with_links(text: str, *styles: str) -> Iterator[Json]:
    for position, piece in enumerate(_ADDRESS.split(text)):
        yield {"type": "link", "url": piece} if position % 2 else blocks.styled(piece, *styles)


def _text(node: SyntaxTreeNode) -> str:
    return "".join(map(blocks.text_of, _spans(node)))


def _cells(table: SyntaxTreeNode) -> list[list[tables.Cell]]:
    rows = (row for section in table.children for row in section.children)
    return [[list(map(_with_line_breaks, _spans(cell))) for cell in row.children] for row in rows]


def _with_line_breaks(span: Json) -> Json:
    """A cell has no other way to break a line than HTML's."""
    is_prose = span["type"] == "text" and "code" not in span.get("style", ())
    return span | {"text": _LINE_BREAK.sub("\n", span["text"])} if is_prose else span
