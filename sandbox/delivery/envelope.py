"""One attempt to hand something to the app."""

from dataclasses import dataclass
from typing import Literal

from sandbox.wire import Json


@dataclass(frozen=True)
class Envelope:
    type: Literal["events_api", "slash_commands", "interactive"]
    payload: Json
    retry_number: int = 0


class NotAcknowledged(Exception):
    """The app was away, failed, or took too long."""
