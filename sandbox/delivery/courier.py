"""Chooses the way to the app, holds it to the deadline, and retries events."""

import asyncio
from dataclasses import replace

from sandbox.delivery.signed_http import post_signed
from sandbox.delivery.socket_mode import SocketMode
from sandbox.wire import Envelope, Json, NotAcknowledged
from sandbox.workspace.state import Workspace


class Courier:
    def __init__(self, workspace: Workspace) -> None:
        self.sockets = SocketMode(on_change=self._note_reachability)
        self.request_url: str | None = None
        self.acknowledged: set[str] = set()
        """The `event_ts` of each event that the app has taken. For a new message, that is its `ts`."""
        self._workspace = workspace
        self._reachable = asyncio.Event()
        self._deliveries: set[asyncio.Task[None]] = set()

    @property
    def pending(self) -> int:
        """How many events are neither acknowledged nor given up."""
        return len(self._deliveries)

    @property
    def reachable(self) -> bool:
        return bool(self.request_url) or self.sockets.connected

    def use_request_url(self, url: str | None) -> None:
        self.request_url = url
        self._note_reachability()

    async def send(self, envelope: Envelope) -> Json:
        """Try once, as Slack does with commands and clicks, and return the body of the ack."""
        try:
            async with asyncio.timeout(self._workspace.settings.ack_timeout):
                if self.request_url:
                    return await post_signed(envelope, self.request_url, self._workspace.app.signing_secret)
                return await self.sockets.send(envelope)
        except TimeoutError:
            raise NotAcknowledged("The app did not respond in time.") from None

    def send_with_retries(self, envelope: Envelope) -> asyncio.Event:
        """Deliver in the background. The result is set when the first attempt ends, well or badly."""
        attempted = asyncio.Event()
        delivery = asyncio.create_task(self._deliver(envelope, attempted))
        self._deliveries.add(delivery)
        delivery.add_done_callback(self._deliveries.discard)
        delivery.add_done_callback(lambda _: attempted.set())
        return attempted

    async def stop(self) -> None:
        for delivery in self._deliveries:
            delivery.cancel()
        await asyncio.gather(*self._deliveries, return_exceptions=True)
        await self.sockets.drop()

    async def _deliver(self, envelope: Envelope, attempted: asyncio.Event) -> None:
        delays = iter(self._workspace.settings.retry_delays)
        while not await self._acknowledged(envelope):
            attempted.set()
            if (delay := next(delays, None)) is None:
                return
            await asyncio.sleep(delay)
            # Slack's retries span minutes and ours seconds, so none is spent on an app that is restarting.
            await self._reachable.wait()
            envelope = replace(envelope, retry_number=envelope.retry_number + 1)
        self.acknowledged.add(envelope.payload["event"]["event_ts"])

    async def _acknowledged(self, envelope: Envelope) -> bool:
        try:
            await self.send(envelope)
        except NotAcknowledged:
            return False
        return True

    def _note_reachability(self) -> None:
        if self.reachable:
            self._reachable.set()
        else:
            self._reachable.clear()
        self._workspace.changes.announce()
