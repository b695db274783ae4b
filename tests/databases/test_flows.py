"""A statement's texts are a flow to its database."""

from tests.databases.test_in_slack import add, query
from tests.harness.model import call


async def test_private_text_goes_into_no_statement_unasked(secretive, lite):
    office = secretive
    await add(office, lite)
    turns = [query("SELECT name FROM people"), call("docs_read", project="board", title="Budget")]
    turns += [query(f"SELECT count(*) AS n FROM people WHERE name = '{name}' LIMIT 5") for name in ("Ada", "CANARY")]

    assert "CANARY" in (await office.dm(office.priya, "count them", *turns)).cards.only.plain
