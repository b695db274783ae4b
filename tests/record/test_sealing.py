"""The triggers, sealing and retention, on both databases."""

import asyncio
from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest
import sqlalchemy as sa

from storage import seal
from storage.database import Database
from storage.records import Record
from storage.seal import Chain, OtherKey
from storage.verification import Head, Verified
from tests.product.test_storage import FIRST_DATA
from tests.record.entries import CHAIN, add, add_sealed, decision, verified

BLANK = "why = '', facts = NULL, text_removed_at = 1, removal_seal = 'x'"
SEAL = "number = 9, digest = 'd', seal = 's'"
FORBIDDEN = [
    "DELETE FROM records",
    "DELETE FROM records WHERE id = 'unsealed'",
    "UPDATE records SET who = 'U2' WHERE id = 'unsealed'",
    "UPDATE records SET number = 9 WHERE id = 'unsealed'",
    f"UPDATE records SET {SEAL}, why = 'Other' WHERE id = 'unsealed'",
    f"UPDATE records SET {SEAL}, outcome = 'refuse' WHERE id = 'unsealed'",
    f"UPDATE records SET {BLANK} WHERE id = 'unsealed'",
    f"UPDATE records SET {SEAL} WHERE id = 'sealed'",
    "UPDATE records SET number = NULL WHERE id = 'sealed'",
    "UPDATE records SET why = '', facts = NULL WHERE id = 'sealed'",
    f"UPDATE records SET {BLANK}, at = 0 WHERE id = 'sealed'",
    f"UPDATE records SET {BLANK}, rule = NULL WHERE id = 'sealed'",
    f"UPDATE records SET {BLANK} WHERE id = 'policy'",
]


def policy_change(**fields):
    return Record(event="policy", who="U1", what="rule add", outcome="done", why="Added rule 1.", **fields)


async def entries(db):
    return await db.read(lambda tx: tx.all(Record, order_by=[Record.number]))


@pytest.mark.both_databases
async def test_the_database_refuses_every_change_but_sealing_and_retention(db):
    await add_sealed(db, decision(id="sealed"), policy_change(id="policy"))
    await add(db, decision(id="unsealed"))
    wholesale = "REPLACE INTO records SELECT * FROM records" if db.is_sqlite else "TRUNCATE records"

    for statement in [*FORBIDDEN, wholesale]:
        with pytest.raises(sa.exc.IntegrityError, match="append-only"), db.engine.begin() as connection:
            connection.exec_driver_sql(statement)


@pytest.mark.both_databases
async def test_retention_removes_the_text_of_old_calls_and_nothing_else(db, monkeypatch):
    monkeypatch.setattr(seal, "BATCH", 1)
    await add_sealed(db, decision(at=1), decision(at=2), decision(at=3, event="share"), policy_change(at=4), decision())
    before, head = await entries(db), (await verified(db)).head

    while await db.write(partial(CHAIN.remove_text, older_than=100)):
        pass

    after = await entries(db)
    assert [replace(each, text_removed_at=None, removal_seal=None) for each in after[:2]] == [
        replace(each, why="", facts=None) for each in before[:2]
    ]
    assert after[2:] == before[2:]
    assert (await verified(db, head)).head == head


async def test_no_other_key_writes_seals_or_removes_anything(db):
    other = Chain(b"another key")
    await add_sealed(db, decision(at=1))
    other.attach(db, b"fingerprints", to_serve=True)
    before = await entries(db)

    for change in (other.seal_waiting, partial(other.remove_text, older_than=100), lambda tx: tx.insert(decision())):
        with pytest.raises(OtherKey):
            await db.write(change)

    assert await entries(db) == before


@pytest.mark.both_databases
async def test_processes_seal_what_they_write_into_one_chain_whatever_its_text_or_time(db, database_url):
    odd = {"why": "NUL \0, half \ud83d", "what": "é\0", "facts": {"é": [1.0, "\0\ud83d"]}, "fingerprint": "f"}
    with closing(Database(database_url)) as other:
        for each in (db, other):
            CHAIN.attach(each, b"fingerprints", to_serve=True)
        written = [decision(at=1.8e9 + jump / 7, **odd) for jump in (0, 25200, -25200) * 10]
        await asyncio.gather(*(add(writer, entry) for writer, entry in zip((db, other) * 15, written, strict=True)))

    assert await verified(db) == Verified(Head(30, (await entries(db))[-1].seal), unsealed=0)


@pytest.mark.both_databases
async def test_an_older_record_is_migrated_and_sealed(database_url):
    older = [
        "UPDATE calls SET \"row\" = 5, fingerprint = 'f' WHERE id = 'c1'",
        """INSERT INTO records (id, at, event, who, what, outcome, why, run, call, facts) VALUES
           ('f', 2, 'decision', 'U1', 'email_send', 'ask', 'Email', 'r', 'c1', '{"to": "dana"}'),
           ('g', 3, 'decision', 'U1', 'email_send', 'run', 'Approved', 'r', 'c1', '{"to": "dana"}')""",
    ]
    with closing(Database(database_url)) as db:
        db.migrate("0001")
        with db.engine.begin() as connection:
            for statement in [*FIRST_DATA, *older]:
                connection.exec_driver_sql(statement)

        db.migrate()
        CHAIN.attach(db, b"fingerprints", to_serve=True)

        assert (await verified(db)).head.number == 3
        assert [(each.id, each.agent, each.row, each.fingerprint, each.facts) for each in await entries(db)] == [
            ("e", None, None, None, None),
            ("f", "default", None, None, {"to": "dana"}),
            ("g", "default", 5, "f", {"to": "dana"}),
        ]
