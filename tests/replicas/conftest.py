import pytest

from tests.harness.process import Behalf


@pytest.fixture
async def second(office):
    """Another server on the office's database. Slack sends to each in turn."""
    behalf = Behalf(office.behalf.folder, dict(office.behalf.env, BEHALF_PORT=0))
    behalf.start()
    try:
        await office.slack.until(lambda: behalf.is_ready, timeout=60)
        yield behalf
    finally:
        behalf.kill()
