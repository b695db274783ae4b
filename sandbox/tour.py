"""The steps that the page offers to a newcomer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Suggestion:
    """One click has `person` send `text`, which may be a slash command, to `channel` (a name, or "dm")."""

    title: str
    note: str = ""
    person: str = "priya"
    channel: str = "dm"
    text: str = ""
