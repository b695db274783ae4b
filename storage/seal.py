"""Seals the record's entries into a chain, so that nobody without the key can change one unnoticed."""

import hmac
import json
import time
from typing import Any

import sqlalchemy as sa

from storage.database import Database
from storage.records import EXPIRING, UNSEALED, ChainEnd, Record
from storage.transaction import Transaction

BATCH = 500
FIRST_LINK = ""
ANOTHER_KEY = (
    "The record was sealed with another BEHALF_SECRET_KEY (or secret.key in BEHALF_DATA_DIR). "
    "Until that key is back, nothing is sealed or verified, and the record's text does not expire."
)

_table = Record.__table__
# Stored seals depend on these columns and their order.
_METADATA = [
    *_table.c["id", "at", "event", "who", "what", "outcome", "surface", "channel"],
    *_table.c["run", "call", "rule", "agent", "row", "fingerprint"],
]
_BY_ID = _table.update().where(_table.c.id == sa.bindparam("entry"))

Entry = sa.Row[*tuple[Any, ...]]
ENTRIES = sa.select(
    *_METADATA,
    _table.c.why,
    # As stored, so that no digest depends on how JSON is parsed and written again.
    sa.cast(_table.c.facts, sa.Text).label("facts"),
    *_table.c["number", "digest", "seal", "text_removed_at", "removal_seal"],
)


class Chain:
    def __init__(self, key: bytes) -> None:
        self._key = key
        self._key_check = self._mac("key")

    def start(self, tx: Transaction) -> None:
        """Only a server does this, since a command may be run with the wrong data folder and so the wrong key."""
        tx.update(ChainEnd, ChainEnd.key_check.is_(None), key_check=self._key_check)

    def has_another_key(self, tx: Transaction) -> bool:
        return any(end.key_check not in (None, self._key_check) for end in tx.all(ChainEnd))

    async def catch_up(self, db: Database) -> None:
        """Seal all that waits. When nothing does, this costs one look at an index."""
        if await db.read(lambda tx: tx.first(Record, UNSEALED)):
            while await db.write(self.seal_some):
                pass

    def seal_some(self, tx: Transaction) -> bool:
        """One batch, so that requests are not kept waiting. True if there may be more."""
        if (end := self._hold_end(tx)) is None:
            return False
        sealed = []
        for entry in tx.connection.execute(ENTRIES.where(UNSEALED).order_by(Record.id).limit(BATCH)):
            end.length += 1
            digest = self.digest_of(entry)
            seal = self.seal_of(entry, end.length, digest, end.link)
            end.link = self.link_after(seal)
            sealed.append({"entry": entry.id, "number": end.length, "digest": digest, "seal": seal})
        if sealed:
            tx.connection.execute(_BY_ID, sealed)
            tx.update(ChainEnd, length=end.length, link=end.link)
        return len(sealed) == BATCH

    def remove_text(self, tx: Transaction, older_than: float) -> bool:
        """Retention, for one batch of sealed entries. True if there may be more."""
        if self._hold_end(tx) is None:
            return False
        now = time.time()
        old = tx.connection.execute(ENTRIES.where(EXPIRING, Record.at < older_than).limit(BATCH))
        removals = [{"entry": entry.id, "removal_seal": self.removal_seal_of(entry, now)} for entry in old]
        if removals:
            tx.connection.execute(_BY_ID.values(why="", facts=None, text_removed_at=now), removals)
        return len(removals) == BATCH

    def digest_of(self, entry: Entry) -> str:
        return self._mac("text", entry.id, entry.why, entry.facts)

    def seal_of(self, entry: Entry, number: int, digest: str, link: str) -> str:
        return self._mac("seal", link, number, digest, *entry[: len(_METADATA)])

    def link_after(self, seal: str) -> str:
        return self._mac("link", seal)

    def removal_seal_of(self, entry: Entry, removed_at: float) -> str:
        """It covers the date, or an entry could be made to look old for one sweep and then be put back."""
        return self._mac("removal", removed_at, *entry[: len(_METADATA)])

    def _hold_end(self, tx: Transaction) -> ChainEnd | None:
        """`None` unless this is the chain's key. Any other process waits here, and then sees what this one did."""
        ours = sa.select(ChainEnd.__table__).where(ChainEnd.key_check == self._key_check).with_for_update()
        end = tx.connection.execute(ours).mappings().first()
        return None if end is None else ChainEnd(**end)

    def _mac(self, purpose: str, *values: object) -> str:
        # SQLite lets any column hold bytes, and such an entry must fail its check rather than end it.
        message = json.dumps([purpose, *values], default=list)
        return hmac.digest(self._key, message.encode(), "sha256").hex()
