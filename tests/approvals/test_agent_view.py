import pytest
import yaml

from handlers.startup import manifest
from tests.harness.model import hang, mail


@pytest.fixture
def app_manifest():
    return manifest(agent_view=True)


async def test_in_the_agent_view_slack_shows_the_state_and_its_stop_button_works(unstarted, app_manifest):
    office = unstarted
    printed = await office.behalf.run("manifest", "--agent-view")
    assert yaml.safe_load(printed.output) == app_manifest
    await office.start(BEHALF_AGENT_VIEW="true")
    await office.grant_email()
    card = (await office.dm(office.priya, "go", mail(), hang)).cards.only
    root = office.last_said
    await office.slack.until(lambda: root.session and root.session.status == "suspended")

    await office.slack.click(office.priya, card, "Approve")
    await office.slack.until(lambda: root.session.status == "processing" and office.slack.mail)
    await office.slack.stop_session(office.priya, root)

    await office.slack.until(lambda: root.session.status == "active")
    assert office.query("SELECT DISTINCT status FROM runs") == [("stopped",)]


async def test_in_the_agent_view_a_request_and_its_thread_see_the_notice_above(unstarted):
    office = unstarted
    await office.start(BEHALF_AGENT_VIEW="true")
    await office.dm(office.priya, "tasks_create project=general title=Logo assignee=@ravi")

    await office.dm(office.ravi, "what is that?")
    await office.dm(office.ravi, "and by when?", thread=office.last_said)
    await office.dm(office.ravi, "something else")

    assert [prompt.text.count("assigned you general-1") for prompt in office.model.prompts] == [1, 1, 0]
