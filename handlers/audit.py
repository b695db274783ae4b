"""`behalf audit`: export the record, print its head, and verify it."""

import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from bot.errors import Problem
from bot.wording import clip
from handlers import startup
from handlers.settings import Settings
from storage import exports, verification
from storage.database import Database
from storage.seal import ANOTHER_KEY
from storage.verification import Head, Tampered

WRITERS = {"jsonl": exports.write_json_lines, "csv": exports.write_csv}


async def export(settings: Settings, form: str) -> None:
    # As with any filter, `| head` ends it quietly.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    async with _sealed(settings) as db:
        if await db.read(startup.chain(settings).has_another_key):
            print(ANOTHER_KEY, file=sys.stderr)
        await db.read(partial(WRITERS[form], sys.stdout))


async def head(settings: Settings) -> None:
    async with _sealed(settings) as db:
        await _require_key(settings, db)
        print(await db.read(verification.head_of))


async def verify(settings: Settings, head_or_file: str | None) -> None:
    kept = None if head_or_file is None else _kept_head(head_or_file)
    async with _sealed(settings) as db:
        await _require_key(settings, db)
        try:
            verified = await db.read(partial(verification.verify, startup.chain(settings), kept))
        except Tampered as fault:
            raise Problem(f"The record was altered. {fault}") from None
    print(f"The record is intact up to its head, {verified.head}")
    if verified.unsealed:
        print(f"Entries that wait for `behalf serve` to seal them, and are not checked: {verified.unsealed:,}.")
    if verified.backdated:
        print(
            f"Entry {verified.backdated} is dated long before the one that it follows. "
            "Either a clock was set back, or someone wrote it into the database."
        )


@asynccontextmanager
async def _sealed(settings: Settings) -> AsyncIterator[Database]:
    with startup.open_database(settings) as db:
        await startup.chain(settings).catch_up(db)
        yield db


async def _require_key(settings: Settings, db: Database) -> None:
    if await db.read(startup.chain(settings).has_another_key):
        raise Problem(ANOTHER_KEY)


def _kept_head(given: str) -> Head:
    if kept := exports.parse_head(given):
        return kept
    try:
        with Path(given).open(encoding="utf-8-sig", errors="replace", newline="") as lines:
            kept = exports.head_in(lines)
    except OSError as error:
        raise Problem(f"--head “{clip(given, 100)}” is no head, and no file I can read: {error.strerror}.") from None
    if kept is None:
        raise Problem(f"{given} holds no head. Give the whole output of `behalf audit head` or `export`, as UTF-8.")
    return kept
