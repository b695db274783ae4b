"""Shows that a request is being worked on, by a reaction to it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from bot.slack.api import SlackApi, SlackRefused, SlackUnavailable

REACTION = "eyes"
# A quick answer needs no sign, and saves two calls against Slack's rate limit.
QUIET_SECONDS = 0.4

_showing: set[asyncio.Task[None]] = set()


@asynccontextmanager
async def working_on(api: SlackApi, channel: str | None, ts: str | None, *, at_once: bool) -> AsyncIterator[None]:
    """The work never waits for the reaction, and goes on without it if Slack refuses."""
    finished = asyncio.Event()

    async def react(method: str) -> None:
        with suppress(SlackRefused, SlackUnavailable):
            await api.write(method, channel=channel, timestamp=ts, name=REACTION)

    async def show() -> None:
        await react("reactions.add")
        await finished.wait()
        await react("reactions.remove")

    def start() -> None:
        if channel and ts:
            task = asyncio.create_task(show())
            _showing.add(task)
            task.add_done_callback(_showing.discard)

    timer = asyncio.get_running_loop().call_later(0 if at_once else QUIET_SECONDS, start)
    try:
        yield
    finally:
        timer.cancel()
        finished.set()
