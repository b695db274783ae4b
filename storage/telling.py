"""What a card offers to tell the thread in which its request was made. It is fixed when the card is raised."""

from dataclasses import dataclass
from enum import StrEnum

from storage.base import Json


class TellingState(StrEnum):
    OFFERED = "offered"
    CHOSEN = "chosen"
    TOLD = "told"
    REFUSED = "refused"


@dataclass(frozen=True)
class Telling:
    channel: str
    thread: str | None
    where: str
    """The channel's name."""
    asker: str
    readers: Json
    """Who could read the channel when the card was raised."""
    is_private: bool
    """The card draws on something that not all of them can read."""
    state: TellingState = TellingState.OFFERED
