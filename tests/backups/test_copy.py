"""`behalf copy`, from SQLite to PostgreSQL."""

from contextlib import closing

import pytest
import sqlalchemy as sa

from storage.base import Base
from storage.database import Database
from tests.harness.model import hang, task
from tests.harness.office import email


def everything(db):
    with db.engine.connect() as connection:
        tables = Base.metadata.sorted_tables
        return {table.name: sorted(map(repr, connection.execute(table.select()))) for table in tables}


@pytest.mark.slow
async def test_an_installation_moves_whole_or_not_at_all_and_carries_on(mailing, postgres_cluster):
    office, slack, run, priya = mailing, mailing.slack, mailing.behalf.run, mailing.priya
    await office.dm(priya, 'docs_write project=general title=Plän content="rockets\t🚀 \\\\N"')
    card = (await office.dm(office.maya, email())).only
    office.model.on("think", hang, task("First"))
    await slack.say(priya, slack.dm(priya), "think")
    await slack.until(lambda: office.model.prompts)
    for title in ("Second", "Third"):
        await slack.say(priya, slack.dm(priya), f"tasks_create project=general title={title}")
    await slack.until(lambda: len(office.query("SELECT 1 FROM runs WHERE status = 'queued'")) == 3)
    head = (await run("audit", "head")).output.strip()

    with postgres_cluster.database() as url, closing(office.db) as old:
        new = Database(url)
        assert "Behalf is serving the SQLite database" in (await run("copy", url)).output
        office.behalf.kill()
        assert "must be a URL" in (await run("copy", "sqlite:///other")).output
        assert '"nowhere" does not exist' in (await run("copy", f"{url.rpartition('/')[0]}/nowhere")).output
        office.query("UPDATE runs SET tokens = tokens + 5000000000")
        failed = await run("copy", url)
        assert (failed.code, "table runs could not be copied" in failed.output) == (1, True), failed.output
        assert sa.inspect(new.engine).get_table_names() == []
        office.query("UPDATE runs SET tokens = tokens - 5000000000")

        copied = await run("copy", url)

        assert (copied.code, "3 queued jobs" in copied.output) == (0, True), copied.output
        assert everything(new) == everything(old)
        assert "is not empty" in (await run("copy", url)).output
        office.db = new
        await office.start(BEHALF_DATABASE_URL=url)
        await office.press(office.maya, card, "Approve")
        assert (office.tasks(), len(slack.mail)) == (["First", "Second", "Third"], 1)
        assert "Plän" in (await office.dm(priya, "docs_search query=rocket")).text
        assert "intact" in (await run("audit", "verify", "--head", head)).output
        office.behalf.kill()
