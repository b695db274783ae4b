"""`/healthz`, `/readyz` and `/metrics`."""

import asyncio
import time
from contextlib import suppress

from prometheus_client import CONTENT_TYPE_LATEST, Gauge, generate_latest
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from bot.outages import LONGEST_PAUSE_SECONDS
from bot.slack.cache import Cache
from bot.telemetry import count_from_zero
from storage import policies
from storage.database import Database
from storage.health import OUT_OF_REACH, backlog, probe_write

DATABASE_SECONDS = 2
TAKES_NO_WRITES = "The database takes no writes. Its disk may be full."

READY = Gauge("behalf_ready", "Whether /readyz passes")
CARDS = Gauge("behalf_cards_waiting", "Cards that wait for a decision, on all servers")
UNSENT = Gauge("behalf_messages_unsent", "Messages that Slack has yet to take, on all servers")


def health_routes(db: Database, slack_socket: SocketModeClient | None) -> list[Route]:
    count_from_zero()
    # Only a write shows a full disk. Anyone can ask for this page, so it makes at most one a second.
    probes = Cache(lambda _key: db.write(probe_write, urgent=True), max_age=1)

    async def fault() -> str | None:
        if slack_socket and not await slack_socket.is_connected():
            return "The socket to Slack is down."
        try:
            await asyncio.wait_for(db.read(policies.version), DATABASE_SECONDS)
        except OUT_OF_REACH:
            return "The database is out of reach."
        try:
            await asyncio.wait_for(probes.get(), DATABASE_SECONDS)
        except OUT_OF_REACH:
            return TAKES_NO_WRITES
        # A nearly full disk can take the probe, and still refuse the work that is being tried again.
        has_just_failed = time.monotonic() - db.write_failed_at <= LONGEST_PAUSE_SECONDS + 1
        return TAKES_NO_WRITES if db.is_sqlite and has_just_failed else None

    async def healthz(_request: Request) -> Response:
        return PlainTextResponse("ok")

    async def readyz(_request: Request) -> Response:
        cause = await fault()
        return PlainTextResponse(cause, 503) if cause else PlainTextResponse("ok")

    async def metrics(_request: Request) -> Response:
        READY.set(await fault() is None)
        with suppress(*OUT_OF_REACH):
            cards, unsent = await asyncio.wait_for(db.read(backlog), DATABASE_SECONDS)
            CARDS.set(cards)
            UNSENT.set(unsent)
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return [Route("/healthz", healthz), Route("/readyz", readyz), Route("/metrics", metrics)]
