import asyncio

import pytest

from tests.api.client import ids
from tests.harness.model import call, hang, leak, task
from tests.harness.office import email


async def test_a_key_acts_as_its_person_who_alone_sees_the_run(secretive, key):
    office = secretive
    priya, maya, ravi = [await key(person) for person in (office.priya, office.maya, office.ravi)]
    await office.slash(office.maya, "agent create trial --draft")

    async with office.watching() as in_slack:
        made = await priya.run("tasks_create project=board title=a <b> &amp; <@U1|c>")
        read = await maya.run("budget?", call("docs_read", project="board", title="Budget"), conversation="c")
        refused = await ravi.run("docs_read project=board title=Budget")
    assert not in_slack
    assert (made["status"], made["calls"]) == ("done", [{"tool": "tasks_create", "status": "done"}])
    assert "a <b> &amp; <@U1|c>" in office.tasks()
    assert "CANARY" in read["answer"]
    assert "no project" in refused["answer"] and refused["calls"][0]["status"] == "refused"
    assert office.query("SELECT surface FROM records WHERE event = 'decision' ORDER BY id")[-1] == ("api",)

    assert "CANARY" in (await maya.run("again", leak, conversation="c"))["answer"]
    assert "CANARY" not in (await maya.run("afresh", leak))["answer"]
    assert "CANARY" not in (await priya.run("hers", leak, conversation="c"))["answer"]
    assert (await maya.run("stop", "Only a word."))["answer"] == "Only a word."
    assert (await maya.run("break", 400))["status"] == "failed"

    [(in_dm,), *_] = office.query("SELECT id FROM runs WHERE surface = 'dm'")
    for client, run in [(maya, made["id"]), (priya, in_dm), (priya, "missing")]:
        assert (await client.get(f"/runs/{run}")).refusal == (404, "not_found")
        assert (await client.post(f"/runs/{run}/stop")).refusal == (404, "not_found")
    for agent in ("nightly", "trial", "missing"):
        assert (await maya.post("/runs", input="hi", agent=agent)).refusal == (403, "forbidden")

    await office.slack.leave(office.maya, office.leadership)
    listed = await maya.all("runs")
    assert [run["withheld"] for run in listed] == [False, False, False, True, True]
    assert listed[-1]["id"] == read["id"] and "CANARY" not in str(listed)


@pytest.mark.both_databases
async def test_a_repeated_request_is_the_same_request(office, key):
    maya, again, org = await key(office.maya, "api --decide"), await key(office.maya), await key(office.maya, "org")
    priya = await key(office.priya)
    office.model.on("add one", task("Once"))

    racing = await asyncio.gather(*(client.post("/runs", "k", input="add one") for client in [maya, again] * 3))
    await office.idle()
    await office.restart()
    later = await maya.send("POST", "/runs", data='{ "input" : "add one" }', headers={"Idempotency-Key": "k"})

    assert {(each.status, each.json["id"]) for each in racing} == {(202, later.json["id"])}
    assert later.json["status"] == "done" and office.tasks() == ["Once"]
    assert (await maya.post("/runs", "k", input="add two")).refusal == (409, "idempotency_key_reused")
    assert (await org.post("/runs", "k", input="add one")).refusal == (409, "idempotency_key_reused")
    assert (await priya.post("/runs", "k", input="add one")).json["id"] != later.json["id"]

    [approval] = (await maya.run(email()))["approvals"]
    racing = await asyncio.gather(*(maya.decide(approval, once="d") for _ in range(3)))
    assert [each.status for each in (*racing, await maya.decide(approval, once="d"))] == [200] * 4
    assert (await maya.decide(approval, "deny", once="d")).refusal == (409, "idempotency_key_reused")
    assert (await maya.decide(approval, once="e")).refusal == (409, "already_ended")
    await office.idle()
    assert len(office.slack.mail) == 1
    for path in ("/runs/%00", "/runs/%00/approvals/%00"):
        assert (await maya.get(path)).refusal == (404, "not_found")
    assert await maya.all("approvals") == await org.all("approvals") == await org.all("runs") == []


async def test_open_runs_are_capped_and_can_be_stopped(office, key):
    priya = await key(office.priya)
    done, waiting = await priya.run("hello"), await priya.run(email())
    office.model.on("think", hang)
    for _ in range(49):
        queued = (await priya.post("/runs", input="think", conversation="slow")).json

    full = await priya.post("/runs", input="one more")
    assert full.refusal == (429, "too_many_open_runs") and full.headers["Retry-After"]
    assert queued["status"] == "running"

    for run in (waiting, waiting, queued):
        stopped = (await priya.post(f"/runs/{run['id']}/stop")).json
        assert (stopped["status"], stopped["answer"]) == ("failed", "The request was stopped.")
    assert ids(await priya.all("approvals")) == []
    assert (await priya.post(f"/runs/{done['id']}/stop")).refusal == (409, "already_ended")
    assert (await priya.post("/runs", input="one more")).status == 202
