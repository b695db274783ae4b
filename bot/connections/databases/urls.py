"""Finds the engine for a database's URL, and checks a URL that an operator typed by connecting to it."""

import asyncio
import re
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa

from bot.connections.databases.engine import OWN_DATABASE, Engine, Interrupt, Limits, Unreachable
from bot.errors import Problem

SHAPES = "A database's URL is sqlite:///PATH or postgresql://USER:PASSWORD@HOST/NAME."
MALFORMED = f"{SHAPES} In a password, write @ as %40, / as %2F and % as %25."
# This identifies a database under whatever name it is reached, and any role may run it.
IDENTITY = """
SELECT extract(epoch FROM pg_postmaster_start_time()), oid FROM pg_database WHERE datname = current_database()"""


def engine_for(url: str, limits: Limits, interrupt: Interrupt) -> Engine:
    # These are imported late, so that an installation without databases never loads sqlglot.
    from bot.connections.databases import postgres, sqlite

    return (sqlite.Sqlite if url.startswith("sqlite:") else postgres.Postgres)(url, limits, interrupt)


async def checked(url: str, own: sa.URL) -> tuple[str, str]:
    """The URL to store, and a label for admins that holds no secret. `own` is Behalf's database, which is refused."""
    try:
        return await asyncio.to_thread(_checked, url.strip(), own)
    except Unreachable as outage:
        raise Problem(f"I can't reach that database: {outage}.") from None


async def refuse_own_in(command: list[str], own: sa.URL) -> None:
    """A program that is pointed at Behalf's database would hand it out just as well."""
    for word in command:
        for named in {word, word.partition("=")[2]}:
            with suppress(Unreachable):
                await asyncio.to_thread(_refuse_own, named, own)


def _refuse_own(named: str, own: sa.URL) -> None:
    if own.get_backend_name() == "sqlite":
        path = re.sub(r"^(?:sqlite\S*?:///|file:)([^?]*).*", r"\1", named)
        with suppress(OSError):
            if Path(path).samefile(own.database or ""):
                raise Problem(OWN_DATABASE)
    elif found := re.fullmatch(r"postgres(?:ql)?(?:\+\w+)?(://[^@]*@?[^@]*)", named):
        own_url = own.set(drivername="postgresql").render_as_string(hide_password=False)
        if _identity(f"postgresql{found[1]}") == _identity(own_url):
            raise Problem(OWN_DATABASE)


def _identity(url: str) -> object:
    from bot.connections.databases.postgres_session import session

    with session(url, Limits(), Interrupt()) as db:
        return db.execute(IDENTITY).fetchone()


def _checked(typed: str, own: sa.URL) -> tuple[str, str]:
    scheme, _, rest = typed.partition("://")
    if scheme.lower() == "sqlite" and rest.startswith("/"):
        url, label = _sqlite(rest[1:], own)
    elif scheme.lower().removesuffix("+psycopg") in ("postgresql", "postgres"):
        url, label = _postgres(f"postgresql://{rest}", own)
    else:
        raise Problem(SHAPES)
    engine_for(url, Limits(), Interrupt()).describe()
    return url, label


def _sqlite(typed: str, own: sa.URL) -> tuple[str, str]:
    path = Path(typed).expanduser().absolute()
    _refuse_own(str(path), own)
    with suppress(OSError):
        if path.is_file():
            return f"sqlite:///{path}", f"SQLite, {path.resolve()}"
    shown = str(path).partition("?")[0]
    raise Problem(f"I see no file {shown}. An absolute path makes four slashes, sqlite:////…, and takes no options.")


def _postgres(url: str, own: sa.URL) -> tuple[str, str]:
    import psycopg

    from bot.connections.databases.postgres_session import session

    try:
        parts = psycopg.conninfo.conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        raise Problem(MALFORMED) from None
    # Part of a password that is not escaped would be taken for the host, and sent out to be looked up.
    if not parts.get("dbname") or any("@" in str(parts.get(part, "")) for part in ("host", "port", "dbname")):
        raise Problem(MALFORMED)
    with session(url, Limits(), Interrupt()) as db:
        label = f"PostgreSQL, {db.info.dbname} on {db.info.host}:{db.info.port}"
    _refuse_own(url, own)
    return url, label
