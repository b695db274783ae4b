"""What a database must be like before Behalf keeps anything in it."""

from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa

from storage.database import POSTGRESQL_OPTIONS, Database

OLDEST_POSTGRESQL = 14

_FACTS = """SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding'),
    to_regnamespace(%s) IS NOT NULL OR has_database_privilege(current_database(), 'CREATE')"""


class Unfit(Exception):
    """The message says what is wrong with the database, and how to mend it."""


def require_fit(db: Database, queue_schema: str) -> None:
    if db.is_sqlite:
        return
    # The usual engine cannot even connect to a database whose encoding is SQL_ASCII.
    options = POSTGRESQL_OPTIONS | {"client_encoding": "utf8"}
    with sa.create_engine(db.url, connect_args=options, poolclass=sa.NullPool).connect() as connection:
        version, encoding, can_make_queue = connection.exec_driver_sql(_FACTS, (queue_schema,)).one()
    if version < OLDEST_POSTGRESQL:
        raise Unfit(f"it is PostgreSQL {version}. Use {OLDEST_POSTGRESQL} or later")
    if encoding != "UTF8":
        raise Unfit(f"its encoding is {encoding}. Create one with ENCODING 'UTF8' TEMPLATE template0")
    if not can_make_queue:
        raise Unfit("its user may not create a schema. Make that user the database's owner")


def create_privately(db: Database) -> None:
    """SQLite would let every user of the machine read a new file. Its logs get the file's mode."""
    if db.is_sqlite:
        with suppress(FileExistsError):
            Path(db.url.database or "").touch(0o600, exist_ok=False)
