"""Encodes what a person types, as Slack does before an app sees it."""

from sandbox.content.references import BROADCASTS, escape, read_bare
from sandbox.content.tree import Names, Node


def encode(typed: str, names: Names, *, label_people: bool = False) -> str:
    """`label_people` gives `<@U1|name>`, the form that slash commands get."""
    return "".join(_encode(node, label_people) for node in read_bare(typed, names, link_names=True))


def _encode(node: Node, label_people: bool) -> str:
    target, label = escape(node.target), escape(node.plain)
    match node.kind:
        case "link":
            return f"<{target}>" if target == label else f"<{target}|{label}>"
        case "channel":
            return f"<#{target}|{label[1:]}>"
        case "mention" if target in BROADCASTS:
            return f"<!{target}>"
        case "mention" if target.startswith("S"):
            return f"<!subteam^{target}|{label}>"
        case "mention":
            return f"<@{target}|{label[1:]}>" if label_people else f"<@{target}>"
        case _:
            return label
