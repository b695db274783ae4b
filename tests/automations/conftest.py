import pytest

from tests.automations.scenes import Clock
from tests.harness.process import free_port


@pytest.fixture
def clock(tmp_path):
    clock = Clock(tmp_path)
    clock.set("2027-03-25 08:00")
    return clock


@pytest.fixture
async def office(migrated, unstarted, clock):
    """Priya edits the project `launch`, and everyone reads it. Everyone may post and send email."""
    office = unstarted
    await office.start(TEST_CLOCK=clock.path, BEHALF_PORT=free_port(), BEHALF_PRIVATE_HOSTS="127.0.0.1")
    await office.project(office.priya, "launch", "everyone read", "@maya edit")
    await office.slash(office.maya, "grant add slack slack_post")
    await office.grant_email()
    return office
