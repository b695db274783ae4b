import pytest

from tests.apps.conftest import open_app, token_app  # noqa: F401


@pytest.fixture
async def office(migrated, unstarted):
    await unstarted.start(BEHALF_PRIVATE_HOSTS="127.0.0.1")
    return unstarted
