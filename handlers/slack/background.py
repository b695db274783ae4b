"""Work that may take longer than the three seconds that Slack allows for an acknowledgement."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

from bot.errors import Problem
from bot.slack.api import SlackUnavailable

log = logging.getLogger(__name__)


class Background:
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
