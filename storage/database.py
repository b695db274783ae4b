"""Synchronous SQLAlchemy behind `await`, so that no transaction can span a network call."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import filelock
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from storage.transaction import Transaction

T = TypeVar("T")

READERS = 4
MIGRATION_LOCK = 0xBE4A1F01
SERVER_LOCK = 0xBE4A1F02


class AlreadyServing(Exception):
    """Another process serves this database."""


class Database:
    def __init__(self, url: str | sa.URL) -> None:
        self.url = sa.make_url(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        if self.is_sqlite:
            self.engine = sa.create_engine(self.url, connect_args={"timeout": 30}, hide_parameters=True)
            sa.event.listen(self.engine, "connect", _prepare_sqlite)
        else:
            self.url = self.url.set(drivername="postgresql+psycopg")
            self.engine = sa.create_engine(
                self.url, connect_args={"connect_timeout": 10}, pool_pre_ping=True, hide_parameters=True
            )
        # One writer: a process's writes queue here in order, instead of contending for locks.
        self._writer = ThreadPoolExecutor(1, "db-write")
        self._readers = ThreadPoolExecutor(READERS, "db-read")

    async def read(self, query: Callable[[Transaction], T]) -> T:
        def run() -> T:
            with self.engine.connect() as connection:
                return query(Transaction(connection))

        return await asyncio.get_running_loop().run_in_executor(self._readers, run)

    async def write(self, change: Callable[[Transaction], T]) -> T:
        """Commit all of `change`, or none of it if it raises."""
        loop = asyncio.get_running_loop()

        def run() -> T:
            with self._begin() as connection:
                transaction = Transaction(connection)
                result = change(transaction)
            for callback in transaction.callbacks:
                loop.call_soon_threadsafe(callback)
            return result

        return await loop.run_in_executor(self._writer, run)

    def migrate(self, revision: str = "head") -> None:
        config = Config()
        config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
        with self._begin() as connection:
            if not self.is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            config.attributes["connection"] = connection
            command.upgrade(config, revision)

    @contextmanager
    def sole_server(self) -> Iterator[None]:
        """A second server would take the first one's live work for the remains of a crash."""
        if self.is_sqlite:
            self.engine.connect().close()
            try:
                lock = filelock.FileLock(f"{self.url.database}.lock").acquire(timeout=2)
            except filelock.Timeout:
                raise AlreadyServing from None
            with lock:
                yield
        else:
            with self.engine.connect() as connection:
                connection.exec_driver_sql("SET LOCAL lock_timeout = '2s'")
                try:
                    connection.execute(sa.select(sa.func.pg_advisory_lock(SERVER_LOCK)))
                except sa.exc.OperationalError:
                    raise AlreadyServing from None
                connection.commit()
                try:
                    yield
                finally:
                    connection.invalidate()

    def close(self) -> None:
        self._writer.shutdown()
        self._readers.shutdown()
        self.engine.dispose()

    @contextmanager
    def _begin(self) -> Iterator[sa.Connection]:
        with self.engine.begin() as connection:
            if self.is_sqlite:
                # A transaction that reads first cannot wait for the write lock later; it fails.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA foreign_keys=ON")
