"""Refuses the messages and views that Slack would refuse, with Slack's error codes."""

import json
from typing import Any

from sandbox.content.block_kit import MESSAGE_BLOCKS, VIEWS
from sandbox.content.data_blocks import TABLES, check_counts, text_length
from sandbox.content.shapes import Misshapen
from sandbox.wire import Json, Violation

POST_CHARACTERS = 40_000
UPDATE_BYTES = 4_000
LONGEST_MARKDOWN = 12_000
LONGEST_BLOCK_TEXT = 13_000
LARGEST_VIEW = 250_000


def checked_message(args: Json, *, is_update: bool = False) -> tuple[str, list[Json]]:
    """The text and the blocks in a call's arguments."""
    text, blocks = str(args.get("text") or ""), args.get("blocks") or []
    if markdown := args.get("markdown_text"):
        if text or blocks:
            raise Violation("markdown_text_conflict")
        blocks = [{"type": "markdown", "text": markdown}]
    if not text and not blocks:
        raise Violation("no_text")
    size, most = (len(text.encode(errors="replace")), UPDATE_BYTES) if is_update else (len(text), POST_CHARACTERS)
    if size > most:
        raise Violation("msg_too_long", f"text has the size {size}, over {most}")
    try:
        MESSAGE_BLOCKS(blocks, "/blocks")
        check_counts(blocks)
    except Misshapen as problem:
        raise Violation("invalid_blocks", str(problem)) from None
    if (size := sum(len(block["text"]) for block in blocks if block["type"] == "markdown")) > LONGEST_MARKDOWN:
        raise Violation("invalid_blocks", f"markdown has {size} characters, over {LONGEST_MARKDOWN}")
    # A table has a limit of its own.
    if (size := text_length([block for block in blocks if block["type"] not in TABLES])) > LONGEST_BLOCK_TEXT:
        raise Violation("msg_blocks_too_long", f"blocks have {size} characters, over {LONGEST_BLOCK_TEXT}")
    return text, blocks


def checked_view(view: Any, kind: str) -> Json:
    try:
        VIEWS[kind](view, "/view")
    except Misshapen as problem:
        raise Violation("invalid_arguments", str(problem)) from None
    if (size := len(json.dumps(view, ensure_ascii=False).encode(errors="replace"))) > LARGEST_VIEW:
        raise Violation("view_too_large", f"the view has {size} bytes, over {LARGEST_VIEW}")
    if kind == "modal" and "submit" not in view and any(block["type"] == "input" for block in view["blocks"]):
        raise Violation("invalid_arguments", "a modal with an input block must define submit")
    return dict(view)
