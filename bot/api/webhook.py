"""Stores the webhook's events, then sends each until it is taken. Nothing else ever waits for the receiver."""

import asyncio
import logging
import time
from datetime import UTC, datetime

import httpx2
import standardwebhooks

from bot.api.events import waiting_event
from bot.api.receiver import has_receiver, load_receiver
from bot.connections.vault import Vault
from bot.errors import Problem
from bot.network import Network, PrivateAddress
from storage.api import WebhookEvent
from storage.database import Database, DatabaseUnavailable
from storage.transaction import Transaction

log = logging.getLogger(__name__)

AT_ONCE = 4
ANSWER_SECONDS = 10
LONGEST_PAUSE_SECONDS = 60 * 60
GIVE_UP_SECONDS = 24 * 60 * 60


class Webhook:
    def __init__(self, db: Database, vault: Vault, network: Network) -> None:
        self._db = db
        self._vault = vault
        self._network = network
        self._worker: asyncio.Task[None] | None = None

    async def card_raised(self, card_id: str) -> None:
        def store(tx: Transaction) -> None:
            if event := waiting_event(tx, card_id):
                tx.insert(event)

        if await self._db.read(has_receiver):
            await self._db.write(store)
            await self.send_due()

    async def send_due(self) -> None:
        """Starts the sending, and does not wait for it."""
        if await self._db.read(_due) and (self._worker is None or self._worker.done()):
            self._worker = asyncio.create_task(self._drain())

    def wind_back(self, tx: Transaction) -> None:
        """After the clock has gone back, so that no event waits for it to catch up."""
        tx.update(WebhookEvent, WebhookEvent.due_at > time.time(), due_at=time.time())

    def close(self) -> None:
        if self._worker:
            self._worker.cancel()

    async def _drain(self) -> None:
        try:
            while claimed := await self._db.write(_claim):
                await asyncio.gather(*map(self._deliver, claimed))
        except DatabaseUnavailable as error:
            log.warning("The database is out of reach; the webhook's events will be tried again: %s", error.cause)

    async def _deliver(self, event: WebhookEvent) -> None:
        failure = await self._post(event)
        again_at = time.time() + min(2**event.attempts, LONGEST_PAUSE_SECONDS)
        is_given_up = bool(failure) and again_at > event.created_at + GIVE_UP_SECONDS
        if is_given_up:
            log.warning("The webhook's event %s is given up after a day: %s", event.id, failure)
        due_at = again_at if failure and not is_given_up else None
        await self._db.write(
            lambda tx: tx.update(WebhookEvent, WebhookEvent.id == event.id, due_at=due_at, failure=failure)
        )

    async def _post(self, event: WebhookEvent) -> str:
        """Why it failed, or nothing."""
        try:
            receiver = await self._db.read(lambda tx: load_receiver(tx, self._vault))
            if receiver is None:
                return "No webhook is set."
            message_id, now = f"msg_{event.id}", datetime.now(UTC)
            headers = {
                "content-type": "application/json",
                "webhook-id": message_id,
                "webhook-timestamp": str(int(now.timestamp())),
                "webhook-signature": standardwebhooks.Webhook(receiver.secret).sign(message_id, now, event.body),
            }
            async with (
                asyncio.timeout(ANSWER_SECONDS),
                self._network.client(ANSWER_SECONDS) as client,
                # As a stream, so that the answer's body is never read.
                client.stream("POST", receiver.url, content=event.body, headers=headers) as response,
            ):
                return "" if response.is_success else f"It answered HTTP {response.status_code}."
        except (Problem, PrivateAddress) as refusal:
            return str(refusal)
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError):
            return f"It could not be reached, or did not answer in {ANSWER_SECONDS} seconds."


def _due(tx: Transaction) -> list[WebhookEvent]:
    return tx.all(WebhookEvent, WebhookEvent.due_at <= time.time(), order_by=[WebhookEvent.due_at], limit=AT_ONCE)


def _claim(tx: Transaction) -> list[WebhookEvent]:
    """No other process sends these meanwhile. If this one dies, they fall due again."""
    held_until = time.time() + ANSWER_SECONDS + 2
    due = _due(tx)
    for event in due:
        tx.update(WebhookEvent, WebhookEvent.id == event.id, attempts=event.attempts + 1, due_at=held_until)
    return due
