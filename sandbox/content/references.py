"""Links and mentions inside text: the `<…>` forms, and the bare forms that Slack turns into them."""

import html
import re

from sandbox.content.tree import Names, Node, channel_link, link, mention, words

BROADCASTS = ("here", "channel", "everyone")
# Slack knows every top-level domain. These few are enough to show an app what it would be sent.
COMMON_TLDS = ("com", "org", "net", "edu", "gov", "io", "ai", "app", "dev", "co", "uk", "de")

BRACKETED = re.compile(
    r"<(?P<target>[@#][A-Z0-9]+|![^<>|\n]+|(?:[a-zA-Z][a-zA-Z0-9+.-]*://|mailto:|tel:)[^<>|\s]+)"
    r"(?:\|(?P<label>[^<>]*))?>"
)
UP_TO_PUNCTUATION = r"[^\s<>|]*[^\s<>|.,;:!?)\]'\"*_`]"
HOST = rf"(?<![\w@./-])(?i:(?:[a-z0-9-]+\.)+(?:{'|'.join(COMMON_TLDS)}))(?![\w-]|\.\w)"
BARE = re.compile(
    rf"(?P<url>\bhttps?://{UP_TO_PUNCTUATION})"
    r"|(?P<email>(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+)"
    rf"|(?P<domain>\bwww\.{UP_TO_PUNCTUATION}|{HOST}(?:(?=[/?]|:\d){UP_TO_PUNCTUATION})?)"
    r"|(?<![\w&])(?P<sigil>[@#])(?P<name>\w(?:[\w.-]*\w)?)"
)


def escape(text: str) -> str:
    return html.escape(text, quote=False)


def unescape(text: str) -> str:
    """Slack knows these three entities and no others."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def read_bracketed(match: re.Match[str], names: Names) -> Node:
    target, label = unescape(match["target"]), unescape(match["label"] or "")
    sigil, rest = target[0], target[1:]
    if sigil == "#":
        return channel_link(rest, names)
    if sigil == "@" or (sigil == "!" and rest in BROADCASTS):
        return mention(rest, names)
    if target.startswith("!subteam^"):
        return mention(rest.removeprefix("subteam^"), names)
    if sigil == "!":
        return words(label or f"<{rest}>")  # A date shows as its fallback text.
    return link(label or target, target)


def read_bare(text: str, names: Names, *, link_names: bool) -> list[Node]:
    """Make links of bare addresses and, with `link_names`, mentions of bare names."""
    nodes, position = [], 0
    for match in BARE.finditer(text):
        if node := _read_bare_match(match, names, link_names=link_names):
            nodes += [words(text[position : match.start()]), node]
            position = match.end()
    return [*nodes, words(text[position:])]


def _read_bare_match(match: re.Match[str], names: Names, *, link_names: bool) -> Node | None:
    if url := match["url"]:
        return link(url, url)
    if domain := match["domain"]:
        return link(domain, f"http://{domain}")
    if email := match["email"]:
        return link(email, f"mailto:{email}")
    if not link_names:
        return None
    sigil, name = match["sigil"], match["name"]
    if sigil == "@" and name in BROADCASTS:
        return mention(name, names)
    if target := names.id_of(sigil, name):
        return mention(target, names) if sigil == "@" else channel_link(target, names)
    return None
