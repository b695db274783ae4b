"""A call as its card shows it to people. It is stored with the card, so that a later result cannot change it."""

from dataclasses import dataclass, replace
from enum import StrEnum


class Form(StrEnum):
    FIELD = "field"
    PROSE = "prose"
    """The text of an email or a message."""
    CODE = "code"


@dataclass(frozen=True)
class Name:
    """What an app called an id in an earlier result. It is outside text."""

    id: str
    name: str


@dataclass(frozen=True)
class Line:
    label: str
    value: str
    form: Form = Form.FIELD
    before: str | None = None
    """The text that `value` replaces, if the input gives both."""
    names: tuple[Name, ...] = ()


@dataclass(frozen=True)
class Face:
    tool: str
    lines: tuple[Line, ...]
    """Together they hold every value of the input, with its secrets masked."""
    exact: str
    """The input as JSON, with its secrets masked."""
    app: str = ""
    action: str = ""
    """For an app's tool, the card's sentence without the main argument."""
    against_reading: str = ""
    """How an overwrite differs from what the conversation read earlier."""

    @property
    def names(self) -> list[Name]:
        return [name for line in self.lines for name in line.names]

    @property
    def input_only(self) -> "Face":
        """Without anything that earlier results supplied."""
        return replace(self, lines=tuple(replace(line, names=()) for line in self.lines), against_reading="")
