import pytest


@pytest.fixture
async def posting(office):
    """Everyone may post in channels, which asks only because of the mode."""
    await office.slash(office.maya, "grant add slack slack_post")
    return office


@pytest.fixture
async def careful(office):
    """Every change asks."""
    assert "ask mode" in await office.slash(office.maya, "agent set mode ask")
    return office
