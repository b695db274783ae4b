"""The steps that the page offers to a newcomer."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Suggestion:
    """One click has `person` send `text`, which may be a slash command, to `channel` (a name, or "dm").

    With `huddle`, a script of speakers' names and their words, `person` starts a huddle and sends `text` to its
    thread. The script is then spoken, and the huddle ends. With `home`, the step opens the Home tab instead.
    """

    title: str
    note: str = ""
    person: str = "priya"
    channel: str = "dm"
    text: str = ""
    huddle: Sequence[tuple[str, str]] = ()
    home: bool = False
