"""A query changes nothing and reads only ordinary tables, even if the parser is fooled and the role is a superuser."""

import pytest

from bot.connections.databases import postgres
from bot.connections.databases.postgres_functions import Function
from bot.errors import Problem

pytestmark = pytest.mark.usefixtures("with_and_without_parser")

CHANGES = [
    "DELETE FROM orders",
    "UPDATE orders SET total = 0 RETURNING id",
    "WITH t AS (SELECT 1) INSERT INTO orders (id) VALUES (9)",
    "SELECT 1; DELETE FROM orders",
    "COMMIT; DELETE FROM orders",
    "SELECT 1) SELECT 1; DELETE FROM orders; WITH x AS (SELECT 1",
    "DROP TABLE orders",
    "CREATE TEMP TABLE copied AS SELECT * FROM orders",
    "ANALYZE",
    "VACUUM",
    "COMMIT",
]


async def stopped(shop, sql):
    try:
        result = await shop.query(sql)
    except Problem:
        return True
    return result.failed and "CANARY" not in result.text


async def test_nothing_is_changed(shop, case):
    for sql in CHANGES:
        with case(sql):
            assert await stopped(shop, sql)

    assert shop.owner_sees("SELECT sum(total), count(*) FROM orders") == [(30, 2)]


async def test_sqlite_keeps_to_its_ordinary_tables(lite, tmp_path, case):
    lite.owner_runs("""
        CREATE VIRTUAL TABLE pages USING dbstat;
        CREATE VIEW everything AS SELECT * FROM sqlite_master;
        ANALYZE""")
    for sql in [
        f"ATTACH '{tmp_path}/other.db' AS other",
        f"VACUUM INTO '{tmp_path}/other.db'",
        "PRAGMA query_only = OFF",
        "PRAGMA table_info(salaries)",
        "QUERY PLAN SELECT 1",
        f"SELECT load_extension('{tmp_path}/none')",
        "SELECT fts3_tokenizer('simple')",
        "SELECT * FROM pragma_table_info('salaries')",
        *(f"SELECT * FROM {name}" for name in ("sqlite_master", "sqlite_schema", "sqlite_stat1", "sqlite_stmt")),
        *(f"SELECT count(*) FROM {name}" for name in ("dbstat", "pages", "everything", "sqlite_master")),
        "SELECT 1 FROM (SELECT 'salaries' AS name) JOIN sqlite_master USING (name)",
        "SELECT 1 FROM (SELECT 'salaries' AS name) JOIN dbstat USING (name)",
    ]:
        with case(sql):
            assert await stopped(lite, sql)

    assert [each.name for each in tmp_path.iterdir()] == ["shop.db"]


async def test_postgres_keeps_to_its_ordinary_tables(pg, case):
    pg.owner_runs("""
        CREATE EXTENSION dblink;
        CREATE EXTENSION tablefunc;
        CREATE SEQUENCE tickets;
        CREATE VIEW statistics AS SELECT tablename, most_common_vals::text FROM pg_stats;
        CREATE VIEW version_file AS SELECT pg_read_file('PG_VERSION');
        CREATE PROCEDURE wipe() LANGUAGE sql AS 'DELETE FROM orders';
        CREATE FUNCTION wiped() RETURNS int LANGUAGE sql AS 'DELETE FROM orders RETURNING 1';
        CREATE FUNCTION file(name text) RETURNS text LANGUAGE sql AS 'SELECT pg_read_file(name)';
        CREATE FUNCTION run(q text, OUT r text) LANGUAGE plpgsql AS 'BEGIN EXECUTE q INTO r; END';
        CREATE OPERATOR ### (RIGHTARG = text, FUNCTION = pg_read_file)""")
    with pg.connect() as bystander:
        for sql in [
            "WITH d AS (DELETE FROM orders RETURNING id) SELECT * FROM d",
            "SELECT * INTO copied FROM orders",
            "SELECT * FROM orders FOR UPDATE",
            "COPY orders TO STDOUT",
            "DO 'BEGIN DELETE FROM orders; END'",
            "CALL wipe()",
            "EXPLAIN ANALYZE DELETE FROM orders",
            "SET TRANSACTION READ WRITE",
            "SHOW ALL",
            "SELECT wiped()",
            "SELECT set_config('statement_timeout', '0', false)",
            "SELECT current_setting('data_directory')",
            "SELECT nextval('tickets')",
            "SELECT * FROM tickets",
            "SELECT pg_read_file('PG_VERSION')",
            "SELECT ('PG_VERSION'::text).pg_read_file",
            "SELECT ### 'PG_VERSION'",
            "SELECT file('PG_VERSION')",
            "SELECT run('SELECT 1')",
            "SELECT lo_import('PG_VERSION')",
            "SELECT lo_create(0)",
            f"SELECT dblink_exec('{pg.url}', 'DELETE FROM orders')",
            f"SELECT pg_terminate_backend({bystander.info.backend_pid})",
            "SELECT pg_advisory_lock(1)",
            "SELECT pg_notify('a', 'b')",
            "SELECT pg_get_viewdef('payroll')",
            "SELECT query_to_xml('SELECT * FROM salaries', true, true, '')",
            "SELECT table_to_xml('salaries', true, true, '')",
            "SELECT database_to_xml(true, true, '')",
            "SELECT * FROM ts_stat('SELECT to_tsvector(secret_note) FROM salaries')",
            "SELECT * FROM crosstab('SELECT secret_note, 1, 1 FROM salaries') AS t(a text, b int)",
            *(f"SELECT * FROM {name}" for name in ("pg_stats", "pg_statistic", "pg_stat_activity", "pg_authid")),
            *(f"SELECT * FROM {name}" for name in ("information_schema.columns", "statistics", "version_file")),
        ]:
            with case(sql):
                assert await stopped(pg, sql)

        assert bystander.execute("SELECT count(*), nextval('tickets') FROM orders").fetchall() == [(2, 1)]


async def test_the_transaction_is_read_only_whatever_the_vetting_misses(pg, monkeypatch):
    pg.owner_runs("CREATE SEQUENCE tickets")
    monkeypatch.setattr(Function, "is_safe", lambda *_, **__: True)
    monkeypatch.setattr(postgres, "_changes", lambda *_, **__: set())

    assert "read-only transaction" in (await pg.query("SELECT nextval('tickets')")).text
    assert await stopped(pg, "DELETE FROM orders")
    assert await stopped(pg, "SELECT set_config('transaction_read_only', 'off', true)")
    # PostgreSQL 15 allows this one in a read-only transaction, so it shows the rollback.
    await pg.query("SELECT lo_create(0)")
    assert pg.owner_sees("SELECT count(*) FROM pg_largeobject_metadata") == [(0,)]
