import aiohttp
import pytest

from tests.harness.process import free_port
from tests.mcp_server.scenes import Wire


@pytest.fixture
async def office(migrated, unstarted):
    """It keeps its port across a restart, since a token is for one address."""
    await unstarted.start(BEHALF_PRIVATE_HOSTS="127.0.0.1", BEHALF_PORT=free_port())
    return unstarted


@pytest.fixture
async def wire(office):
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True)) as session:
        yield Wire(office, session)
