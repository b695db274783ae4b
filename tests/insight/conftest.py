import pytest

from tests.apps.scenes import add_app
from tests.harness.app import FakeApp


@pytest.fixture
async def office(migrated, unstarted):
    """Email and the app `tracker` are granted. Priya's project `hr` is closed to Maya, the admin, and Ravi reads it."""
    async with FakeApp() as app:
        app.offer("search", lambda _arguments, _account: "CANARY", properties={"query": "string"}, read_only=True)
        note = {"path": "string", "text": "string"}
        app.offer("create_note", properties=note, required=list(note), open_world=False, destructive=False)
        app.offer("pay_invoice", properties={"number": "integer"})
        office = unstarted
        await office.start(BEHALF_PRIVATE_HOSTS="127.0.0.1")
        await add_app(office, "tracker", app)
        await office.grant_email()
        await office.project(office.priya, "hr", "@ravi read")
        await office.dm(office.priya, "tasks_create project=hr title=CANARY")
        await office.dm(office.priya, "docs_write project=hr title=Pay content=CANARY")
        yield office
