import pytest


@pytest.fixture
async def mailing(office):
    """An office in which everyone may send email."""
    await office.grant_email()
    return office


@pytest.fixture
async def secretive(office):
    """Priya has a project, `board`, whose document only #leadership can read."""
    await office.project(office.priya, "board", "#leadership edit")
    await office.dm(office.priya, "docs_write project=board title=Budget content=CANARY")
    await office.dm(office.priya, "tasks_create project=board title=CANARY due=2020-01-01")
    await office.dm(office.priya, "new")
    return office
