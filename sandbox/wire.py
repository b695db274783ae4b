"""The two shapes that cross the wire: a JSON object and a refusal."""

from typing import Any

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
