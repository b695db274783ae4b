"""Entries to seal, and the means to tamper with them."""

from functools import partial

from storage.records import Record
from storage.seal import Chain
from storage.verification import verify

CHAIN = Chain(b"the key")


def decision(**fields):
    usual = {"event": "decision", "who": "U1", "what": "docs_read", "outcome": "run", "run": "r", "call": "c"}
    return Record(**usual | {"why": "It names a document.", "facts": {"doc": "Pay"}, "row": 9, "rule": 3} | fields)


async def add(db, *entries):
    await db.write(lambda tx: [tx.insert(entry) for entry in entries])


async def add_sealed(db, *entries):
    """Afterwards, as an older version did."""
    await add(db, *entries)
    await db.write(CHAIN.seal_waiting)


async def verified(db, head=None):
    return await db.read(partial(verify, CHAIN, head))


def drop_triggers(db):
    on = "" if db.is_sqlite else " ON records"
    with db.engine.begin() as connection:
        for name in ("records_no_update", "records_no_delete"):
            connection.exec_driver_sql(f"DROP TRIGGER {name}{on}")
