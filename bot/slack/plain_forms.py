"""Sends tables and charts in a plain form wherever Slack does not draw them."""

import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from weakref import WeakKeyDictionary

from bot.slack import blocks
from bot.slack.api import SlackApi, SlackRefused
from bot.slack.blocks import DRAWN, Block

log = logging.getLogger(__name__)

REMEMBERED_SECONDS = 60 * 60
# These are about one message, and say nothing of what the workspace can draw.
TOO_LONG = ("msg_too_long", "msg_blocks_too_long")

_refusals: WeakKeyDictionary[SlackApi, dict[str, float]] = WeakKeyDictionary()
"""For each workspace, the types of block that it has refused, and when to try each again."""


async def drawn_or_plain(
    api: SlackApi, content: list[Block], attempt: Callable[[list[Block]], Awaitable[str | None]], *, can_draw: bool
) -> str | None:
    """Makes a second attempt only after a refusal, which proves that the first showed nothing."""
    now, refused_until = time.monotonic(), _refusals.setdefault(api, {})
    refused = [kind for kind, until in refused_until.items() if now < until]
    content = _with_plain(content, refused if can_draw else DRAWN)
    kinds = {block["type"] for block in content} & DRAWN.keys()
    try:
        return await attempt(content)
    except SlackRefused as refusal:
        if not kinds:
            raise
        log.info("Slack refused a message with %s: %s", " and ".join(sorted(kinds)), refusal.code)
        # Slack does not document its code for a block that a plan lacks, so any other code may mean that.
        if refusal.code not in TOO_LONG:
            refused_until |= dict.fromkeys(kinds, now + REMEMBERED_SECONDS)
    try:
        return await attempt(_with_plain(content, DRAWN))
    except SlackRefused:
        # The blocks were not the cause after all.
        refused_until |= dict.fromkeys(kinds, now)
        raise


def _with_plain(content: list[Block], kinds: Collection[str]) -> list[Block]:
    """Replaces the blocks of these kinds, and any beyond what one message takes."""
    shown: list[Block] = []
    seen: Counter[str | None] = Counter()
    for block in content:
        family = DRAWN.get(block["type"])
        seen[family] += 1
        if family and (block["type"] in kinds or seen[family] > blocks.MOST_DRAWN[family]):
            first, *rest = blocks.plain_form(block)
            # A lost post is found again by its first block's id.
            shown += [first | ({"block_id": block["block_id"]} if "block_id" in block else {}), *rest]
        else:
            shown.append(block)
    return shown
