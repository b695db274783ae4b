"""What crosses the wire: JSON objects, refusals of the app's calls, and the envelopes that are sent to it."""

from dataclasses import dataclass
from typing import Any, Literal

Json = dict[str, Any]


class Refusal(Exception):
    """Slack's `{"ok": false, "error": code}`, for a request that an app may fairly make."""

    def __init__(self, code: str, detail: str = "", **fields: Any) -> None:
        super().__init__(f"{code}: {detail}" if detail else code)
        self.code = code
        self.body: Json = {"ok": False, "error": code, **fields}
        if detail:
            self.body["response_metadata"] = {"messages": [f"[ERROR] {detail}"]}


class Violation(Refusal):
    """A refusal that is always the app's own mistake: a limit, a scope or a malformed block."""


@dataclass(frozen=True)
class Envelope:
    type: Literal["events_api", "slash_commands", "interactive"]
    payload: Json
    retry_number: int = 0


class NotAcknowledged(Exception):
    """The app was away, failed, or took too long."""
