"""One connection to PostgreSQL and its one transaction, which is rolled back unless it is expressly committed."""

import os
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

import psycopg
from psycopg import generators, waiting
from psycopg.pq.abc import PGresult

from bot.connections.databases.engine import Interrupt, Limits, TooSlow, Unreachable
from bot.connections.databases.socket_limits import SocketProxy
from bot.errors import Problem

Session = psycopg.Connection[Any]

CONNECT_SECONDS = 5
GRACE_SECONDS = 2
MAX_BYTES = 32 * 2**20
OLDEST_VERSION = 14
# These are keyed by a part of libpq's message, which is never shown, since it can quote a malformed URL.
CAUSES = {
    "password": "the server wants another user name or password",
    "pg_hba.conf": "the server does not let this user in from here",
    'role "': "the server has no such user, or it may not log in",
    'database "': "the server has no such database, or this user may not use it",
    "resolve host": "its host name is unknown",
    "translate host": "its host name is unknown",
    "refused": "nothing is listening at its address",
    "timeout": "the server does not answer",
    "SSL": "no secure connection could be made",
    "certificate": "no secure connection could be made",
}


@contextmanager
def session(url: str, limits: Limits, interrupt: Interrupt, *, writes: bool = False) -> Iterator[Session]:
    settings = {
        "statement_timeout": str(round(limits.seconds * 1000)),
        "idle_in_transaction_session_timeout": str(round((limits.seconds + GRACE_SECONDS) * 1000)),
        # So that the server and the parser agree on where a string ends.
        "standard_conforming_strings": "on",
        "client_min_messages": "error",
        # Compiling cannot be interrupted, and what a parallel worker reads is not counted as ours.
        "jit": "off",
        "max_parallel_workers_per_gather": "0",
    }
    with closing(_connect(url)) as db:
        # The server's time limit is no help if it goes silent, and a short statement can have a huge parse tree.
        proxy = SocketProxy(db.fileno(), seconds=limits.seconds + GRACE_SECONDS, max_bytes=MAX_BYTES)
        if db.info.server_version < OLDEST_VERSION * 10_000:
            raise Unreachable(f"it needs PostgreSQL {OLDEST_VERSION} or later")
        db.read_only = not writes
        try:
            with _interruptible(db, interrupt):
                configure(db, **settings)
                yield db
        except psycopg.errors.QueryCanceled:
            raise TooSlow(limits) from None
        except psycopg.Error:
            if proxy.has_passed_too_much:
                raise Problem("The statement is too large for me to check. Nothing was changed.") from None
            cause = "it stopped answering" if db.broken else "it would not let me read its catalogs"
            raise Unreachable(cause) from None


def configure(db: Session, **settings: str) -> None:
    """The settings last until the transaction ends."""
    query = "SELECT set_config(name, value, true) FROM unnest(%s::text[], %s::text[]) AS setting(name, value)"
    db.execute(query, [list(settings), list(settings.values())])


def answer(db: Session) -> PGresult:
    """Wait for the answer to what was sent through `db.pgconn`, whose own calls would block every other thread."""
    results: list[PGresult] = db.wait(generators.execute(db.pgconn))
    return results[0]


@contextmanager
def _interruptible(db: Session, interrupt: Interrupt) -> Iterator[None]:
    """Cut the socket, so that no statement can follow, and then cancel, since a busy server notices nothing else."""
    cancellation = db.pgconn.cancel_conn()
    try:
        with socket.socket(fileno=os.dup(db.fileno())) as wire, interrupt.by(partial(wire.shutdown, socket.SHUT_RDWR)):
            yield
    finally:
        if interrupt.is_wanted:
            with suppress(psycopg.Error):
                cancellation.start()
                waiting.wait_conn(generators.cancel(cancellation), interval=0.1, timeout=CONNECT_SECONDS)


def _connect(url: str) -> Session:
    try:
        return psycopg.connect(
            url,
            connect_timeout=CONNECT_SECONDS,
            client_encoding="UTF8",
            fallback_application_name="behalf",
            prepare_threshold=None,
        )
    except (psycopg.Error, UnicodeError) as error:
        causes = (cause for sign, cause in CAUSES.items() if sign in str(error))
        raise Unreachable(next(causes, "the connection failed")) from None
