"""A statement's texts are a flow to its database."""

from pathlib import Path

import pytest

from bot.connections.databases.engine import OutOfBounds
from tests.databases.test_in_slack import add, query
from tests.harness.model import call


async def test_private_text_goes_into_no_statement_unasked(secretive, lite):
    office = secretive
    await add(office, lite)
    turns = [query("SELECT name FROM people"), call("docs_read", project="board", title="Budget")]
    turns += [query(f"SELECT count(*) AS n FROM people WHERE name = '{name}' LIMIT 5") for name in ("Ada", "CANARY")]

    assert "CANARY" in (await office.dm(office.priya, "count them", *turns)).cards.only.plain


async def test_the_servers_log_gets_no_value_before_the_call_is_allowed(pg):
    [(folder,)] = pg.owner_sees("SHOW data_directory")
    log = Path(folder).with_name("log")
    pg.owner_runs("CREATE ROLE logged LOGIN IN ROLE pg_read_all_data")
    pg.owner_runs("ALTER ROLE logged SET log_min_duration_statement = 0")
    pg.url = pg.url.replace("postgres@", "logged@")
    values = "'TELLTALE', E'TELL\\'TALE', $TELL$TALE$TELL$, U&'TELLTALE', 4815162 /* TELLTALE */, 1 AS \"TELLTALE\""

    plan = await pg.plan("query", sql=f"SELECT {values}, 2 AS TELLTALE -- TELLTALE\nFROM big_orders")
    await pg.plan("query", sql="SELECT TELLTALE('TELLTALE') FROM TELLTALE")
    await pg.plan("execute", sql="UPDATE people SET name = 'TELLTALE' WHERE id = 4815162")

    logged = log.read_text(errors="replace").upper()
    assert "FROM BIG_ORDERS" in logged
    assert [each for each in ("TELL", "TALE", "4815162") if each in logged] == []
    assert plan.shown["tables"] == "public.big_orders, public.orders"
    assert "TELLTALE | TELL'TALE" in (await plan.effect.perform()).text


async def test_a_change_is_still_valid_with_its_values_blanked(pg, case):
    pg.owner_runs("CREATE TYPE Ärger AS ENUM ('glad'); CREATE FUNCTION pay() RETURNS int RETURN (TABLE top_pay)")
    for value in (
        "date '2024-01-05' + interval '1' day + time '10:00' + make_interval(days => 400)",
        "timestamp with time zone '2024-01-05 10:00Z' AT TIME ZONE 'UTC'",
        "extract('year' FROM now()) + extract(epoch FROM now()) + double precision '1.5' + .5 + round(1.25, 1)",
        "(public.Ärger 'glad', jsonb '{}' ->> 'a', 'glad'::Ärger, ARRAY['a'], 'a' LIKE 'b' ESCAPE '!', B'101')",
        "trim(BOTH 'x' FROM 'xa') || 'one'\n'two'",
        """(SELECT "Sum".column1 + Total FROM (VALUES (1)) AS "Sum", (SELECT 2 AS total) AS t)""",
        "(SELECT count(*) FROM (SELECT id, name FROM people WHERE id IN (1, 2, 3, 4, 5) GROUP BY 2, 1) AS few)",
    ):
        with case(value):
            sql = f"INSERT INTO people VALUES (1, ({value})::text) ON CONFLICT (id) DO UPDATE SET name = excluded.name"
            assert (await pg.execute(sql)).text == "Changed 1 row."

    # Blanked, this does not parse, so the decision never saw the table behind the function.
    with pytest.raises(OutOfBounds):
        await pg.query("SELECT pay(), timestamp(0) '2024-01-05'")
