"""Undoes the markup in which Slack delivers what people type."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

from bot.slack.identity import Person, Standing

_SPECIAL = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_MENTION = re.compile(r"<@([UW][A-Z0-9_]+)(?:\|[^<>]*)?>")
_DATE = re.compile(r"!date\^([0-9]{1,11})\^")


def mentioned(text: str) -> set[str]:
    return set(_MENTION.findall(text))


def as_typed(text: str, people: Mapping[str, Person]) -> str:
    """The text as its writer saw it, with `@handle` for each mention."""

    def plain(found: re.Match[str]) -> str:
        target, label = found[1], found[2]
        if target.startswith("@"):
            person = people.get(target[1:])
            # Another organisation's handles can equal ours.
            return f"@{person.handle}" if person and person.standing is not Standing.OUTSIDER else target
        if target.startswith("#"):
            return f"#{label}" if label else target
        if date := _DATE.match(target):
            # Slack shows the time itself. The label is only for clients that cannot, and may say anything.
            return f"{datetime.fromtimestamp(int(date[1]), UTC):%F %R} UTC"
        if target.startswith("!"):
            return label or f"@{target[1:]}"
        return _address(target, label)

    return unescape(_SPECIAL.sub(plain, text))


def without_links(text: str) -> str:
    """Unwrap addresses, but keep the mentions, whose ids a command needs."""

    def plain(found: re.Match[str]) -> str:
        return found[0] if found[1].startswith(("@", "#", "!")) else _address(found[1], found[2])

    return unescape(_SPECIAL.sub(plain, text))


def with_names(text: str, people: Mapping[str, Person]) -> str:
    """A model's `<@U1>` becomes a name, which notifies nobody."""
    return _MENTION.sub(lambda found: f"@{people[found[1]].name}" if found[1] in people else found[0], text)


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _address(target: str, label: str | None) -> str:
    bare = re.sub(r"^(mailto:|tel:|https?://)", "", target)
    if not label:
        return target.removeprefix("mailto:")
    if target.startswith("tel:") or label.lower().rstrip("/") in (bare.lower().rstrip("/"), target.lower()):
        return label
    return f"{label} ({target.removeprefix('mailto:')})"
