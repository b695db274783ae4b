from contextlib import closing

import pytest

from storage.database import Database
from tests.record.entries import CHAIN


@pytest.fixture
async def db(migrated, database_url):
    """Its chain is started, and empty."""
    with closing(Database(database_url)) as db:
        await db.write(CHAIN.start)
        yield db
