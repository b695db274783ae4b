"""A line of talk, whichever transcript it came from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    key: str
    """Tells this line from the others of its transcript."""
    speaker: str
    """A Slack user id or a bare name, as the transcript gives it. Empty if it gives none."""
    text: str
    at: float
    """Seconds from the start."""
