"""Words that don't fit, and how to repeat them to whoever typed them."""

import re

from bot.errors import Problem
from bot.wording import clip

_LABELLED_MENTION = re.compile(r"<(?:([@#])|!subteam\^)\w+\|([^<>]+)>", re.IGNORECASE)


class Mistake(Problem):
    """The words don't fit the command, so its usage is shown with this."""


def as_seen(typed: str) -> str:
    """With names where Slack sent ids."""
    return _LABELLED_MENTION.sub(r"\1\2", typed)


def quoted(typed: str) -> str:
    return f"“{clip(as_seen(typed), 60)}”"
