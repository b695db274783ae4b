"""The given routes and the health checks, on uvicorn."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import sqlalchemy as sa
import uvicorn
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from storage import policies
from storage.database import Database, DatabaseUnavailable


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals stop the whole app, in order, and not this part alone."""
        yield


@asynccontextmanager
async def serving_http(
    listener: socket.socket, routes: list[Route], db: Database, slack_socket: SocketModeClient | None
) -> AsyncIterator[None]:
    async def healthz(_request: Request) -> Response:
        return PlainTextResponse("ok")

    async def readyz(_request: Request) -> Response:
        if slack_socket and not await slack_socket.is_connected():
            return PlainTextResponse("The socket to Slack is down.", 503)
        try:
            await db.read(policies.version)
        except (DatabaseUnavailable, sa.exc.DBAPIError):
            return PlainTextResponse("The database is out of reach.", 503)
        return PlainTextResponse("ok")

    routes = [*routes, Route("/healthz", healthz), Route("/readyz", readyz)]
    config = uvicorn.Config(
        Starlette(routes=routes),
        lifespan="off",
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=5,
    )
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await serving
