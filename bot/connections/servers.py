"""Reaches a connection's server with one account, and puts each failure into words."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx2
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError
from mcp_types import CONNECTION_CLOSED, INVALID_PARAMS, METHOD_NOT_FOUND, PARSE_ERROR, CallToolResult, TextContent

from bot.connections import programs
from bot.connections.accounts import Login, NotConnected
from bot.connections.definitions import Definition
from bot.connections.session import TOOL_LIMIT, Session, TooManyTools
from bot.errors import OutcomeUnknown, Problem
from bot.network import BODY_BYTES, Network, PrivateAddress, TooLarge
from storage.accounts import Account
from storage.base import Json
from storage.connections import Connection, Transport
from storage.database import Database
from storage.transaction import Transaction

IDLE_SECONDS = 10 * 60
CLOSING_SECONDS = 3
BROKEN_OFF = (CONNECTION_CLOSED, PARSE_ERROR)


class Unreachable(Problem):
    """The server gave no list of tools, so no call was made."""

    def __init__(self, message: str, complaints: bytes) -> None:
        super().__init__(message)
        self.complaints = complaints.decode(errors="replace").strip()
        """What a program said as it failed. It is for the operator alone."""


@dataclass
class Line:
    """An open session, and what its server offers at this moment."""

    login: Login
    session: Session
    complaints: bytearray
    offered: list[Definition] = field(default_factory=list)
    users: int = 0
    used_at: float = 0
    statuses: list[int] = field(default_factory=list)
    """Of the answers over HTTP, which the SDK does not pass on."""

    @property
    def status(self) -> int:
        return self.statuses[-1] if self.statuses else 0


class Servers:
    def __init__(self, network: Network, seconds: float) -> None:
        self.seconds = seconds
        self._network = network
        self._programs: dict[tuple[str, str | None], Line] = {}
        self._sessions: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def line(self, login: Login, seconds: float | None = None) -> AsyncIterator[Line]:
        """Tools are listed every time, so that none is called after it has changed."""
        line = self._open(login)
        line.users += 1
        try:
            try:
                line.offered = await line.session.list_tools(seconds or self.seconds)
            except Exception as error:
                if line.users == 1:
                    line.session.close()
                _raise_if_rejected(login, error)
                raise Unreachable(_in_words(line, error, seconds or self.seconds), bytes(line.complaints)) from None
            yield line
        finally:
            line.users -= 1
            line.used_at = time.monotonic()
            if login.connection.transport is Transport.HTTP:
                line.session.close()

    async def call(self, line: Line, name: str, arguments: Json, *, is_change: bool) -> CallToolResult:
        """Raises `OutcomeUnknown` unless the server says that it turned the call down."""
        try:
            return await line.session.call(name, arguments, self.seconds)
        except Exception as error:
            # A program that is busy with someone else's call is left to finish it.
            if isinstance(error, TimeoutError) and line.users == 1:
                line.session.close()
            _raise_if_rejected(line.login, error)
            # After any other error, a change may be half made.
            explains_a_read = (
                not is_change and type(error) is MCPError and error.code not in BROKEN_OFF and line.status < 300
            )
            if isinstance(error, MCPError) and (error.code in (INVALID_PARAMS, METHOD_NOT_FOUND) or explains_a_read):
                return CallToolResult(content=[TextContent(type="text", text=error.message)], is_error=True)
            raise OutcomeUnknown(_in_words(line, error, self.seconds)) from None

    async def end_unused_programs(self, db: Database) -> None:
        """The idle ones, and those whose connection is off or gone, or whose account is."""
        keys = list(self._programs)

        def still_there(tx: Transaction) -> set[str | None]:
            on = tx.all(Connection, Connection.enabled, Connection.transport == Transport.PROGRAM)
            accounts = tx.all(Account, Account.id.in_([account for _, account in keys if account]))
            return {None, *(each.id for each in on), *(each.id for each in accounts)}

        wanted = await db.read(still_there) if keys else set()
        for key in keys:
            line = self._programs[key]
            if not line.users and (time.monotonic() - line.used_at > IDLE_SECONDS or not wanted.issuperset(key)):
                self._programs.pop(key).session.close()

    async def close(self) -> None:
        for line in self._programs.values():
            line.session.close()
        if self._sessions:
            await asyncio.wait(self._sessions, timeout=CLOSING_SECONDS)

    def _open(self, login: Login) -> Line:
        """A program is kept running, one for each account. Over HTTP nothing outlasts a call."""
        key, complaints = (login.connection.id, login.account), bytearray()
        if login.connection.transport is Transport.HTTP:
            statuses: list[int] = []
            line = Line(login, Session(self._http(login, statuses)), complaints, statuses=statuses)
        elif key in self._programs and self._programs[key].session.is_open:
            return self._programs[key]
        else:
            name, token = login.connection.token_variable, login.token
            transport = programs.started(login.address, {name: token} if name and token else {}, complaints)
            line = self._programs[key] = Line(login, Session(transport), complaints)
        self._sessions.add(line.session.task)
        line.session.task.add_done_callback(self._sessions.discard)
        return line

    @asynccontextmanager
    async def _http(self, login: Login, statuses: list[int]) -> AsyncIterator[Any]:
        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                statuses.append(response.status_code)

        # Longer than our own wait, which is the one that counts.
        async with (
            self._network.client(self.seconds * 5, login.auth) as client,
            streamable_http_client(login.address, http_client=client, max_sse_event_size=BODY_BYTES) as streams,
        ):
            client.event_hooks["response"].append(note)
            yield streams


def _raise_if_rejected(login: Login, error: Exception) -> None:
    if not isinstance(error, AuthorizationRequiredError):
        return
    if error.reason == "insufficient_scope":
        raise Problem(f"{login.connection.name} says that the account isn't allowed to do this.") from None
    raise NotConnected(login.connection, rejected=login.account is not None) from None


def _in_words(line: Line, error: Exception, seconds: float) -> str:
    """Never the server's own words, which would be outside content with no mark."""
    name, status = line.login.connection.name, line.status
    match error:
        case PrivateAddress():
            return str(error)
        case TimeoutError() | httpx2.TimeoutException():
            return f"{name} didn't answer within {seconds:g} seconds."
        case TooLarge():
            return f"{name} answered with more than {BODY_BYTES // 2**20} MB."
        case TooManyTools():
            return f"{name} offers more than {TOOL_LIMIT:,} tools."
        case OAuthError():
            return f"I couldn't renew the sign-in to {name} just now."
        case httpx2.ConnectError():
            return f"I couldn't reach {name}. It may be down."
        case MCPError() if status >= 300:
            answer = f"{status} {httpx2.codes.get_reason_phrase(status)}".strip()
            is_lost = status < 400 or status in (404, 405)
            return f"{name} answered {answer}.{' Is its address that of a streamable HTTP server?' * is_lost}"
        case OSError() if line.login.connection.transport is Transport.PROGRAM:
            return f"The program behind {name} has stopped, or would not start."
    return f"{name} broke off, or didn't give a usable answer."
