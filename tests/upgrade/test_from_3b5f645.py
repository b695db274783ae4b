"""What commit 3b5f645 left in mid-work goes on under today's code, once. `scene.py` shows how it came about."""

import re
from datetime import UTC, datetime
from types import SimpleNamespace

import aiohttp
import pytest
from standardwebhooks import Webhook

from tests.api.client import Client
from tests.automations.scenes import firings
from tests.harness.accounts import Issued
from tests.harness.app import FakeApp
from tests.harness.process import free_port
from tests.mcp_server.scenes import Wire
from tests.upgrade import fixture

OLD_TASKS = ["Spoken", "By MCP", "Before the crash"]


@pytest.fixture
async def old(unstarted, tmp_path):
    """Slack, the app and the key are as they were. The database is still empty."""
    office = unstarted
    stored = fixture.load(office.db.engine.name, office.slack)
    known = stored["known"]
    (tmp_path / "secret.key").write_text(known["secret_key"])
    # The record's own times cannot be moved, and replay needs its text.
    office.behalf.env |= {
        "BEHALF_RETENTION_DAYS": 100_000,
        "BEHALF_PRIVATE_HOSTS": "127.0.0.1",
        "BEHALF_PORT": free_port(),
    }
    async with FakeApp("token") as app, aiohttp.ClientSession() as http:
        properties = {"title": "string", "priority": {"type": "string", "default": "low"}}
        app.offer("create_issue", properties=properties, required=["title"])
        app.offer("whoami", lambda _arguments, account: f"account={account}", read_only=True)
        app._access[known["app_token"]] = Issued("maya")
        fixture.move_app(stored, app.url)
        yield SimpleNamespace(
            stored=stored,
            known=known,
            app=app,
            messages=fixture.fill_slack(stored, office.slack),
            api=Client(office, http, f"{known['api_key']} key revoke unknown"),
            wire=Wire(office, http),
        )


async def assert_what_lasts_works(office, old):
    """The connection, the keys, the automation's secret, the documents, the record and replay."""
    replay = await office.slash(office.maya, "replay rule add never any project:general")
    assert "tasks_create" in replay, replay
    assert "account=maya" in (await office.dm(office.maya, "tracker_whoami")).text
    assert "By MCP" in (await old.wire.call(old.known["mcp_key"], "tasks_list")).text
    assert "Budget" in (await office.dm(office.priya, "docs_search query=CANARY")).text
    now = datetime.now(UTC)
    signature = Webhook(old.known["hook_secret"]).sign("1", now, "{}")
    signed = {"webhook-id": "1", "webhook-timestamp": str(int(now.timestamp())), "webhook-signature": signature}
    assert (await old.wire.request("POST", "/webhooks/automations/hook", data="{}", headers=signed)).status == 202
    await office.idle()
    assert office.tasks()[-1] == "Hooked"
    verified = await office.behalf.run("audit", "verify", "--head", old.known["head"])
    assert re.fullmatch(r"The record is intact up to its head, \S+\n", verified.output)


@pytest.mark.both_databases
async def test_all_that_was_under_way_goes_on_once_under_a_new_key(unstarted, database_url, old):
    office, slack, priya, posted = unstarted, unstarted.slack, unstarted.priya, old.messages
    fixture.fill_database(old.stored, database_url)
    rotated = await office.behalf.run("rotate-secret")
    assert rotated.code == 0, rotated.output

    office.model.on("think", "Thought.")
    office.model.on("sum these up", "Summed up.")
    async with office.watching() as resumed:
        await office.start()
    assert [each.plain.splitlines()[0] for each in resumed.in_(slack.dm(office.ravi))] == ["Thought.", "Summed up."]
    assert [each for each in ("Forwarded queued", "File queued") if each not in office.model.prompts[-1].text] == []
    assert (office.tasks(), len(office.model.prompts)) == (OLD_TASKS, 2)
    await office.mention(office.ravi, office.launch, "and then?", thread=posted["read"])
    assert [each for each in ("File earlier", "Read.") if each not in office.model.prompts[-1].text] == []

    as_first_shown = {name: message.snapshot() for name, message in posted.items()}
    await office.press(office.maya, posted["app card"], "Approve")
    await office.press(priya, posted["continued card"], "Approve")
    await office.press(priya, posted["automation card"], "Approve")
    await office.press(priya, (await office.press(priya, posted["offer"], "Continue in DM")).cards.only, "Approve")
    assert "CANARY" in (await office.press(priya, posted["share"], "Share")).in_(office.general).only.plain
    await office.press(priya, posted["spoken"], "Undo")
    waiting = (await old.api.get(f"/runs/{old.known['api_run']}")).json
    await old.api.decide(waiting["approvals"][0])
    assert (await old.api.settled(waiting))["status"] == "done"

    await office.restart()
    await office.press_in_vain(office.maya, as_first_shown["app card"], "Approve")
    for name, label in {
        "continued card": "Approve",
        "offer": "Continue in DM",
        "share": "Share",
        "spoken": "Undo",
    }.items():
        assert "already" in await office.press_in_vain(priya, as_first_shown[name], label)
    assert [(each.tool, each.arguments["title"]) for each in old.app.calls] == [("create_issue", "Typo")]
    assert [each.message["Subject"] for each in slack.mail] == ["Continued", "Automated", "Offered", "By API"]
    assert (office.tasks(), firings(office)) == ([*OLD_TASKS[1:], "Step two"], ["done"])
    await assert_what_lasts_works(office, old)


@pytest.mark.both_databases
async def test_its_backup_is_restored_and_nothing_in_it_is_done_again(unstarted, tmp_path, old):
    office, slack = unstarted, unstarted.slack
    fixture.write_backup(old.stored, tmp_path / "saved")
    restored = await office.behalf.run("restore", "saved")
    assert (restored.code, "won't start" in restored.output) == (0, False), restored.output

    async with office.watching() as told:
        await office.start()
    await office.slash(office.maya, "resume")

    assert "your request at" in told.in_(slack.dm(office.ravi)).only.plain
    assert (old.messages["app card"].buttons, firings(office)) == ([], ["failed"])
    assert "too old" in await office.press_in_vain(office.priya, old.messages["offer"], "Continue in DM")
    assert (await old.api.get(f"/runs/{old.known['api_run']}")).json["status"] == "failed"
    assert (office.tasks(), slack.mail, old.app.calls, office.model.prompts) == (OLD_TASKS, [], [], [])
    await assert_what_lasts_works(office, old)
