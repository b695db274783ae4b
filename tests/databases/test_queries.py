"""Ordinary SQL just works, and what is not one query is refused with the reason."""

import subprocess
import sys

import pytest

from bot.connections.databases.parser import parsed
from bot.errors import Problem
from policy.facts import Mark

EVERYWHERE = {
    "SELECT name, sum(total) AS spent FROM people p JOIN orders o ON o.person = p.id GROUP BY 1": "Ada | 30",
    "WITH t AS (SELECT total FROM orders) SELECT count(*) FROM t;": "\n2\n",
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT count(*) FROM n": "\n5\n",
    "SELECT id, sum(total) OVER (ORDER BY id) FROM orders ORDER BY id DESC": "2 | 30\n1 | 10",
    "SELECT details ->> 'item', CAST(total AS text), NULL FROM big_orders": "jam | 20 | NULL",
    "SELECT id, id FROM people WHERE name LIKE 'A%' UNION SELECT 7, 7 ORDER BY 1": "id | id\n1 | 1\n7 | 7",
    "-- who?\nSELECT /* all; of them */ name FROM people WHERE name <> ';' ; -- done": "Ada\nBo",
    "```sql\nSELECT name FROM people;\n```": "Ada",
    "```SELECT name FROM people```": "Ada",
    "`SELECT name FROM people`": "Ada",
    "WITH unused AS (SELECT 1) VALUES (7)": "\n7\n",
    "VALUES (1, 'a|b\nc')": "1 | a\\|b\\nc",
    "SELECT 'é 😀 $$ %s \\'": "é 😀 $$ %s \\",
    "SELECT * FROM people WHERE id = 9": "0 rows.",
}
ON_SQLITE = {
    "SELECT strftime('%Y-%m', placed), date(placed, '+1 day'), x'00ff' FROM orders": "2024-01 | 2024-01-06 | \\x00ff",
    "SELECT j.value FROM orders, json_each(details) j": "tea\njam",
    "SELECT group_concat([name]) FROM `people`": "Ada,Bo",
    "SELECT CAST(total AS UNSIGNED BIG INT) FROM people p, orders o ON o.person = p.id": "10\n20",
}
ON_POSTGRES = {
    "SELECT date_trunc('month', placed)::date, to_char(placed, 'Mon'), extract(year FROM placed) FROM orders": "Feb",
    "SELECT d::date FROM generate_series('2024-01-01'::date, '2024-01-02', interval '1 day') d": "2024-01-02",
    "SELECT key, value FROM orders, LATERAL jsonb_each_text(details::jsonb)": "item | tea",
    "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY total), count(*) FILTER (WHERE id > 1) FROM orders": "15 | 1",
    "SELECT DISTINCT ON (person) ARRAY[id], now() > placed, random() < 2 FROM orders ORDER BY person, id": "{1} | true",
    "SELECT json_agg(p), string_agg(name, ',') FROM people p WHERE name ~* $x$^a$x$ GROUP BY ROLLUP (id)": '"Ada"',
    "SELECT name FROM people TABLESAMPLE bernoulli (100) WHERE to_tsvector(name) @@ to_tsquery('ada')": "Ada",
    "(SELECT p FROM people p ORDER BY id FETCH FIRST 1 ROW ONLY)": "(1,Ada)",
    "SELECT inet '10.0.0.1' <<= '10.0.0.0/8', json_object('{a,b}') FROM people ORDER BY id USING >": "true | {",
}


async def test_ordinary_sql_works_beside_a_forbidden_table(shop, case):
    shop.rule("salaries")
    for sql, expected in (EVERYWHERE | (ON_SQLITE if shop.is_sqlite else ON_POSTGRES)).items():
        with case(sql):
            result = await shop.query(sql)
            assert expected in result.text
            assert (result.failed, result.warning) == (False, None)


async def test_a_result_is_outside_content_from_each_table(shop):
    result = await shop.query("SELECT * FROM big_orders")

    tables = {f"shop.{shop.schema_name}.{name}" for name in ("big_orders", "orders")}
    assert {each.value for each in result.sources} == {"shop", *tables}
    assert {(each.label, each.mark) for each in result.sources} == {("the shop database", Mark.OUTSIDE)}


async def test_the_databases_complaint_is_outside_content_too(shop):
    quoting = "json_extract('{}', name)" if shop.is_sqlite else "name::int"
    for sql, expected in {f"SELECT {quoting} FROM people": "Ada", "SELECT nme FROM people": "nme"}.items():
        result = await shop.query(sql)

        assert result.failed
        assert expected in result.text
        assert f"shop.{shop.schema_name}.people" in {each.value for each in result.sources}


async def test_harmless_functions_of_the_owner_and_of_extensions_work(pg):
    pg.owner_runs("""
        CREATE EXTENSION pg_trgm;
        CREATE FUNCTION spent(int) RETURNS bigint LANGUAGE sql AS 'SELECT sum(total) FROM orders WHERE person = $1';
        CREATE VIEW mine AS SELECT * FROM people WHERE name = coalesce(current_setting('app.who', true), 'Ada')""")

    assert "\n30\n" in (await pg.query("SELECT spent(id) FROM mine WHERE name % 'Adam'")).text


async def test_a_function_is_judged_by_its_code_and_not_by_its_comments_or_strings(pg):
    pg.owner_runs("""
        CREATE FUNCTION is_call(kind text) RETURNS bool LANGUAGE plpgsql AS $$ BEGIN
          -- Don't copy this: unlike salaries, it needs no pg_sleep(1).
          RETURN kind = 'call' AND pg_has_role('postgres', 'member'); END $$;
        CREATE FUNCTION quoting() RETURNS int LANGUAGE plpgsql AS $$ BEGIN
          PERFORM E'\\''; EXECUTE 'SELECT 1'; RETURN 1; END $$;
        CREATE FUNCTION dashes() RETURNS int LANGUAGE plpgsql AS $$ BEGIN
          PERFORM '--'; EXECUTE 'SELECT 1'; RETURN 1; END $$""")
    pg.rule("salaries")

    assert "\ntrue\n" in (await pg.query("SELECT is_call('call')")).text
    for name in ("quoting", "dashes"):
        with pytest.raises(Problem, match=f"I don't run {name}"):
            await pg.plan("query", sql=f"SELECT {name}()")


async def test_the_schema_spells_names_as_a_statement_must(shop):
    shop.owner_runs('CREATE TABLE "Order Items" ("Unit Price" date, "group" date)')

    [_, line] = (await shop.schema(table='"Order Items"')).text.splitlines()
    assert line == f'{shop.schema_name}."Order Items": "Unit Price" date, "group" date'


@pytest.mark.parametrize(
    ("sql", "why"),
    [
        ("SELECT 1; SELECT 2", "exactly one"),
        ("; -- nothing", "exactly one"),
        ("DELETE FROM people", "only run a SELECT"),
        ("WITH d AS (DELETE FROM people RETURNING id) SELECT * FROM d", "only run a SELECT"),
        ("SELECT * INTO copied FROM people", "only run a SELECT"),
        ("SELECT * FROM people FOR UPDATE", "locks nothing"),
        ("EXPLAIN ANALYZE SELECT 1", "only run a SELECT"),
        ("SELECT 'open", "left open"),
        ("WITH d AS (DELETE FROM hosts WHERE ip <<= '10/8' RETURNING ip) SELECT * FROM d", "only run a SELECT"),
        ('SELECT * FROM U&"s\\0061laries"', "escapes"),
        pytest.param("SELECT " + "(" * 500 + "1" + ")" * 500, "too deeply", id="brackets"),
        pytest.param("SELECT " + "- " * 4000 + "1", "too deeply", id="recursion"),
        pytest.param("SELECT 1 FROM a" + " JOIN a" * 60, "too deeply", id="backtracking joins"),
        pytest.param("SELECT " + "ARRAY[" * 28 + "1" + "]" * 28, "too deeply", id="backtracking types"),
    ],
)
def test_the_parser_says_why_it_refuses(sql, why):
    with pytest.raises(Problem, match=why):
        parsed(sql, "postgres", writes=False)


def test_a_call_that_trips_the_parser_is_left_to_the_database():
    assert not parsed("SELECT levenshtein_less_equal()", "postgres", writes=False).is_parsed


def test_sqlglot_is_not_loaded_until_a_statement_needs_it():
    check = "import sys, bot.connections.databases.tools; sys.exit('sqlglot' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
