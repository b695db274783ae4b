"""Reads `markdown` blocks: CommonMark with tables, in which Slack's mentions are still live."""

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode

from sandbox.content.references import BRACKETED, read_bare, read_bracketed
from sandbox.content.tree import Names, Node, link, words

KINDS = {
    "root": "blocks",
    "paragraph": "paragraph",
    "heading": "heading",
    "blockquote": "quote",
    "bullet_list": "bullets",
    "list_item": "item",
    "hr": "divider",
    "strong": "bold",
    "em": "italic",
    "s": "strike",
    "table": "table",
    "tr": "row",
    "th": "column",
    "td": "cell",
}


def _tokenize_reference(state: StateInline, silent: bool) -> bool:
    match = BRACKETED.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    if not silent:
        state.push("reference", "", 0).meta["match"] = match
    state.pos = match.end()
    return True


_parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_parser.inline.ruler.before("autolink", "reference", _tokenize_reference)


def read_markdown(text: str, names: Names) -> Node:
    return _read(SyntaxTreeNode(_parser.parse(text)), names)[0]


def _read(source: SyntaxTreeNode, names: Names) -> list[Node]:
    children = [node for child in source.children for node in _read(child, names)]
    match source.type:
        case "text":
            return read_bare(source.content, names, link_names=False)
        case "reference":
            return [read_bracketed(source.meta["match"], names)]
        case "softbreak" | "hardbreak":
            return [words("\n")]
        case "code_inline":
            return [Node("code", [words(source.content)])]
        case "fence" | "code_block":
            return [Node("preformatted", [words(source.content.removesuffix("\n"))])]
        case "link" | "image":  # Slack shows an image as a link to it.
            address = str(source.attrs.get("href", source.attrs.get("src")))
            return [link("".join(child.plain for child in children) or address, address)]
        case "ordered_list":
            return [Node("numbers", children, details={"start": int(source.attrs.get("start", 1))})]
        case kind if kind in KINDS:
            return [Node(KINDS[kind], children)]
        case _:
            return children
