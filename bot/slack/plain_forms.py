"""Sends tables and charts in a plain form wherever Slack does not draw them."""

import logging
from collections import Counter
from collections.abc import Awaitable, Callable

from bot.slack import blocks
from bot.slack.api import SlackRefused
from bot.slack.blocks import DRAWN, Block

log = logging.getLogger(__name__)


async def drawn_or_plain(
    content: list[Block], attempt: Callable[[list[Block]], Awaitable[str | None]], *, can_draw: bool
) -> str | None:
    """Makes a second attempt only after a refusal, which proves that the first showed nothing.

    A refusal is not remembered. Slack does not say whether the plan lacks the block or this one message is at fault.
    """
    content = _with_plain(content, can_draw=can_draw)
    try:
        return await attempt(content)
    except SlackRefused as refusal:
        if not (kinds := {block["type"] for block in content} & DRAWN.keys()):
            raise
        log.info("Slack refused a message with %s: %s", " and ".join(sorted(kinds)), refusal.code)
    return await attempt(_with_plain(content, can_draw=False))


def _with_plain(content: list[Block], *, can_draw: bool) -> list[Block]:
    """Even where they can be drawn, those beyond what one message takes are replaced."""
    shown: list[Block] = []
    seen: Counter[str | None] = Counter()
    for block in content:
        family = DRAWN.get(block["type"])
        seen[family] += 1
        if family and (not can_draw or seen[family] > blocks.MOST_DRAWN[family]):
            first, *rest = blocks.plain_form(block)
            # A lost post is found again by its first block's id.
            shown += [first | ({"block_id": block["block_id"]} if "block_id" in block else {}), *rest]
        else:
            shown.append(block)
    return shown
