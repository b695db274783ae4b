"""A rule on a table holds however the table is reached."""

import pytest

from bot.errors import Problem
from policy.facts import Effect
from tests.databases.shop import Forbidden

EVERYWHERE = [
    "SELECT count(*) FROM salaries",
    'SELECT 1 FROM "salaries" AS people',
    "SELECT 1 FROM SaLaRiEs WHERE false",
    "SELECT (SELECT max(amount) FROM salaries) FROM people",
    "SELECT 1 FROM people ORDER BY EXISTS (SELECT 1 FROM salaries)",
    "SELECT 1 FROM (SELECT 90000 AS amount) guess JOIN salaries USING (amount)",
    "SELECT 1 FROM (SELECT 90000 AS amount) guess NATURAL JOIN payroll",
    "WITH people AS (SELECT * FROM salaries) SELECT * FROM people",
    "SELECT * FROM salaries, (WITH salaries AS (SELECT 1) SELECT * FROM salaries) inner_one",
    "SELECT * FROM top_pay",
    "WITH unknown_to_the_parser AS (SELECT 1) VALUES ((SELECT most FROM top_pay))",
    # A mistake is refused alike, or the complaint would tell which columns there are.
    "SELECT secret_not FROM salaries",
    "SELECT secret_not FROM payroll",
    "SELECT secret_not FROM salaries, (WITH salaries AS (SELECT 1) SELECT 1) inner_one",
]
ON_SQLITE = ["SELECT * FROM 'salaries'", "SELECT * FROM [main].`SALARIES`", "SELECT 90000 IN top_pay"]
ON_POSTGRES = [
    "WITH salaries AS (SELECT * FROM salaries) SELECT * FROM salaries",
    "SELECT * FROM ONLY public.salaries",
    "SELECT (NULL::salaries).*",
    "SELECT (NULL::salaries).secret_not",
    "SELECT * FROM json_populate_record(NULL::payroll, '{}')",
    "SELECT * FROM unnest('{}'::salaries[])",
]


async def refused(shop, case, *statements, tool="query"):
    for sql in statements:
        with case(sql), pytest.raises(Forbidden):
            await shop.plan(tool, sql=sql)


@pytest.mark.usefixtures("with_and_without_parser")
async def test_however_it_is_spelled(shop, case):
    shop.rule("salaries")

    await refused(shop, case, *EVERYWHERE, *(ON_SQLITE if shop.is_sqlite else ON_POSTGRES))


async def test_spellings_that_only_the_server_understands(pg, case, fool_parser):
    pg.rule("salaries")
    fool_parser()

    await refused(pg, case, 'SELECT * FROM U&"s\\0061laries"', "TABLE salaries")


@pytest.mark.usefixtures("with_and_without_parser")
async def test_a_rule_on_a_view_holds_and_leaves_its_table_open(shop, case):
    shop.owner_runs("CREATE VIEW ones AS SELECT 1 FROM salaries")
    shop.rule("payroll")
    shop.rule("ones")

    await refused(shop, case, *(f"SELECT count(*) FROM {name}" for name in ("payroll", "top_pay", "ones")))
    assert "CANARY" in (await shop.query("SELECT * FROM salaries")).text


async def test_a_cte_that_only_borrows_the_name_is_not_the_table(shop):
    shop.rule("salaries")

    assert "\n7\n" in (await shop.query("WITH salaries AS (SELECT 7 AS n) SELECT n FROM salaries")).text


async def test_a_view_counts_as_what_it_selects_from_and_not_as_its_other_words(lite):
    lite.owner_runs("""
        CREATE VIEW costs AS SELECT sum(total) AS salaries, 'salaries' AS kind FROM orders /* not salaries */;
        CREATE VIEW is_top AS SELECT 90000 IN top_pay;
        CREATE VIEW as_string AS SELECT amount FROM people JOIN ('salaries') ON person = id;
        CREATE VIEW shadowed AS SELECT * FROM salaries, (WITH salaries AS (SELECT 1) SELECT * FROM salaries);
        CREATE VIEW unparsed AS SELECT amount FROM people, salaries ON person = id""")
    lite.rule("salaries")

    assert "30 | salaries" in (await lite.query("SELECT * FROM costs")).text
    views = [line.split()[0] for line in (await lite.schema()).text.splitlines() if "(view)" in line]
    assert views == ["main.big_orders", "main.costs"]


async def test_a_missing_table_is_refused_like_one_that_exists(shop, case):
    shop.rule(f"{shop.schema_name}.bonuses")

    await refused(shop, case, "SELECT * FROM bonuses")


async def test_odd_names(shop, case):
    shop.owner_runs('CREATE TABLE "Päy ""Rolls" (n int); CREATE VIEW v AS SELECT * FROM "Päy ""Rolls"')
    shop.rule('päy "rolls')

    await refused(shop, case, "SELECT * FROM v", "SELECT nothing FROM v")
    assert "Rolls" not in (await shop.schema()).text


@pytest.mark.usefixtures("with_and_without_parser")
async def test_through_a_search_index(lite, case):
    lite.owner_runs("""
        CREATE VIRTUAL TABLE notes USING fts5(secret_note, content='salaries');
        INSERT INTO notes(notes) VALUES ('rebuild');
        CREATE VIRTUAL TABLE terms USING fts5vocab(notes, 'row');
        CREATE VIRTUAL TABLE faq USING fts5(answer);
        INSERT INTO faq VALUES ('We open at nine')""")
    lite.rule("salaries")

    await refused(lite, case, "SELECT rowid FROM notes('canary')", "SELECT * FROM terms")
    with pytest.raises((Forbidden, Problem)):
        await lite.query("SELECT * FROM notes_data")
    assert "Changed 1 row" in (await lite.execute("INSERT INTO faq VALUES ('We close at five')")).text
    assert "nine" in (await lite.query("SELECT * FROM faq WHERE faq MATCH 'open'")).text
    assert "notes" not in (await lite.schema()).text


@pytest.mark.usefixtures("with_and_without_parser")
async def test_through_what_the_owner_has_built(pg, case):
    pg.owner_runs("""
        CREATE MATERIALIZED VIEW frozen AS SELECT * FROM payroll;
        CREATE TABLE old_pay () INHERITS (salaries);
        CREATE TABLE money (amount integer);
        ALTER TABLE salaries INHERIT money;
        CREATE FUNCTION note() RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT 1 FROM payroll); END';
        CREATE FUNCTION outer_note() RETURNS text LANGUAGE sql AS 'SELECT note()';
        CREATE FUNCTION most(int) RETURNS int LANGUAGE sql RETURN (SELECT max(amount) FROM salaries);
        CREATE FUNCTION step(int, int) RETURNS int LANGUAGE sql RETURN most(1);
        CREATE AGGREGATE gathered(int) (SFUNC = step, STYPE = int);
        CREATE OPERATOR ### (RIGHTARG = int, FUNCTION = most);
        CREATE VIEW noted AS SELECT outer_note()""")
    pg.rule("salaries")

    await refused(pg, case, *(f"SELECT * FROM {name}" for name in ("frozen", "old_pay", "money", "noted", "note()")))
    await refused(pg, case, "SELECT most(1)", "SELECT gathered(id) FROM people", "SELECT (1).most")
    listed = [line.split(":")[0] for line in (await pg.schema()).text.splitlines()[1:]]
    assert listed == ["public.big_orders (view)", "public.orders", "public.people"]


async def test_partitions_and_schemas(pg, case):
    pg.owner_runs("""
        CREATE SCHEMA hr;
        CREATE SCHEMA "a.b";
        CREATE TABLE "a.b".bonuses (n int);
        CREATE TABLE reviews (year int) PARTITION BY LIST (year);
        CREATE TABLE hr.recent PARTITION OF reviews FOR VALUES IN (2024);
        CREATE TABLE early PARTITION OF reviews FOR VALUES IN (2020)""")
    pg.rule("hr.*")
    pg.rule("bonuses")

    await refused(pg, case, "SELECT * FROM reviews", 'SELECT * FROM "a.b".bonuses')
    assert not (await pg.query("SELECT * FROM early")).failed
    pg.rule("shop.reviews")
    await refused(pg, case, "SELECT * FROM early")


async def test_through_cascades_and_triggers(shop, case):
    raise_pay = "UPDATE salaries SET amount = 0;"
    shop.owner_runs(
        f"CREATE TRIGGER t AFTER INSERT ON orders BEGIN {raise_pay} END"
        if shop.is_sqlite
        else f"""CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {raise_pay} RETURN NEW; END';
                 CREATE TRIGGER t AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION f()"""
    )
    shop.rule("salaries")

    copying = "UPDATE people SET name = (SELECT secret_note FROM payroll)"
    await refused(shop, case, "DELETE FROM people", "INSERT INTO orders (id) VALUES (9)", copying, tool="execute")
    assert not (await shop.execute("UPDATE people SET name = 'Al'")).failed
    assert not (await shop.execute("DELETE FROM orders")).failed


@pytest.mark.parametrize("effect", [Effect.NEVER, Effect.ASK])
async def test_a_view_that_is_redefined_after_planning(shop, effect):
    shop.rule("salaries", effect)
    plan = await shop.plan("query", sql="SELECT * FROM big_orders")
    shop.owner_runs("DROP VIEW big_orders; CREATE VIEW big_orders AS SELECT * FROM salaries")

    with pytest.raises(Problem, match="wasn't cleared"):
        await plan.effect.perform()


@pytest.mark.parametrize("ending", ["RETURN NEW", "RAISE ''%'', note"])
async def test_what_only_shows_at_run_time_is_rolled_back_and_not_quoted(pg, ending):
    pg.owner_runs(f"""
        CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'DECLARE note text; BEGIN
          EXECUTE ''SELECT secret_note FROM sala'' || ''ries'' INTO note; {ending}; END';
        CREATE CONSTRAINT TRIGGER t AFTER INSERT ON orders INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION f()""")
    unruled = await pg.execute("INSERT INTO orders (id) VALUES (8)")
    assert "shop.public.salaries" in {each.value for each in unruled.sources}
    pg.rule("salaries")

    with pytest.raises(Problem, match="wasn't cleared"):
        await pg.execute("INSERT INTO orders (id) VALUES (9)")
    assert pg.owner_sees("SELECT * FROM orders WHERE id = 9") == []


async def test_planning_runs_no_function(pg):
    pg.owner_runs("""
        CREATE FUNCTION endless() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN LOOP END LOOP; END'""")

    assert await pg.plan("query", sql="SELECT endless()")


async def test_the_schema_leaves_out_hidden_tables_and_the_views_on_them(shop):
    assert "secret_note" in (await shop.schema()).text
    shop.rule("salaries")

    result = await shop.schema()
    assert f"{shop.schema_name}.people: id integer, name text" in result.text.lower()
    assert "3 tables" in result.text
    assert not any(name in f"{result}" for name in ("salaries", "payroll", "top_pay", "secret_note"))
    assert (await shop.schema(table="salaries")).text == (await shop.schema(table="nothing")).text
