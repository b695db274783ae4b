"""The server's end of Socket Mode."""

import asyncio
import secrets
import uuid
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from weakref import WeakKeyDictionary

from aiohttp import WSMsgType, web

from sandbox.installation import APP_ID
from sandbox.wire import Envelope, Json, NotAcknowledged

MOST_CONNECTIONS = 10
CLOSE_SECONDS = 0.1


class SocketMode:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._tickets: set[str] = set()
        # Each connection, with the acks it owes by envelope id. A connection that ends answers None.
        self._connections: dict[web.WebSocketResponse, dict[str, asyncio.Future[Json | None]]] = {}
        self._transports: WeakKeyDictionary[web.WebSocketResponse, asyncio.Transport] = WeakKeyDictionary()
        self._turns = count()

    @property
    def connected(self) -> bool:
        return bool(self._connections)

    @property
    def connections(self) -> int:
        return len(self._connections)

    def issue_ticket(self) -> str:
        ticket = secrets.token_hex(16)
        self._tickets.add(ticket)
        return ticket

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        if request.query.get("ticket") not in self._tickets:
            raise web.HTTPUnauthorized
        socket = web.WebSocketResponse(timeout=CLOSE_SECONDS)  # It answers pings by itself.
        await socket.prepare(request)
        if len(self._connections) == MOST_CONNECTIONS:
            await socket.send_json({"type": "disconnect", "reason": "too_many_websockets"})
            return socket
        owed = self._connections[socket] = {}
        if request.transport:
            self._transports[socket] = request.transport
        try:
            await socket.send_json(
                {
                    "type": "hello",
                    "num_connections": len(self._connections),
                    "connection_info": {"app_id": APP_ID},
                }
            )
            self._on_change()
            async for frame in socket:
                ack = frame.json() if frame.type is WSMsgType.TEXT else {}
                if (waiter := owed.get(ack.get("envelope_id", ""))) and not waiter.done():
                    waiter.set_result(ack.get("payload") or {})
        except ConnectionError:
            pass  # The app went away while its ping was being answered.
        finally:
            self._forget(socket)
        return socket

    async def send(self, envelope: Envelope) -> Json:
        """Send on any one connection, and return the body of the ack."""
        if not self._connections:
            raise NotAcknowledged("No app is connected.")
        socket, owed = list(self._connections.items())[next(self._turns) % len(self._connections)]
        envelope_id = str(uuid.uuid4())
        frame = {
            "envelope_id": envelope_id,
            "type": envelope.type,
            "payload": envelope.payload,
            "accepts_response_payload": envelope.type != "events_api",
        }
        if envelope.type == "events_api":
            frame["retry_attempt"] = envelope.retry_number
            frame["retry_reason"] = "timeout" if envelope.retry_number else ""
        waiter = owed[envelope_id] = asyncio.Future[Json | None]()
        try:
            with suppress(ConnectionError):
                await socket.send_json(frame)
                if (body := await waiter) is not None:
                    return body
            raise NotAcknowledged("The app's connection closed.")
        finally:
            del owed[envelope_id]

    async def drop(self) -> None:
        """Close every connection, as Slack does every few hours."""
        sockets = list(self._connections)
        for socket in sockets:
            self._forget(socket)
        await asyncio.gather(*(socket.close() for socket in sockets))

    def go_deaf(self) -> None:
        """Leave every connection half open: nothing is read or sent, and nothing says so."""
        for socket in list(self._connections):
            self._forget(socket)
            self._transports[socket].pause_reading()

    def _forget(self, socket: web.WebSocketResponse) -> None:
        for waiter in self._connections.pop(socket, {}).values():
            if not waiter.done():
                waiter.set_result(None)
        self._on_change()
