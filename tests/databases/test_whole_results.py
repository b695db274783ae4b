"""The model sees a result's beginning, and its code gets all of it or none."""

import re

import pytest

from tests.databases.test_in_slack import add, query
from tests.harness.model import call


def numbers(count):
    return f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})"


def on_the_result(code):
    def turn(prompt):
        name = re.search(r'attachment "(.+?)"', prompt.results[-1])[1]
        return call("python_run", code=f"rows = read_table({name!r})\n{code}")

    return turn


async def test_a_querys_rows_are_summed_whole_with_their_types(office, shop):
    await add(office, shop)
    rows = query(f"{numbers(451)} SELECT i, i * 0.5 AS half, CAST(i AS text) AS code, '=' || i AS f, NULL AS x FROM n")

    told = await office.dm(office.priya, "sum", rows, on_the_result("print(sum(r['i'] for r in rows), rows[-1])"))

    assert "101926 {'i': 451, 'half': 225.5, 'code': '451', 'f': '=451', 'x': None}" in office.model.prompts[-1].text
    assert "⚠️" not in told.text
    told = await office.dm(office.priya, "guess", rows, "About 100,000.")
    assert "I read only" in told.text and "the result from the shop database" in told.text


async def test_a_result_past_the_limit_is_not_kept_in_part(office, shop):
    await add(office, shop)

    told = await office.dm(office.priya, "all", query(f"{numbers(250_001)} SELECT i FROM n"), "Many.")

    assert "too large or slow to keep: the limits are 250,000 rows" in office.model.prompts[-1].results[0]
    assert "There are more rows than the limit of 200" in told.text
    assert office.query("SELECT name FROM attachments") == []


@pytest.mark.slow
async def test_postgresqls_own_types_in_a_hundred_thousand_rows(office, pg):
    await add(office, pg)
    columns = "i, DATE '2024-01-02' AS day, i > 1 AS later, 1.50::numeric AS price, repeat('é', 20) AS name"
    code = "print(sum(r['price'] for r in rows), rows[0]['day'].month, rows[0]['later'])"

    await office.dm(office.priya, "sum", query(f"{numbers(100_000)} SELECT {columns} FROM n"), on_the_result(code))

    assert office.model.prompts[-1].results[-1].endswith("\n150000.0 1 False")
