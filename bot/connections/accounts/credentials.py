"""Whose credential a call carries. A personal connection has no other to fall back on."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

import httpx2
from mcp.client.oauth import BearerAuth, OAuthError, UserAuth

from bot.connections.accounts.oauth import OAuth
from bot.connections.vault import Vault
from bot.errors import Problem
from storage import policies
from storage.accounts import SHARED, Account, Secret
from storage.base import new_id
from storage.connections import Connection
from storage.database import Database
from storage.records import Record
from storage.transaction import Transaction

TOKEN_CHARACTERS = 3000


class NotConnected(Problem):
    """There is no account, or the app has turned it down. Either way, nothing was done."""

    def __init__(self, connection: Connection, *, rejected: bool = False) -> None:
        name = connection.name
        if connection.personal:
            fault = f"{name} no longer accepts your sign-in." if rejected else f"Your {name} account isn't connected."
            super().__init__(f"{fault} Run /behalf connect {name}")
        else:
            fault = f"{name} no longer accepts its shared account." if rejected else f"{name} needs an account."
            super().__init__(f"{fault} An admin runs /behalf connect {name}")
        self.connection = connection
        self.rejected = rejected


@dataclass(frozen=True)
class Login:
    connection: Connection
    address: str = field(repr=False)
    account: str | None = None
    token: str | None = field(default=None, repr=False)
    oauth: UserAuth | None = field(default=None, repr=False)

    @property
    def auth(self) -> httpx2.Auth:
        # Plain HTTP is accepted only for a host that the operator has listed.
        return self.oauth or BearerAuth(self.token or "", allow_insecure_http=True)

    async def redacted(self, text: str) -> str:
        """Some servers repeat the token that they were sent."""
        tokens = await self.oauth.get_tokens() if self.oauth else None
        token = tokens.access_token if tokens else self.token
        return text.replace(token, "(the account's token)") if token else text


class Accounts:
    def __init__(self, db: Database, vault: Vault, oauth: OAuth) -> None:
        self._db = db
        self._vault = vault
        self._oauth = oauth

    async def login(self, connection: Connection, person: str) -> Login:
        """Raises `NotConnected` if the connection needs an account that is not there."""

        def read(tx: Transaction) -> Login:
            address, account = self._vault.address_of(tx, connection), account_of(tx, connection, person)
            if account is None:
                if connection.personal or connection.token_variable:
                    raise NotConnected(connection)
                return Login(connection, address)
            if account.by_oauth:
                return Login(connection, address, account.id, oauth=self._oauth.auth(connection, address, account.id))
            return Login(connection, address, account.id, token=self._vault.get(tx, f"token/{account.id}"))

        return await self._db.read(read)

    async def candidate(self, connection: Connection, account: str) -> Login | None:
        """A login with a stored token that may not be an account yet. `None` if the token has been forgotten."""

        def read(tx: Transaction) -> Login | None:
            token = self._vault.get(tx, f"token/{account}")
            return Login(connection, self._vault.address_of(tx, connection), account, token) if token else None

        return await self._db.read(read)

    async def address_of(self, connection: Connection) -> str:
        return await self._db.read(lambda tx: self._vault.address_of(tx, connection))

    def keep_token(self, tx: Transaction, connection: Connection, typed: str) -> str:
        """Returns the id of the account that it is to become."""
        token = re.sub(r"(?i)^(authorization:\s*)?bearer\s+", "", typed.strip().strip("`'\"“”‘’"))
        if not re.fullmatch(rf"[!-~]{{1,{TOKEN_CHARACTERS}}}", token):
            raise Problem("A token is one word, with no spaces or accents. Copy it again.")
        account = new_id()
        self._vault.put(tx, f"token/{account}", token, connection=connection.id, account=account)
        return account

    async def disconnect(self, connection: Connection, person: str) -> bool:
        """False if there was no account. The app is asked to revoke a sign-in, but need not answer."""
        account = await self._db.read(lambda tx: account_of(tx, connection, person))
        if account is None:
            return False
        login = await self.login(connection, person)

        def detach(tx: Transaction) -> None:
            # A call that is still connecting with this account must be decided anew.
            policies.next_version(tx)
            tx.delete(Account, Account.id == account.id)
            tx.insert(Record(event="account", who=person, what=f"disconnect {connection.name}", outcome="done"))

        await self._db.write(detach)
        if login.oauth:
            with suppress(OAuthError):
                await login.oauth.delete_tokens()
        await self._db.write(lambda tx: forget(tx, account.id))
        return True


def holder_of(connection: Connection, person: str) -> str:
    return person if connection.personal else SHARED


def account_of(tx: Transaction, connection: Connection, person: str) -> Account | None:
    return tx.first(Account, Account.connection == connection.id, Account.holder == holder_of(connection, person))


def whose_account(connection: Connection) -> str:
    return f"{'your' if connection.personal else 'the shared'} {connection.name} account"


def attach(tx: Transaction, connection: Connection, person: str, account: str, *, by_oauth: bool) -> str:
    """Make it the person's account, or the shared one, in place of any other. Returns what to tell them."""
    if earlier := account_of(tx, connection, person):
        forget(tx, earlier.id)
    tx.insert(Account(id=account, connection=connection.id, holder=holder_of(connection, person), by_oauth=by_oauth))
    tx.insert(Record(event="account", who=person, what=f"connect {connection.name}", outcome="done"))
    return f"{whose_account(connection).capitalize()} is connected."


def forget(tx: Transaction, account: str) -> None:
    tx.delete(Account, Account.id == account)
    tx.delete(Secret, Secret.account == account)
