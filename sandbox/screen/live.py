"""Sends each open page a new picture whenever the workspace changes."""

import asyncio
import json
from contextlib import suppress

from aiohttp import web

from sandbox.changes import ChangeSignal
from sandbox.screen.picture import Picture

FRAME_SECONDS = 0.02  # Changes come in bursts, and one picture does for a burst.
CLOSE_SECONDS = 0.1


class LiveUpdates:
    def __init__(self, picture: Picture, changes: ChangeSignal) -> None:
        self._picture = picture
        self._changes = changes
        self._pages: set[web.WebSocketResponse] = set()

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        page = web.WebSocketResponse(timeout=CLOSE_SECONDS)
        await page.prepare(request)
        self._pages.add(page)
        sending = asyncio.create_task(self._keep_current(page))
        try:
            await page.receive()  # A page never speaks, so this waits for it to leave.
        finally:
            sending.cancel()
            self._pages.discard(page)
        return page

    async def stop(self) -> None:
        await asyncio.gather(*(page.close() for page in self._pages))

    async def _keep_current(self, page: web.WebSocketResponse) -> None:
        shown = ""
        with suppress(ConnectionError):
            while True:
                next_change = self._changes.upcoming
                if (current := json.dumps(self._picture.take())) != shown:
                    await page.send_str(shown := current)
                await next_change.wait()
                await asyncio.sleep(FRAME_SECONDS)
