"""Content as it is stored: what comes with a request, and the parts of a message, a result or a reply."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from policy.sources import Sources


@dataclass(frozen=True)
class Text:
    text: str
    sources: Sources = frozenset()
    kind: Literal["text"] = "text"


@dataclass(frozen=True)
class Attachment:
    """A file that a tool has made. The model gets it with the result, and the person with the answer."""

    name: str
    text: str
    sources: Sources
    kind: Literal["attachment"] = "attachment"


Part = Text | Attachment
"""A new kind of part is declared here, and `bot.parts` says how it is shown."""


def sources_of(parts: Iterable[Part]) -> Sources:
    return frozenset().union(*(part.sources for part in parts))


class Role(StrEnum):
    BEFORE = "before"
    AFTER = "after"
    """What the asker said next, which may take their request back."""
    CHOSEN = "chosen"
    TRANSCRIPT = "transcript"


@dataclass(frozen=True)
class Quote:
    """Words that come with a message or a request. Their source is worked out when they are read."""

    user: str | None
    """Their author, who decides their mark. It is `None` for an app or a stranger."""
    text: str
    name: str | None = None
    """The speaker's name in a transcript, if that is all that is known."""
    role: Role = Role.BEFORE
    posted_as: str | None = None
    """If an app posted them, the account that it used: its bot's, or that of a person whose token it holds."""


@dataclass(frozen=True)
class SlackFile:
    """What a message says of a file. In a shared channel that can be its id alone."""

    id: str
    name: str
    filetype: str
    is_clip: bool
    media_type: str = ""
