"""`behalf audit`: export the record, print its head, and verify it."""

import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from bot.connections.vault import Vault
from bot.errors import Problem
from bot.wording import clip
from handlers import startup
from handlers.errors import WrongKey
from handlers.settings import Settings
from storage import exports, verification
from storage.database import Database
from storage.records import has_counts, record_counts
from storage.verification import Head, Tampered

WRITERS = {"jsonl": exports.write_json_lines, "csv": exports.write_csv}


async def export(settings: Settings, form: str) -> None:
    # As with any filter, `| head` ends it quietly.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        async with _up_to_date(settings) as db:
            await db.read(partial(WRITERS[form], sys.stdout))
    except WrongKey as fault:
        print(fault, file=sys.stderr)
        with startup.open_database(settings, with_key=False) as db:
            await db.read(partial(WRITERS[form], sys.stdout))


async def head(settings: Settings) -> None:
    async with _up_to_date(settings) as db:
        print(await db.read(verification.head_of))


async def verify(settings: Settings, head_or_file: str | None) -> None:
    kept = None if head_or_file is None else _kept_head(head_or_file)
    async with _up_to_date(settings) as db:
        vault = Vault(startup.secret_key(settings))
        former = await db.read(vault.former_keys)
        try:
            verified = await db.read(partial(verification.verify, vault.chain, kept, former=former))
        except Tampered as fault:
            raise Problem(f"The record was altered. {fault}") from None
    print(f"The record is intact up to its head, {verified.head}")
    if verified.unsealed:
        print(f"Entries that wait for `behalf serve` to seal them, and are not checked: {verified.unsealed:,}.")
    if lost := max((each.length for each in former if each.key is None), default=0):
        print(
            f"The key of entries 1 to {lost} was lost. They are as they were when it was given up, "
            "but their text is not checked, nor is anything that was done to them before."
        )


@asynccontextmanager
async def _up_to_date(settings: Settings) -> AsyncIterator[Database]:
    with startup.open_database(settings) as db:
        if await db.read(has_counts):
            await db.write(record_counts)
        yield db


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
