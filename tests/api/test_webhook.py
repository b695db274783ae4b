import asyncio
import re
from types import SimpleNamespace

import pytest
from aiohttp import web
from standardwebhooks import Webhook

from tests.api.client import all_that_is_kept, ids
from tests.automations.scenes import program, start, turn_on
from tests.harness.model import mail
from tests.harness.office import email


@pytest.fixture
async def receiver():
    """It answers with `status`, and if that is `None`, never."""
    receiver = SimpleNamespace(status=204, got=[])

    async def receive(request):
        receiver.got.append((await request.read(), dict(request.headers)))
        if receiver.status is None:
            await asyncio.Event().wait()
        return web.Response(status=receiver.status)

    app = web.Application()
    app.router.add_post("/hook", receive)
    runner = web.AppRunner(app, shutdown_timeout=0.01, handler_cancellation=True)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    receiver.url = f"http://127.0.0.1:{runner.addresses[0][1]}/hook"
    yield receiver
    await runner.cleanup()


async def set_webhook(office, url):
    return re.search(r"whsec_\S+", await office.slash(office.maya, f"webhook set {url}"))[0]


async def all_sent(office):
    await office.slack.until(lambda: not office.query("SELECT 1 FROM webhook_events WHERE due_at IS NOT NULL"))


async def test_each_wait_outside_slack_is_announced_once_signed_and_without_input(office, key, receiver):
    priya, org = await key(office.priya, "api --decide"), await key(office.maya, "org")
    unlisted = receiver.url.replace("http://127.0.0.1", "https://localhost")
    assert "Only admins" in await office.slash(office.priya, f"webhook set {receiver.url}")
    assert "private address" in await office.slash(office.maya, f"webhook set {unlisted}")
    assert "Usage" in await office.slash(office.maya, "webhook set soon")
    secret = await set_webhook(office, receiver.url)
    await turn_on(office, office.priya, program("mail her"))

    await office.dm(office.priya, email())
    run = await priya.run("write twice", mail("CANARY") + mail("CANARY 2"), mail("CANARY 3"))
    for approval in run["approvals"]:
        await priya.decide(approval)
    again = await priya.settled(run)
    await org.run(email("CANARY"), agent="nightly")
    office.model.on("mail her", mail("CANARY"))
    await start(office, office.priya)
    await all_sent(office)

    events = [Webhook(secret).verify(*each) for each in receiver.got]
    assert {event["type"] for event in events} == {"agent.run.waiting"} and "CANARY" not in str(events)
    first, second, service, automated = (event["data"] for event in events)
    assert (first["run"], first["principal"]) == (run["id"], office.priya.id)
    assert (ids(first["approvals"]), ids(second["approvals"])) == (ids(run["approvals"]), ids(again["approvals"]))
    assert (service["principal"], service["approvals"][0]["tool"]) == ("agent:nightly", "email_send")
    assert automated["automation"] == "job"
    shown = await office.slash(office.maya, "webhook show")
    kept = all_that_is_kept(office)
    assert receiver.url in shown and secret.encode() not in kept + shown.encode()

    assert "Cleared" in await office.slash(office.maya, "webhook clear")
    await priya.run(email())
    assert office.query("SELECT 1 FROM webhook_events") == []


@pytest.mark.both_databases
async def test_an_event_is_retried_across_a_restart_for_a_day_and_holds_nothing_up(office, key, receiver):
    priya, secret = await key(office.priya, "api --decide"), await set_webhook(office, receiver.url)

    receiver.status = 500
    await priya.run(email("First"))
    await office.slack.until(lambda: office.query("SELECT 1 FROM webhook_events WHERE failure != ''"))
    assert "1 event. The latest failed. It answered HTTP 500" in await office.slash(office.maya, "webhook show")
    office.behalf.kill()
    before, receiver.status = len(receiver.got), 204
    office.query("UPDATE webhook_events SET due_at = 0")
    await office.start()
    await all_sent(office)
    assert len(receiver.got) > before
    assert len({(headers["webhook-id"], body) for body, headers in receiver.got}) == 1
    Webhook(secret).verify(*receiver.got[-1])

    receiver.status = 500
    await priya.run(email("Second"))
    office.query("UPDATE webhook_events SET created_at = created_at - 86400")
    await all_sent(office)
    assert "given up" in office.behalf.log.read_text()

    receiver.status = None
    run = await priya.run(email("Third"))
    await priya.decide(run["approvals"][0])
    assert (await priya.settled(run))["status"] == "done"
    assert "Still to send: 1 event" in await office.slash(office.maya, "webhook show")
