"""Private replies to commands and clicks. Slack waits three seconds for one, and never sends the request again."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from bot.errors import Problem
from bot.slack import blocks
from bot.slack.api import SlackApi, SlackUnavailable
from bot.slack.blocks import Block
from bot.slack.outbox import Address, Outbox
from bot.slack.sender import Destination, send
from policy.facts import Mark
from policy.sources import Source
from storage.database import Database

log = logging.getLogger(__name__)

ACK_SECONDS = 2.2
STORING_SECONDS = 0.3
SECRET_LOST = "(A secret stood here, which Slack wouldn't let me show privately. Run the command again.)"


class Background:
    """Runs work that may take longer than Slack waits."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(_logged(work))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def finish(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=5)


async def _logged(work: Coroutine[Any, Any, None]) -> None:
    try:
        await work
    except (Problem, SlackUnavailable) as problem:
        log.warning("Could not reply to someone: %s", problem)
    except Exception:
        log.exception("Work for Slack broke off")


class Replies:
    def __init__(self, db: Database, api: SlackApi, outbox: Outbox, background: Background) -> None:
        self._db = db
        self._api = api
        self._outbox = outbox
        self._background = background

    async def send(self, to: Destination | None, person: str, content: list[Block]) -> None:
        """Replies where the person is if Slack accepts that, and otherwise by DM."""
        if to:
            with suppress(Problem, SlackUnavailable):
                await send(self._api, to, content)
                return
        content = [blocks.sentence(SECRET_LOST) if each.get("block_id") == blocks.SECRET else each for each in content]
        # A command's reply can quote anything that the person may read, and does not say where that came from.
        unknown = frozenset([Source("dm", person, "the reply to a command", Mark.OUTSIDE)])
        await self._db.write(lambda tx: self._outbox.post(tx, Address(person), content, sources=unknown))

    async def done_in_time(self, work: asyncio.Task[Any], person: str, doing: str) -> bool:
        """Waits as long as Slack allows. Work that is late goes on, and the person is told if a crash cuts it off."""
        await asyncio.wait([work], timeout=ACK_SECONDS)
        if work.done():
            return True
        doubt = blocks.paragraph(f"I was restarted while {doing} Check whether it took effect.")
        storing = asyncio.create_task(
            self._db.write(lambda tx: self._outbox.post_on_restart(tx, Address(person), doubt))
        )

        async def cancel_once_done() -> None:
            await asyncio.wait([work])
            notice = await storing
            await self._db.write(lambda tx: self._outbox.cancel(tx, notice))

        self._background.start(cancel_once_done())
        # The work itself may be what keeps the database busy.
        await asyncio.wait([storing], timeout=STORING_SECONDS)
        return False
