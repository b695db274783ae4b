"""Rows, sizes and time are capped, and the result says so."""

import asyncio
import os
import socket
import time
import tracemalloc

import psutil
import pytest

from bot.connections.databases import postgres_session
from bot.connections.databases.engine import Limits
from bot.errors import Problem
from sandbox.changes import ChangeSignal
from tests.databases.relay import relayed

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


async def until(condition):
    await asyncio.wait_for(ChangeSignal().until(condition), 30)


def long_text(shop, length):
    return f"printf('%.*c', {length}, 'x')" if shop.is_sqlite else f"repeat('x', {length})"


async def test_rows(shop):
    cut = await shop.query(f"{ENDLESS} SELECT i FROM n")
    whole = await shop.query(f"{ENDLESS} SELECT i FROM n LIMIT 200")

    assert cut.text.endswith("\n200\n200 rows. There are more rows than the limit of 200.")
    assert cut.warning == "There are more rows than the limit of 200."
    assert whole.warning is None


async def test_cells_and_the_total(shop):
    result = await shop.query(f"{ENDLESS} SELECT {long_text(shop, 3000)} AS x FROM n")

    assert 45_000 < len(result.text) <= 50_000
    assert "limit of 50,000 characters" in result.warning
    assert "cut at 2,000 characters" in result.warning


async def test_a_huge_cell_or_error_never_reaches_this_process(shop):
    huge = long_text(shop, 10**7)
    quoting = f"json_extract('{{}}', {huge})" if shop.is_sqlite else f"{huge}::int"
    await shop.query("SELECT 1")
    tracemalloc.start()
    try:
        results = [await shop.query(f"SELECT {each} AS x") for each in (huge, quoting)]
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert peak < 2 * 10**6
    assert [(each.failed, len(each.text) < 2_200) for each in results] == [(False, True), (True, True)]


async def test_sqlites_memory(lite):
    result = await lite.query(f"{ENDLESS} SELECT zeroblob(10000000) || i FROM n ORDER BY i DESC")

    assert "512 MB of memory" in result.text


async def test_time_without_blocking_anything_else(shop):
    shop.limits = Limits(seconds=0.5)
    slow = asyncio.create_task(shop.query(f"{ENDLESS} SELECT count(*) FROM n"))
    ticks = 0
    while not slow.done():
        ticks += 1
        await asyncio.wait([slow], timeout=0.02)

    assert ticks > 10
    with pytest.raises(Problem, match=r"limit of 0\.5 seconds"):
        slow.result()


async def test_one_persons_slow_queries_keep_nobody_waiting_and_end_when_they_are_cancelled(shop):
    def running():
        if shop.is_sqlite:
            seen = (each.info for each in psutil.process_iter(["ppid", "cmdline"]))
            return sum(each["ppid"] == os.getpid() and "sqlite_process" in str(each["cmdline"]) for each in seen)
        ours = "datname = current_database() AND application_name = 'behalf'"
        return shop.owner_sees(f"SELECT count(*) FROM pg_stat_activity WHERE {ours} AND query LIKE '%DO $$%'")[0][0]

    shop.limits = Limits(seconds=120)
    plan = await shop.plan("query", sql=f"{ENDLESS} SELECT count(*) FROM n")
    slow = [asyncio.create_task(plan.effect.perform()) for _ in range(8)]
    try:
        await until(lambda: running() == 4)
        assert "Ada" in (await asyncio.wait_for(shop.query("SELECT name FROM people", "U2"), 30)).text
        await until(lambda: running() == 4)
    finally:
        for each in slow:
            each.cancel()

    await until(lambda: running() == 0)
    assert "Ada" in (await shop.query("SELECT name FROM people")).text


async def test_a_call_that_sqlite_cannot_interrupt_is_killed_and_the_file_stays_readable(lite):
    lite.limits = Limits(seconds=0.3)
    stuck = f"instr({long_text(lite, 10**7)} || i, {long_text(lite, 5 * 10**6)} || 'y')"

    with pytest.raises(Problem, match="I stopped"):
        await lite.execute(f"{ENDLESS} INSERT INTO people (name) SELECT iif(i < 9, zeroblob(1e6), {stuck}) FROM n")
    lite.limits = Limits()
    assert "\n2\n" in (await lite.query("SELECT count(*) FROM people")).text


async def test_a_short_statement_with_a_huge_parse_tree(pg, monkeypatch):
    monkeypatch.setattr(postgres_session, "MAX_BYTES", 10**6)

    with pytest.raises(Problem, match="too large"):
        await pg.query("SELECT " + "(" * 6 + "true" + " BETWEEN SYMMETRIC true AND false)" * 6)


async def test_the_length_of_a_statement(lite):
    with pytest.raises(Problem, match="20,000 characters"):
        await lite.query("SELECT " + "1, " * 10_000 + "1")


async def test_thousands_of_tables(shop):
    tables = (f"CREATE TABLE t{n} (first_column int, second_column int);" for n in range(2000))
    views = (f"CREATE VIEW v{n} AS SELECT * FROM t{n};" for n in range(200))
    shop.owner_runs(f"BEGIN; {''.join([*tables, *views])} COMMIT")
    shop.rule("t199")

    everything, one = await shop.schema(), await shop.schema(table="T19")
    assert len(everything.text) <= 50_000
    assert "only names are listed" in everything.warning
    assert ".v198 (view)\n" in everything.text
    assert ".v199" not in everything.text
    assert one.text.splitlines()[1].startswith(f"{shop.schema_name}.t19: first_column")
    assert not (await shop.query("SELECT * FROM v7")).failed


async def test_a_missing_file_is_not_created(lite, tmp_path):
    plan = await lite.plan("execute", sql="DELETE FROM orders")
    (tmp_path / "shop.db").unlink()

    with pytest.raises(Problem, match="can't reach the shop database: its file is missing"):
        await plan.effect.perform()
    assert not (tmp_path / "shop.db").exists()


async def test_a_server_that_is_down(pg):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        pg.url = f"postgresql://me:hunter2@127.0.0.1:{deaf.getsockname()[1]}/shop"

        with pytest.raises(Problem, match=r"^I can't reach the shop database: nothing is listening at its address\."):
            await pg.query("SELECT 1")


async def test_a_server_that_goes_silent(pg, monkeypatch):
    monkeypatch.setattr(postgres_session, "GRACE_SECONDS", 0.2)
    pg.limits = Limits(seconds=0.5)
    started = time.monotonic()

    async with relayed(pg, silent_after=b"DO $$"):
        with pytest.raises(Problem, match="stopped answering"):
            await pg.query("SELECT 1")
    assert time.monotonic() - started < 5
