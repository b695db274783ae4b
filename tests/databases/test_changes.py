"""One change of rows, in one transaction."""

import pytest

from bot.access.audiences import THE_WORLD
from bot.connections.databases import postgres_session
from bot.connections.databases.engine import Limits
from bot.errors import OutcomeUnknown, Problem
from tests.databases.relay import relayed

TOTALS = "SELECT total FROM orders ORDER BY id"
UNTOUCHED = [(10,), (20,)]


async def test_planning_changes_nothing_and_performing_commits(shop):
    plan = await shop.plan("execute", sql="```sql\nUPDATE orders SET total = total + 1;\n```")

    assert plan.input == {"sql": "UPDATE orders SET total = total + 1"}
    assert (plan.reaches, plan.shown) == ({THE_WORLD}, {"tables": f"{shop.schema_name}.orders"})
    assert shop.owner_sees(TOTALS) == UNTOUCHED
    assert (await plan.effect.perform()).text == "Changed 2 rows."
    assert shop.owner_sees(TOTALS) == [(11,), (21,)]


async def test_a_change_is_whole_even_if_what_it_returns_is_cut(shop):
    key = "integer PRIMARY KEY AUTOINCREMENT" if shop.is_sqlite else "serial"
    shop.owner_runs(f"CREATE TABLE tickets (id {key}, n int)")
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500)"

    result = await shop.execute(f"{numbers} INSERT INTO tickets (n) SELECT i FROM n RETURNING id")
    assert result.text.startswith("id\n1\n2\n")
    assert "Changed 500 rows. There are more rows" in result.text
    assert shop.owner_sees("SELECT count(*) FROM tickets") == [(500,)]


async def test_upsert_and_merge(shop):
    upsert = "INSERT INTO orders (id, total) VALUES (1, 5) ON CONFLICT (id) DO UPDATE SET total = excluded.total"
    merge = "MERGE INTO orders o USING people p ON o.id = p.id WHEN MATCHED THEN UPDATE SET total = 5"
    for sql in [upsert] if shop.is_sqlite else [upsert, merge]:
        assert "Changed" in (await shop.execute(sql)).text

    assert shop.owner_sees(TOTALS)[0] == (5,)


async def test_a_change_through_a_views_trigger_is_counted(lite):
    lite.owner_runs("CREATE TRIGGER t INSTEAD OF DELETE ON big_orders BEGIN DELETE FROM orders WHERE id = old.id; END")

    assert (await lite.execute("DELETE FROM big_orders")).text == "Changed 1 row."
    assert (await lite.execute("DELETE FROM big_orders")).text == "Changed 0 rows."


async def test_a_search_indexs_inner_tables_are_closed_where_the_parser_does_not_see_them(lite, case):
    lite.owner_runs("CREATE VIRTUAL TABLE faq USING fts5(answer)")

    for sql in [
        "DELETE FROM faq_data WHERE CAST(id AS UNSIGNED BIG INT)",
        "WITH faq_data AS (SELECT 1) DELETE FROM faq_data",
        "WITH faq_data AS (SELECT 1) INSERT INTO 'faq_data' (id) VALUES (7)",
    ]:
        with case(sql), pytest.raises(Problem, match="inner tables"):
            await lite.plan("execute", sql=sql)


async def test_a_failure_leaves_nothing_behind(shop, case):
    shop.owner_runs("CREATE TABLE late (person int REFERENCES people DEFERRABLE INITIALLY DEFERRED)")
    keeping = "OR FAIL" if shop.is_sqlite else ""
    for sql in [f"INSERT {keeping} INTO orders (id) VALUES (3), (1)", "INSERT INTO late VALUES (9) RETURNING person"]:
        with case(sql):
            result = await shop.execute(sql)
            assert result.failed
            assert result.text.endswith("Nothing was changed.")

    assert (shop.owner_sees(TOTALS), shop.owner_sees("SELECT * FROM late")) == (UNTOUCHED, [])


async def test_a_change_that_runs_out_of_time_is_a_plain_failure(shop):
    shop.limits = Limits(seconds=0.4)
    endless = "WITH RECURSIVE n(i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n)"

    with pytest.raises(Problem, match="I stopped") as raised:
        await shop.execute(f"{endless} INSERT INTO orders (id) SELECT i FROM n")
    assert not isinstance(raised.value, OutcomeUnknown)
    assert shop.owner_sees(TOTALS) == UNTOUCHED


@pytest.mark.usefixtures("with_and_without_parser")
async def test_what_is_not_one_valid_change_gets_no_card(shop, case):
    for sql in [
        "DROP TABLE orders",
        "ALTER TABLE orders ADD x int",
        "CREATE TABLE copied AS SELECT * FROM orders",
        "TRUNCATE orders",
        "DELETE FROM orders; DELETE FROM people",
        "WITH d AS (DELETE FROM orders RETURNING id) DELETE FROM people",
        "UPDATE orders SET totl = 1",
        "UPDATE orders total = 1",
        "DELETE FROM sqlite_master" if shop.is_sqlite else "DELETE FROM pg_description",
        "UPDATE people SET name = pg_read_file('PG_VERSION')",
    ]:
        with case(sql), pytest.raises(Problem):
            await shop.plan("execute", sql=sql)


@pytest.mark.parametrize(("moment", "is_unknown"), [(b"DO $$", False), (b"COMMIT", True)])
async def test_only_a_lost_commit_is_unknown(pg, monkeypatch, moment, is_unknown):
    monkeypatch.setattr(postgres_session, "GRACE_SECONDS", 0.2)
    pg.limits = Limits(seconds=0.8)

    async with relayed(pg, silent_after=moment):
        with pytest.raises(Problem) as raised:
            await pg.execute("DELETE FROM orders")
    assert isinstance(raised.value, OutcomeUnknown) == is_unknown
    assert pg.owner_sees(TOTALS) == ([] if is_unknown else UNTOUCHED)
