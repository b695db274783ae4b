"""People's accounts in connected apps, the steps by which one is connected, and encrypted secrets."""

import secrets
import time
from collections import defaultdict

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from storage.base import Base, digest, new_id
from storage.connections import Connection
from storage.transaction import Transaction

SHARED = "shared"
"""The holder of a shared connection's one account."""


class Secret(Base):
    __tablename__ = "secrets"
    key: Mapped[str] = mapped_column(primary_key=True)
    sealed: Mapped[str]
    connection: Mapped[str | None] = mapped_column(sa.ForeignKey(Connection.id, ondelete="CASCADE"), index=True)
    account: Mapped[str | None] = mapped_column(index=True)
    """The id of an account, or of the sign-in that may become one."""
    expires_at: Mapped[float | None] = mapped_column(index=True)


class Account(Base):
    __tablename__ = "accounts"
    __table_args__ = (sa.UniqueConstraint("holder", "connection"),)
    id: Mapped[str] = mapped_column(primary_key=True)
    connection: Mapped[str] = mapped_column(sa.ForeignKey(Connection.id, ondelete="CASCADE"))
    holder: Mapped[str]
    by_oauth: Mapped[bool]
    connected_at: Mapped[float] = mapped_column(default_factory=time.time)


class ConnectLink(Base):
    """An invitation to one person to connect an account. Holding it is not enough to use it."""

    __tablename__ = "connect_links"
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=lambda: secrets.token_urlsafe(24))
    connection: Mapped[str]
    """The connection's name. A link does not outlive its connection."""
    person: Mapped[str] = mapped_column(index=True)
    run: Mapped[str | None]
    """The request that waits for it."""
    expires_at: Mapped[float] = mapped_column(index=True)
    notice: Mapped[str] = mapped_column(default_factory=new_id)


class SignIn(Base):
    """One browser's attempt at a link. Its tokens serve no call until it has become an account."""

    __tablename__ = "sign_ins"
    id: Mapped[str] = mapped_column(primary_key=True)
    link: Mapped[str] = mapped_column(sa.ForeignKey(ConnectLink.id, ondelete="CASCADE"), index=True)
    state: Mapped[str] = mapped_column(unique=True)
    browser: Mapped[str]
    code: Mapped[str | None] = mapped_column(default=None)
    """Shown in that browser once the app has given its tokens."""
    wrong_codes: Mapped[int] = mapped_column(default=0)


class Browser(Base):
    """A browser whose user has proved, in Slack, who they are."""

    __tablename__ = "browsers"
    id: Mapped[str] = mapped_column(primary_key=True)
    """The digest of its cookie."""
    person: Mapped[str]
    expires_at: Mapped[float]


def person_at(tx: Transaction, browser: str) -> str | None:
    known = tx.get(Browser, digest(browser))
    return known.person if known and known.expires_at > time.time() else None


def holders_by_connection(tx: Transaction) -> dict[str, set[str]]:
    """Who has an account, by the connection's id. A connection with no accounts gives an empty set."""
    holders: dict[str, set[str]] = defaultdict(set)
    for connection, holder in tx.connection.execute(sa.select(Account.connection, Account.holder)):
        holders[connection].add(holder)
    return holders


def accounts_held_by(tx: Transaction, holder: str) -> list[Account]:
    return tx.all(Account, Account.holder == holder)
