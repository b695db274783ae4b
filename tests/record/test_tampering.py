"""Someone who holds the database, but not the key, drops the triggers and changes the record."""

from contextlib import closing
from functools import partial

import pytest
import sqlalchemy as sa

from storage.database import Database
from storage.records import ChainEnd, Record
from storage.verification import Tampered, verify
from tests.record.entries import CHAIN, add, add_sealed, decision, drop_triggers, verified

COPY = """INSERT INTO records (id, at, event, who, what, outcome, why, number, digest, seal)
          SELECT 'forged', at, event, who, what, outcome, why, {}, digest, seal FROM records WHERE number = 2"""
STOLEN = "(text_removed_at, removal_seal) = (SELECT text_removed_at, removal_seal FROM records WHERE number = 1)"
WIND_BACK = "UPDATE record_chain SET length = 3, link = (SELECT seal FROM records WHERE number = 3)"

TAMPERINGS = {
    "DELETE FROM records WHERE number = 1": "Entry 1 was removed",
    "DELETE FROM records WHERE number = 3": "Entry 3 was removed",
    "DELETE FROM records WHERE number = 3; UPDATE records SET number = 3 WHERE number = 4": "Entry 3 .* moved",
    "DELETE FROM records WHERE number > 2": "Entry 3 and any after it were removed",
    "DELETE FROM records": "Entry 1 and any after it were removed",
    f"DELETE FROM records WHERE number = 4; {WIND_BACK}": "Entry 4 .* wound back",
    "DELETE FROM records WHERE number = 4; UPDATE record_chain SET length = 0": "wound back, so entry 4",
    "DELETE FROM record_chain": "end of the chain was removed",
    "UPDATE records SET number = NULL WHERE number = 2": "Entry 2 was removed",
    "UPDATE records SET number = -number WHERE number IN (2, 3); UPDATE records SET number = 5 + number "
    "WHERE number < 0": "Entry 2 .* moved",
    COPY.format(0): r"Entry 0 \(id forged\) was inserted",
    COPY.format(5): r"Entry 5 \(id forged\) does not match",
    f"DROP INDEX ix_records_sealed; {COPY.format(2)}": "Entry 2 .* inserted",
    "UPDATE records SET why = '', facts = NULL WHERE number = 3": "Entry 3 .* text altered or removed",
    f"UPDATE records SET why = '', facts = NULL, {STOLEN} WHERE number = 3": "Entry 3 .* not by retention",
    "UPDATE records SET why = 'Other' WHERE number = 1": "Entry 1 .* given text",
    "UPDATE records SET who = 'U2' WHERE number = 1": "Entry 1 .* altered",
}


@pytest.fixture
async def open_db(db):
    """Four entries. Two are an older version's, and the first has lost its text to retention."""
    await add_sealed(db, decision(at=1), decision())
    CHAIN.attach(db, b"fingerprints", to_serve=True)
    await add(db, decision(), decision())
    await db.write(partial(CHAIN.remove_text, older_than=100))
    drop_triggers(db)
    assert (await verified(db)).head.number == 4
    return db


async def assert_caught(db, statements, fault):
    """The change is rolled back."""

    def tamper_and_verify(tx):
        for statement in statements.split("; "):
            tx.connection.exec_driver_sql(statement)
        verify(CHAIN, None, tx)

    with pytest.raises(Tampered, match=fault):
        await db.write(tamper_and_verify)


@pytest.mark.both_databases
async def test_removing_inserting_reordering_and_blanking_are_each_named(open_db):
    for statements, fault in TAMPERINGS.items():
        await assert_caught(open_db, statements, fault)


@pytest.mark.both_databases
async def test_no_column_can_be_altered(open_db):
    for column in Record.__table__.columns:
        value = "77" if isinstance(column.type, sa.Integer | sa.Double) else "'{}'"
        await assert_caught(open_db, f'UPDATE records SET "{column.name}" = {value} WHERE number = 2', "^Entry 2 ")
    # SQLite takes any value in any column.
    for change in ("at = 'x'", "facts = '{'", "who = x'00'", "seal = NULL") if open_db.is_sqlite else ():
        await assert_caught(open_db, f"UPDATE records SET {change} WHERE number = 2", "^Entry 2 ")


@pytest.mark.both_databases
async def test_retention_cannot_be_tricked_into_removing_text_early(open_db):
    (entry,) = await open_db.read(lambda tx: tx.all(Record, Record.number == 3))

    await open_db.write(lambda tx: tx.update(Record, Record.id == entry.id, at=1))
    await open_db.write(partial(CHAIN.remove_text, older_than=100))
    await open_db.write(lambda tx: tx.update(Record, Record.id == entry.id, at=entry.at))

    with pytest.raises(Tampered, match=r"Entry 3 .* not by retention"):
        await verified(open_db)


@pytest.mark.both_databases
async def test_a_kept_head_catches_a_return_to_an_older_copy_even_once_the_record_has_grown(open_db):
    older = await open_db.read(lambda tx: tx.first(ChainEnd))
    await add_sealed(open_db, decision())
    head = (await verified(open_db)).head

    await open_db.write(lambda tx: tx.delete(Record, Record.number == 5))
    await open_db.write(lambda tx: tx.update(ChainEnd, length=older.length, link=older.link))

    assert (await verified(open_db)).head.number == 4
    with pytest.raises(Tampered, match="Entry 5 and any after it were removed"):
        await verified(open_db, head)
    await add_sealed(open_db, decision(), decision())
    with pytest.raises(Tampered, match=r"Entry 5 .* is not that head"):
        await verified(open_db, head)


async def test_an_entry_that_is_added_without_the_key_never_passes(open_db, database_url):
    with closing(Database(database_url)) as keyless:
        await add(keyless, decision(id="forged"))

    await open_db.write(CHAIN.seal_waiting)
    with pytest.raises(Tampered, match="forged was inserted: it has no seal"):
        await verified(open_db)

    # The last entry is made to look like an older version's while Behalf starts.
    (last,) = await open_db.read(lambda tx: tx.all(Record, Record.number == 4))
    await open_db.write(lambda tx: tx.update(Record, Record.id == last.id, digest="older"))
    await open_db.write(CHAIN.seal_waiting)
    await open_db.write(lambda tx: tx.update(Record, Record.id == last.id, digest=last.digest))
    with pytest.raises(Tampered, match=r"Entry 5 .* sealed only afterwards"):
        await verified(open_db)
