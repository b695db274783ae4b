"""Cursor paging, as awkward as Slack allows it to be."""

import re
from collections.abc import Sequence
from typing import TypeVar

from sandbox.api.call import Call
from sandbox.wire import Json, Refusal, Violation

T = TypeVar("T")

CURSOR = re.compile(r"(?P<step>page|gap)-(?P<offset>\d+)")
DEFAULT_LIMIT = 100


def paginate(call: Call, items: Sequence[T]) -> tuple[Sequence[T], Json]:
    """This call's page, and the fields that lead to the next. The second of several pages is empty."""
    cursor = CURSOR.fullmatch(str(call.args.get("cursor") or "page-0"))
    if cursor is None:
        raise Refusal("invalid_cursor")
    limit = str(call.args.get("limit") or 0)
    if not limit.isdecimal():
        raise Violation("invalid_limit")
    start = int(cursor["offset"])
    if cursor["step"] == "gap":
        return [], _leading_to(f"page-{start}")
    end = start + min(int(limit) or DEFAULT_LIMIT, call.workspace.settings.page_size)
    step = "gap" if start == 0 else "page"
    return items[start:end], _leading_to(f"{step}-{end}" if end < len(items) else "")


def _leading_to(cursor: str) -> Json:
    return {"has_more": bool(cursor), "response_metadata": {"next_cursor": cursor}}
