"""Makes one post for a person, and finds out what became of it."""

import time
from contextlib import suppress
from functools import partial

from bot.errors import OutcomeUnknown, Problem
from bot.jobs import outlasting_outages
from bot.slack.api import TOKEN_ERRORS, SlackApi, SlackRefused, SlackUnavailable
from bot.slack.blocks import Block
from bot.slack.lost_posts import find_tagged, tagged
from bot.slack.sender import Post, send
from bot.tools.tool import Services, TooSoon
from storage.notices import Notice
from storage.transaction import Transaction

TURNED_AWAY = "Slack turned me away for now, so nothing was posted. Try again in a moment."


async def post_once(services: Services, to: Post, notice: Notice) -> None:
    """The notice is stored as sent, so that the post keeps its sources when it is read back."""
    notice.ts = await _send(services.api, to, notice.blocks, notice.id)

    def keep(tx: Transaction) -> None:
        if not tx.get(Notice, notice.id):
            tx.insert(notice)

    # The post is made, and must not be called unknown because the database is away.
    await outlasting_outages(partial(services.db.write, keep))


async def _send(api: SlackApi, to: Post, content: list[Block], tag: str) -> str | None:
    began = time.time()
    try:
        return await send(api, to, tagged(content, tag))
    except SlackRefused as refusal:
        raise Problem(f"Slack wouldn't let me post there ({refusal.code}). Nothing was posted.") from None
    except SlackUnavailable as error:
        if error.retry_after:
            raise TooSoon(TURNED_AWAY, error.retry_after) from None
        if error.cause == "ratelimited" or error.cause in TOKEN_ERRORS:
            raise Problem(TURNED_AWAY) from None
    with suppress(SlackUnavailable):
        if ts := await find_tagged(api, to, tag, since=began):
            return ts
    # Slack may yet show it, so not finding it proves nothing.
    raise OutcomeUnknown("Slack didn't confirm the post.")
