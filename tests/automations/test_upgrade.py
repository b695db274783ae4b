from contextlib import closing

import pytest

from storage.automations import Automation
from storage.database import Database

HELD_FAILURES = """INSERT INTO automations (name, id, author, program, version, off_because, zone, told_at, untold)
                   VALUES ('job', 'a', 'U1', '{}', 'v', '', 'UTC', 1, 3)"""


@pytest.mark.both_databases
async def test_failures_that_were_only_counted_are_still_to_be_told(database_url):
    with closing(Database(database_url)) as db:
        db.migrate("0010")
        with db.engine.begin() as connection:
            connection.exec_driver_sql(HELD_FAILURES)

        db.migrate()

        automation = await db.read(lambda tx: tx.one(Automation, "job"))
        assert (automation.untold, automation.untold_links) == (3, [])
