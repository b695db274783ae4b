"""Reads `rich_text` blocks, in which text is only ever text."""

from sandbox.content.tree import Names, Node, channel_link, link, mention, words
from sandbox.wire import Json

STYLES = ("code", "bold", "italic", "strike")


def read_rich_text(block: Json, names: Names) -> Node:
    return Node("blocks", [_read_part(part, names) for part in block["elements"]])


def _read_part(part: Json, names: Names) -> Node:
    if part["type"] == "rich_text_list":
        items = [Node("item", [_read_part(section, names)]) for section in part["elements"]]
        details = {"start": part.get("offset", 0) + 1, "indent": part.get("indent", 0)}
        return Node("numbers" if part["style"] == "ordered" else "bullets", items, details=details)
    spans = [_apply_styles(_read_span(span, names), span.get("style", {})) for span in part["elements"]]
    if part["type"] == "rich_text_preformatted":
        return Node("preformatted", spans)
    paragraph = Node("paragraph", spans)
    return Node("quote", [paragraph]) if part["type"] == "rich_text_quote" else paragraph


def _read_span(span: Json, names: Names) -> Node:
    match span["type"]:
        case "link":
            return link(span.get("text") or span["url"], span["url"])
        case "user":
            return mention(span["user_id"], names)
        case "usergroup":
            return mention(span["usergroup_id"], names)
        case "broadcast":
            return mention(span["range"], names)
        case "channel":
            return channel_link(span["channel_id"], names)
        case "emoji":
            return words(f":{span['name']}:")
        case _:
            return Node("literal", text=span.get("text") or span.get("fallback", ""))


def _apply_styles(node: Node, style: Json) -> Node:
    for name in STYLES:
        if style.get(name):
            node = Node(name, [node])
    return node
