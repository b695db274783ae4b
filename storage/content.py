"""Content as it is stored: what comes with a request, and the parts of a message, a result or a reply."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Discriminator, Field

from policy.sources import Sources


@dataclass(frozen=True)
class Text:
    text: str
    sources: Sources = frozenset()
    kind: Literal["text"] = "text"


@dataclass(frozen=True)
class Fleeting:
    """Text that must not be stored. It lasts while one job holds its call, and is empty once read from a row."""

    text: Annotated[str, Field(exclude=True)] = ""
    sources: Sources = frozenset()
    kind: Literal["fleeting"] = "fleeting"


@dataclass(frozen=True)
class Picture:
    id: str
    """The row of `Blob` that holds it."""
    label: str
    sources: Sources
    kind: Literal["picture"] = "picture"


@dataclass(frozen=True)
class Excerpt:
    """How much of an attachment's text was shown. The text itself is a part of its own."""

    name: str
    label: str
    start: int
    end: int
    size: int
    sources: Sources
    is_search: bool = False
    kind: Literal["excerpt"] = "excerpt"


@dataclass(frozen=True)
class Upload:
    """An attachment that goes to the person with the answer."""

    attachment: str
    name: str
    sources: Sources
    kind: Literal["upload"] = "upload"


ChartForm = Literal["bar", "line", "area", "pie"]


@dataclass(frozen=True)
class Series:
    name: str
    values: tuple[float, ...]
    """There is one for each of its chart's labels."""


@dataclass(frozen=True)
class Chart:
    """A chart that goes to the person with the answer."""

    form: ChartForm
    title: str
    labels: tuple[str, ...]
    series: tuple[Series, ...]
    sources: Sources
    kind: Literal["chart"] = "chart"


Part = Annotated[Text | Fleeting | Picture | Excerpt | Upload | Chart, Discriminator("kind")]
"""A new kind of part is declared here, and `bot.parts` says how it is shown."""


def sources_of(parts: Iterable[Part]) -> Sources:
    return frozenset().union(*(part.sources for part in parts))


class Role(StrEnum):
    BEFORE = "before"
    AFTER = "after"
    """What the asker said next, which may take their request back."""
    CHOSEN = "chosen"
    TRANSCRIPT = "transcript"


class Shape(StrEnum):
    """How a message shows some words."""

    WORDS = "words"
    FORWARD = "forward"
    CELLS = "cells"
    """A table that was pasted from a spreadsheet."""
    PREVIEW = "preview"
    EMAIL = "email"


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
    shape: Shape = Shape.WORDS


@dataclass(frozen=True)
class SlackFile:
    """What a message says of a file. In a shared channel that can be its id alone."""

    id: str
    name: str
    filetype: str
    is_clip: bool
    media_type: str = ""
    is_borrowed: bool = False
    """The message only points to it, as a forward does, so those who see the message may have no right to it."""
