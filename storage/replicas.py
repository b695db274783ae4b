"""The servers that share one PostgreSQL database. Each holds a numbered seat, and shows that it is alive."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from storage.base import Base, new_id
from storage.database import SERVER_LOCK, Database, sorting_outages
from storage.records import ChainEnd
from storage.seal import OtherKey

FIRST = "server"
"""The first seat, and the only one on SQLite."""

DEAD_SECONDS = 15
SEAT_LOCKS = 0xBE4A1F


class Replica(Base):
    __tablename__ = "replicas"
    name: Mapped[str] = mapped_column(primary_key=True)
    holder: Mapped[str]
    """Which process has the seat."""
    seen_at: Mapped[float]
    """The database's clock can jump, so a server counts as alive while this changes. It is 0 after a stop."""


class DirectoryChange(Base):
    """Slack tells one replica of a change, and the others read of it here."""

    __tablename__ = "directory_changes"
    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    kind: Mapped[str]
    slack_id: Mapped[str]
    at: Mapped[float] = mapped_column(default_factory=time.time)


class SeatTaken(Exception):
    """While this process was cut off, another took its seat, and its work with it."""


_table = Replica.__table__
_NOW = sa.extract("epoch", sa.func.clock_timestamp())


class Seat:
    """A seat is a lock, which a dead process lets go of. So a restart takes up its own work at once."""

    def __init__(self, db: Database, key_check: str) -> None:
        self.name = ""
        self._key_check = key_check
        self._db = db
        self._holder = new_id()
        self._connection: sa.Connection | None = None
        self._connected_at = 0.0
        self._heartbeats: dict[str, tuple[float, float]] = {}
        """For each seat, its `seen_at`, and since when by our monotonic clock it has been that."""

    def take(self) -> None:
        """Raises `OtherKey`."""
        with self._connected() as connection:
            # A database's restart frees every lock, also those of servers that are about to come back.
            started = sa.extract("epoch", sa.func.pg_postmaster_start_time())
            # A new server counts as connected since that restart, so it need not wait before it finds a seat dead.
            self._connected_at = time.monotonic() - float(connection.execute(sa.select(_NOW - started)).scalar_one())
            returning = set(connection.scalars(sa.select(Replica.name).where(Replica.seen_at.between(1, started))))
            names = (FIRST if number == 1 else f"{FIRST}-{number}" for number in count(1))
            self.name = next(name for name in names if name not in returning and _locks(connection, name))
            connection.execute(_table.delete().where(Replica.name == self.name))
            self._sit(connection)

    def beat(self) -> list[str]:
        """The seats that may be dead. Raises `SeatTaken` and `OtherKey`."""
        with self._connected() as connection:
            ours = (Replica.name == self.name, Replica.holder == self._holder)
            if not connection.execute(_table.update().where(*ours).values(seen_at=_NOW)).rowcount:
                if connection.scalar(sa.select(Replica.holder).where(Replica.name == self.name)):
                    raise SeatTaken
                self._sit(connection)
            others = sa.select(Replica.name, Replica.seen_at, Replica.seen_at < _NOW - DEAD_SECONDS)
            seats = connection.execute(others.where(Replica.name != self.name)).all()
        now = time.monotonic()
        for name, seen_at, _ in seats:
            if name not in self._heartbeats or self._heartbeats[name][0] != seen_at:
                self._heartbeats[name] = (seen_at, now)
        has_waited = now - self._connected_at > DEAD_SECONDS
        return [name for name, _, looks_old in seats if self._is_silent(name) or (looks_old and has_waited)]

    @contextmanager
    def clearing(self, name: str) -> Iterator[bool]:
        """Keeps newcomers from a dead server's seat while its work is handed on. False if it is alive after all."""
        with self._connected() as connection:
            is_locked = _locks(connection, name)
            is_same = (Replica.name == name) & (Replica.seen_at == self._heartbeats[name][0])
            try:
                # A clock that jumps forward makes every seat look old, but a live server still holds its lock.
                if (is_locked or self._is_silent(name)) and connection.scalar(sa.select(Replica.name).where(is_same)):
                    yield True
                    connection.execute(_table.delete().where(is_same))
                else:
                    yield False
            finally:
                if is_locked:
                    connection.execute(sa.select(sa.func.pg_advisory_unlock(*_lock_of(name))))

    def leave(self) -> None:
        """The others take up at once whatever is left."""
        if connection := self._connection:
            with suppress(sa.exc.DBAPIError):
                connection.execute(_table.update().where(Replica.holder == self._holder).values(seen_at=0))
            self._hang_up()

    def _is_silent(self, name: str) -> bool:
        seen_at, since = self._heartbeats[name]
        return seen_at == 0 or time.monotonic() - since > DEAD_SECONDS

    def _sit(self, connection: sa.Connection) -> None:
        sitting = {"name": self.name, "holder": self._holder, "seen_at": _NOW}
        connection.execute(_table.insert().values(sitting))

    @contextmanager
    def _connected(self) -> Iterator[sa.Connection]:
        try:
            with sorting_outages():
                yield self._connection or self._connect()
        except Exception:
            self._hang_up()
            raise

    def _connect(self) -> sa.Connection:
        connection = self._connection = self._db.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        # After an outage everyone looks dead, until they have had as long to come back.
        self._connected_at = time.monotonic()
        self._heartbeats.clear()
        # A machine that vanishes closes no connection, and would keep its locks.
        connection.exec_driver_sql(f"SET idle_session_timeout = '{DEAD_SECONDS}s'")
        connection.execute(sa.select(sa.func.pg_advisory_lock_shared(SERVER_LOCK)))
        # That lock keeps the key from being changed, but it may have been while this server was without it.
        if connection.scalar(sa.select(ChainEnd.key_check)) != self._key_check:
            raise OtherKey
        if self.name:
            # If this fails, either our old connection still holds the lock, or the seat's row names a new holder.
            _locks(connection, self.name)
        return connection

    def _hang_up(self) -> None:
        if connection := self._connection:
            self._connection = None
            connection.invalidate()
            connection.close()


def _lock_of(name: str) -> tuple[sa.ColumnElement[int], ...]:
    return tuple(sa.literal(each, sa.Integer) for each in (SEAT_LOCKS, int(name.partition("-")[2] or 1)))


def _locks(connection: sa.Connection, name: str) -> bool:
    return bool(connection.scalar(sa.select(sa.func.pg_try_advisory_lock(*_lock_of(name)))))
