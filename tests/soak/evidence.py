"""What the outside did and saw, as plain values. It is all that the checker is given."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Press:
    person: str
    label: str
    effects_before: dict
    """How many mails and app calls had arrived by then."""


@dataclass(frozen=True)
class Shown:
    text: str
    buttons: list


@dataclass
class Request:
    token: str
    asker: str
    in_dm: bool
    aim: tuple | None
    """The kind and place of the change that was asked for."""
    means_to: tuple
    """The asker's own buttons, should a card come."""
    acknowledged: bool = False
    presses: list = field(default_factory=list)
    thread: list = field(default_factory=list)
    """Behalf's messages in the request's thread, as they stood at the end."""


@dataclass(frozen=True)
class Effect:
    kind: str
    """mail, app, post or task."""
    place: str
    """The recipient, tool, channel or project."""
    text: str
    number: int = 0
    """Its place in the order of arrival of its kind."""


@dataclass(frozen=True)
class Evidence:
    requests: list
    effects: list
    sent_to_slack: list
    """The channel's name and the text of every call, also of those that failed or were edited later."""
    answered_by_dm: dict = field(default_factory=dict)
    """For each person, how many answers came to their DM that were asked for in a channel."""
