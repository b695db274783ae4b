"""A client's code and tokens. Each is exchanged once, and a second try means that someone else has it too."""

import secrets
import time
from contextlib import suppress
from dataclasses import dataclass

from bot.access.access import Access, People
from bot.errors import NoAccess
from bot.mcp_server import registrations
from bot.mcp_server.clients import Clients
from storage.base import digest
from storage.clients import Client
from storage.database import Database
from storage.transaction import Condition, Transaction

CODE_SECONDS = 2 * 60
ACCESS_SECONDS = 60 * 60
REFRESH_SECONDS = 30 * 24 * 60 * 60
REUSED = "One of its tokens was used twice, so someone may have copied it. Connect it again from the tool."


@dataclass(frozen=True)
class Issued:
    access: str
    refresh: str


class Tokens:
    def __init__(self, db: Database, people: People, clients: Clients) -> None:
        self._db = db
        self._people = people
        self._clients = clients

    async def by_code(self, code: str) -> tuple[Client, Access] | None:
        """Finds the client even if this was spent already, so that a second use can be noticed."""
        return await self._find(Client.code == digest(code))

    async def by_refresh(self, token: str) -> tuple[Client, Access] | None:
        """Finds the client even if this was spent already, so that a second use can be noticed."""
        return await self._find(Client.family == digest(_family_of(token)))

    async def by_access(self, token: str) -> tuple[Client, Access] | None:
        return await self._find(Client.access == digest(token), Client.access_expires_at > time.time())

    async def spend_code(self, client: Client) -> Issued | None:
        return await self._issue(client, new_token(), Client.family.is_(None))

    async def spend_refresh(self, client: Client, token: str) -> Issued | None:
        return await self._issue(client, _family_of(token), Client.refresh == digest(token))

    async def give_back(self, client: Client) -> None:
        await self._db.write(lambda tx: self._clients.end(tx, client, "The client gave it up."))

    async def _find(self, *where: Condition) -> tuple[Client, Access] | None:
        """Raises `SlackUnavailable` if its person cannot be checked."""
        client = await self._db.read(lambda tx: tx.first(Client, *where, Client.expires_at > time.time()))
        if client is None:
            return None
        # Slack is asked again before a client is ended, since our copy of the person may be out of date.
        for fresh in (False, True):
            with suppress(NoAccess):
                return client, await self._people.access(client.person, fresh=fresh)
        if person := await self._people.directory.people.get(client.person):
            await self._clients.revoke_lapsed(person)
        return None

    async def _issue(self, client: Client, family: str, unspent: Condition) -> Issued | None:
        issued, now = Issued(new_token(), f"{family}.{new_token()}"), time.time()
        digests = {"access": digest(issued.access), "refresh": digest(issued.refresh), "family": digest(family)}
        times = {"access_expires_at": now + ACCESS_SECONDS, "expires_at": now + REFRESH_SECONDS}

        def rotate(tx: Transaction) -> Issued | None:
            if not tx.update(Client, Client.id == client.id, unspent, **digests, **times):
                self._clients.end(tx, client, REUSED, tell=True)
                return None
            registrations.keep(tx, client)
            return issued

        return await self._db.write(rotate)


def new_token() -> str:
    return secrets.token_urlsafe(32)


def _family_of(refresh: str) -> str:
    return refresh.partition(".")[0]
