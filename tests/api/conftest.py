import aiohttp
import pytest

from tests.api.client import Client
from tests.harness.process import free_port


@pytest.fixture
def settings():
    return {}


@pytest.fixture
async def office(migrated, unstarted, settings):
    """Everyone may send email, and so may the service agent `nightly`."""
    office = unstarted
    await office.start(BEHALF_PORT=free_port(), BEHALF_PRIVATE_HOSTS="127.0.0.1", **settings)
    await office.grant_email()
    await office.slash(office.maya, "agent create nightly --service")
    await office.slash(office.maya, "grant add email --agent nightly")
    return office


@pytest.fixture
async def key(office):
    """`await key(office.priya, "api --decide")` gives a client."""
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True)) as http:

        async def create(person, words="api"):
            if person is None:
                return Client(office, http, (await office.behalf.run("admin", "key", "create", *words.split())).output)
            return Client(office, http, await office.slash(person, f"key create {words}"))

        yield create
