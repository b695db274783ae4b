from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import handlers.app  # noqa: F401  Declares every table.
from storage import policies
from storage.base import Base
from storage.database import Database
from storage.policies import Project


@pytest.fixture
def db(database_url):
    with closing(Database(database_url)) as db:
        db.migrate()
        yield db


def test_the_migrations_give_the_tables_that_the_code_declares(db):
    def ours(name, kind, _parents):
        return kind != "table" or not name.startswith("document_index")

    with db.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": ours})
        assert compare_metadata(context, Base.metadata) == []


async def test_migrating_again_keeps_what_is_stored(db):
    await db.write(lambda tx: tx.insert(Project(name="kept", owner="U1")))

    db.migrate()

    assert await db.read(lambda tx: [each.name for each in tx.all(Project, order_by=[Project.name])]) == [
        "general",
        "kept",
    ]


async def test_a_change_that_fails_leaves_nothing_and_announces_nothing(db):
    announced = []

    def change(tx):
        policies.next_version(tx)
        tx.after_commit(lambda: announced.append(True))
        raise LookupError

    with pytest.raises(LookupError):
        await db.write(change)

    assert await db.read(policies.version) == 0
    assert announced == []


async def test_a_statement_that_can_never_work_is_not_taken_for_an_outage(db):
    never_works = "SELECT no_such_function()" if db.is_sqlite else "SELECT repeat('x', 2000000000)"

    with pytest.raises(sa.exc.OperationalError):
        await db.read(lambda tx: tx.connection.exec_driver_sql(never_works))
