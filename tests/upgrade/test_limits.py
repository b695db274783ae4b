"""An upgrade raises the default limits, and leaves an admin's own."""

from contextlib import closing

import pytest
import sqlalchemy as sa

from storage.database import Database
from tests.upgrade import fixture
from tests.upgrade.test_typed_runs import store_as_it_was


@pytest.mark.both_databases
def test_only_limits_that_no_admin_set_are_raised(database_url):
    with closing(Database(database_url)) as db:
        db.migrate(fixture.REVISION)
        with db.engine.begin() as connection:
            agents = [({"name": "low", "max_steps": 10, "max_tokens": 9000},), ({"name": "same"},)]
            store_as_it_was(connection, "agents", agents, max_steps=50, max_tokens=500_000)
            store_as_it_was(connection, "records", [({"event": "policy", "what": "limit set same steps 50"},)])
        db.migrate()
        with db.engine.begin() as connection:
            limits = connection.execute(sa.text("SELECT name, max_steps, max_tokens FROM agents ORDER BY name")).all()

    assert limits == [("default", 200, 3_000_000), ("low", 10, 9000), ("same", 50, 3_000_000)]
