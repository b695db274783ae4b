"""Makes one post for a person, and finds out what became of it."""

import time
from contextlib import suppress
from functools import partial
from typing import Annotated

from pydantic import Field

from bot.errors import OutcomeUnknown, Problem
from bot.outages import PATIENCE_SECONDS, outlasting_outages
from bot.slack import blocks
from bot.slack.api import SlackApi, SlackRefused, SlackUnavailable
from bot.slack.blocks import Block
from bot.slack.lost_posts import find_tagged, tagged
from bot.slack.sender import Post, send
from bot.tools.tool import Services
from storage.notices import Notice
from storage.transaction import Transaction

POST_CHARACTERS = 4000

PostText = Annotated[
    str, Field(min_length=1, max_length=POST_CHARACTERS, description=f"Markdown, up to {POST_CHARACTERS:,} characters.")
]


def check_fits(content: list[Block]) -> None:
    if len(blocks.batches(content)) > 1:
        raise Problem("That doesn't fit in one message. Use less text, or fewer paragraphs.")


async def post_once(services: Services, to: Post, notice: Notice) -> None:
    """The notice is stored as sent, so that the post keeps its sources when it is read back.

    Raises `SlackUnavailable` only if nothing was posted.
    """
    notice.ts = await _send(services.api, to, notice)

    def keep(tx: Transaction) -> None:
        if not tx.get(Notice, notice.id):
            tx.insert(notice)

    # The post has been made, so a database outage is waited out, and does not make its outcome unknown.
    await outlasting_outages(partial(services.db.write, keep))


async def _send(api: SlackApi, to: Post, notice: Notice) -> str | None:
    began, tag = time.time(), notice.id
    try:
        return await send(api, to, tagged(notice.blocks, tag), notice.text)
    except SlackRefused as refusal:
        why = str(refusal) if refusal.needed else f"Slack wouldn't let me post there ({refusal.code})."
        raise Problem(f"{why} Nothing was posted.") from None
    except SlackUnavailable as error:
        if error.retry_after:
            raise
        failure = error
    with suppress(SlackUnavailable):
        if ts := await outlasting_outages(partial(find_tagged, api, to, tag, since=began), patience=PATIENCE_SECONDS):
            return ts
    # Unless Slack turned the post away, it may yet appear, so not finding it proves nothing.
    raise OutcomeUnknown("Slack didn't confirm the post.") if failure.in_doubt else failure
