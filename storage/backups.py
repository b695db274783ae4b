"""A backup is a SQLite database, whichever kind it was taken from, with a stamp inside and no queued jobs."""

import os
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import sqlalchemy as sa

from storage.database import Database
from storage.transfer import filling, snapshot, transfer

APPLICATION_ID = b"Bhlf"
HEADER_BYTES = 100
# SQLite does not notice a damaged or shortened file, so we keep a checksum in the header's `user_version` field.
CHECKSUM_AT = 60
NO_CHECKSUM = bytes(4)

# No migration makes this table. Every backup has it, and the first start after a restore drops it.
_stamp = sa.Table("backup_stamp", sa.MetaData(), sa.Column("taken_at", sa.Double, nullable=False))


def is_stamped(connection: sa.Connection) -> bool:
    return sa.inspect(connection).has_table(_stamp.name)


def stamp_of(connection: sa.Connection) -> float | None:
    """When the backup was taken, if this is one."""
    return connection.scalar(sa.select(_stamp)) if is_stamped(connection) else None


def stamp(connection: sa.Connection, taken_at: float | None) -> None:
    """`None` takes the stamp off."""
    _stamp.drop(connection, checkfirst=True)
    if taken_at is not None:
        _stamp.create(connection)
        connection.execute(_stamp.insert().values(taken_at=taken_at))


def take(db: Database, file: Path, drop_jobs: Callable[[sa.Connection], None]) -> float:
    """Returns the backup's time. The file appears whole or not at all. Raises `FileExistsError`."""
    if os.path.lexists(file):
        raise FileExistsError
    with TemporaryDirectory(dir=file.parent, prefix=".behalf-backup-") as folder:
        draft = Path(folder, "draft").absolute()
        draft.touch(0o600)
        taken_at = _write(db, str(draft), drop_jobs)
        with draft.open("r+b") as written:
            checksum = _checksum(written)
            written.seek(CHECKSUM_AT)
            written.write(checksum)
            written.flush()
            os.fsync(written.fileno())
        # A rename alone would replace a file that has appeared meanwhile.
        file.touch(0o600, exist_ok=False)
        draft.replace(file)
    return taken_at


def is_altered(file: Path) -> bool:
    """Whether this was a backup once, and is not as it was written. One whose checksum was cleared passes."""
    with file.open("rb") as content:
        header = content.read(HEADER_BYTES)
        stored = header[CHECKSUM_AT : CHECKSUM_AT + 4]
        return _is_ours(header) and stored not in (NO_CHECKSUM, _checksum(content))


@contextmanager
def opened(file: Path) -> Iterator[sa.Connection]:
    """Open a backup for reading only, so that it can be restored again."""
    url = sa.URL.create("sqlite", database=file.resolve().as_uri(), query={"uri": "true", "mode": "ro"})
    with snapshot(sa.create_engine(url, poolclass=sa.NullPool)) as connection:
        yield connection


def drop_stale_log(db: Database) -> None:
    """SQLite would replay a crashed server's log into a backup that was copied over its file, and so ruin it.

    Call this before the first connection: closing a file gives up the process's locks on it.
    """
    file = Path(db.url.database or "").resolve()
    log = Path(f"{file}-wal")
    if db.is_sqlite and log.exists() and _is_unopened_backup(file):
        with db.file_lock():
            if _is_unopened_backup(file):
                log.unlink(missing_ok=True)
                Path(f"{file}-shm").unlink(missing_ok=True)


def _is_unopened_backup(file: Path) -> bool:
    """Byte 18 of the header is 1 until Behalf's first connection turns on the write-ahead log."""
    if not file.exists():
        return False
    with file.open("rb") as start:
        header = start.read(HEADER_BYTES)
    return _is_ours(header) and header[18] == 1


def _is_ours(header: bytes) -> bool:
    return header[68:72] == APPLICATION_ID


def _checksum(content: BinaryIO) -> bytes:
    """The checksum covers everything after the header."""
    content.seek(HEADER_BYTES)
    crc = 0
    while chunk := content.read(2**20):
        crc = zlib.crc32(chunk, crc)
    return crc.to_bytes(4)


def _write(db: Database, path: str, drop_jobs: Callable[[sa.Connection], None]) -> float:
    draft = sa.create_engine(sa.URL.create("sqlite", database=path), poolclass=sa.NullPool, hide_parameters=True)
    with db.engine.connect() as source:
        # A restored backup that has not yet been started holds nothing newer than its stamp.
        taken_at = stamp_of(source) or time.time()
        if db.is_sqlite:
            source.exec_driver_sql("VACUUM INTO ?", (path,))
    if not db.is_sqlite:
        with snapshot(db.engine) as source, filling(draft) as target:
            transfer(source, target)
    with draft.begin() as target:
        target.exec_driver_sql(f"PRAGMA application_id = {int.from_bytes(APPLICATION_ID)}")
        drop_jobs(target)
        stamp(target, taken_at)
    return taken_at
