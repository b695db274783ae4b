"""Turns blocks and attachments into the text that a person sees, in the markup of a message's `text`."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from bot.slack.files import parse_file
from bot.slack.markup import escape, unescape
from storage.base import Json
from storage.content import SlackFile

TABLES = ("table", "data_table")
DEEPEST = 40
# Slack draws these first, in this order. Their names add nothing to their words.
LEADING = ("title", "rich_text_title", "subtitle", "label", "caption", "text", "body", "description", "fields")
# These keys steer how a block looks or behaves, and nobody sees their values.
UNSEEN = re.compile(
    r"(.*_)?(type|id|ids|icon|style|width|height|bytes|size|align|alignment|settings|config|index|color|lines)"
    r"|(thumb|thumbnail|icon|image)_url|confirm|fallback|accessibility_label|workflow|filter"
)
MENTIONS = {"user": "<@{user_id}>", "channel": "<#{channel_id}>", "usergroup": "<!subteam^{usergroup_id}>"}
NO_PREVIEW = "[no preview available]"

_BAR = re.compile(r"(<[^<>]*>)|\|")
_ESCAPED_MENTION = re.compile(r"&lt;([@#!][\w^]+(?:\|[^&\n]*)?)&gt;")
_FILE_IN_ADDRESS = re.compile(r"[/-](F[A-Z0-9]{6,})(?:/|$)")
_WORD = re.compile(r"[^\W_]+")


@dataclass
class Layout:
    """Reads one message. Apps send anything, so no key and no type is taken for granted."""

    files: list[SlackFile] = field(default_factory=list)
    """The files that what has been read points to."""
    _depth: int = 0

    def read(self, node: Any) -> str:
        if not isinstance(node, dict | list):
            return _plain(node)
        if self._depth >= DEEPEST:
            return "[More is nested here, too deep to read]"
        self._depth += 1
        text = self._block(node) if isinstance(node, dict) else lines(map(self.read, node))
        self._depth -= 1
        return text

    def attachment(self, raw: Json) -> str:
        """An attachment of the kind that is older than blocks, though it may hold some."""
        fields = (
            ": ".join(filter(None, [_plain(each.get("title")), _marked_up(each.get("value"))]))
            for each in objects(raw.get("fields"))
        )
        body = lines(
            [
                _link(raw.get("title_link"), _marked_up(raw.get("title"))) if raw.get("title") else "",
                _marked_up(raw.get("text")),
                *fields,
                self.read(raw.get("blocks")),
            ]
        )
        return lines(
            [
                _marked_up(raw.get("pretext")),
                _plain(raw.get("service_name")),
                _link(raw.get("author_link"), _plain(raw.get("author_name"))),
                body or _marked_up(raw.get("fallback")).replace(NO_PREVIEW, ""),
                self._picture(raw) if raw.get("image_url") else "",
                *map(self._control, objects(raw.get("actions"))),
                _marked_up(raw.get("footer")),
            ]
        )

    def point_to(self, file: Json) -> None:
        self.files.append(replace(parse_file(file), is_borrowed=True))

    def _block(self, node: Json) -> str:
        match kind := str(node.get("type")):
            case "mrkdwn":
                return _marked_up(node.get("text"))
            case "plain_text":
                return _plain(node.get("text"))
            case "raw_text" | "raw_number":
                return _literal(node.get("text") or node.get("value"))
            case "markdown":
                return _ESCAPED_MENTION.sub(r"<\1>", _plain(node.get("text")))
            case "rich_text_section":
                return self._spans(node)
            case "rich_text_quote":
                return "\n".join(f"&gt; {line}" for line in self._spans(node).splitlines())
            case "rich_text_preformatted":
                return f"```\n{self._spans(node)}\n```"
            case "rich_text_list":
                return self._list(node)
            case "context" | "actions":
                return " ".join(filter(None, map(self.read, objects(node.get("elements")))))
            case "image":
                return self._picture(node)
            case "video":
                about = [self.read(node.get(key)) for key in ("title", "description", "author_name", "provider_name")]
                address = _link(node.get("title_url") or node.get("video_url"))
                return _bracketed("A video, not seen", *about, _plain(node.get("alt_text")), address)
            case "file":
                return self._file(node)
            case _ if kind in TABLES:
                rows = node.get("rows")
                return lines([self.read(node.get("caption")), *map(self._row, rows if isinstance(rows, list) else ())])
            case _ if "action_id" in node or kind.endswith(("button", "buttons", "select", "checkboxes", "overflow")):
                return self._control(node)
            case _:
                return self._anything(node)

    def _anything(self, node: Json) -> str:
        """Sections, cards, charts and the blocks that Slack has yet to invent are all read this way."""
        shown = [self.read(node[key]) for key in LEADING if key in node]
        for key, value in node.items():
            if key not in LEADING and not UNSEEN.fullmatch(key) and (text := self.read(value)):
                shown.append(text if isinstance(value, dict | list) else f"{escape(key)}: {text}")
        return lines(shown)

    def _spans(self, node: Json) -> str:
        return "".join(_styled(self._span(span), span.get("style")) for span in objects(node.get("elements")))

    def _span(self, span: Json) -> str:
        kind = str(span.get("type"))
        with suppress(KeyError, TypeError, ValueError, OverflowError, OSError):
            if kind in MENTIONS:
                return MENTIONS[kind].format_map({key: _literal(value) for key, value in span.items()})
            if kind == "broadcast":
                return f"<!{_literal(span['range'])}>"
            if kind == "emoji":
                return f":{_literal(span['name'])}:"
            if kind == "date":
                return _link(span.get("url"), f"{datetime.fromtimestamp(int(span['timestamp']), UTC):%F %R} UTC")
        if "text" in span or "url" in span:
            label = span.get("text")
            return _link(span.get("url"), _literal(label) or self.read(label or span.get("label")))
        return _literal(span.get("value") or span.get("fallback")) or self._anything(span) or _bracketed(escape(kind))

    def _list(self, node: Json) -> str:
        indent, offset = (each if isinstance(each, int) else 0 for each in (node.get("indent"), node.get("offset")))
        return "\n".join(
            f"{'    ' * min(indent, 8)}{f'{number}.' if node.get('style') == 'ordered' else '•'} {self.read(item)}"
            for number, item in enumerate(objects(node.get("elements")), offset + 1)
        )

    def _row(self, row: Any) -> str:
        """Empty cells keep their place, and no cell can pose as two."""
        cells = (self.read(cell) for cell in (row if isinstance(row, list) else [row]))
        # The bar inside a link's markup is no part of the cell's words.
        safe = (_BAR.sub(lambda found: found[1] or r"\|", " ".join(cell.splitlines())) for cell in cells)
        return f"| {' | '.join(safe)} |"

    def _control(self, node: Json) -> str:
        """A button or a menu shows its labels. The values behind them are for its app alone."""
        chosen = objects([node.get("initial_option")]) + objects(node.get("initial_options"))
        groups = [node, *objects(node.get("option_groups"))]
        options = [
            _link(option.get("url"), self.read(option.get("text"))) + " (chosen)" * (option in chosen)
            for option in [each for group in groups for each in objects(group.get("options"))] or chosen
        ]
        filled = [self.read(node[key]) for key in node if key.startswith("initial_") and "option" not in key]
        label = _link(node.get("url"), self.read(node.get("text") or node.get("placeholder")))
        kind = _plain(node.get("type")).replace("_", " ").capitalize()
        return _bracketed(kind or "Button", label, *filled, *options)

    def _picture(self, node: Json) -> str:
        about = dict.fromkeys([self.read(node.get("title")) if "type" in node else "", _plain(node.get("alt_text"))])
        for file in objects([node.get("slack_file")]):
            in_address = _FILE_IN_ADDRESS.search(str(file.get("url")))
            if file_id := file.get("id") or (in_address and in_address[1]):
                self.point_to({"id": file_id})
                return _bracketed("A picture, attached as a file", *about)
        return _bracketed("A picture, not seen", *about)

    def _file(self, node: Json) -> str:
        file = next(iter(objects([node.get("file")])), {})
        name = _plain(file.get("title") or file.get("name"))
        if file_id := file.get("id") or node.get("file_id"):
            self.point_to(file | {"id": file_id})
            return _bracketed("An attached file", name)
        return _bracketed("A file kept outside Slack, not seen", name)


def objects(value: Any) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def lines(texts: Iterable[str]) -> str:
    return "\n".join(text for text in texts if text.strip())


def adds_to(text: str, other: str) -> bool:
    """Whether `text` has a word that `other` lacks."""
    return text != other and not set(_WORD.findall(text.casefold())) <= set(_WORD.findall(other.casefold()))


def _marked_up(value: Any) -> str:
    return str(value) if isinstance(value, str | int | float) and not isinstance(value, bool) else ""


def _literal(value: Any) -> str:
    return escape(_marked_up(value))


def _plain(value: Any) -> str:
    """Slack escapes plain text on some paths and not on others."""
    return escape(unescape(_marked_up(value)))


def _link(address: Any, label: str = "") -> str:
    if not (target := _plain(address).replace("|", "%7C")):
        return label
    if "<" in label or ">" in label:
        return f"{label} (<{target}>)"
    return f"<{target}|{label}>" if label else f"<{target}>"


def _styled(text: str, style: Any) -> str:
    """Of the styles, only code and strikethrough change what words mean."""
    for name, sign in (("code", "`"), ("strike", "~")):
        if isinstance(style, dict) and style.get(name):
            text = f"{sign}{text}{sign}"
    return text


def _bracketed(what: str, *about: str) -> str:
    details = "; ".join(filter(None, about))
    return f"[{what}: {details}]" if details else f"[{what}]"
