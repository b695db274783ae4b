from tests.api.client import ids, path_of
from tests.automations.scenes import program, start, turn_on
from tests.harness.model import call, mail
from tests.harness.office import email

NOT_FOUND, FORBIDDEN = (404, "not_found"), (403, "forbidden")


async def test_a_person_decides_through_the_api_as_on_the_card(office, key):
    priya, watcher = await key(office.priya, "api --decide"), await key(office.priya)
    maya, long = await key(office.maya, "api --decide"), "word " * 2000 + "END"

    async with office.watching() as replies:
        run = await watcher.run("write to them", mail("One") + mail("Two") + mail("Three"))
    one, two, three = run["approvals"]
    assert run["status"] == "waiting" and ids(await priya.all("approvals")) == ids(run["approvals"])
    assert one["input"]["to"] == ["dana@press.example"] and one["reason"] and one["expires_at"]
    assert (await watcher.decide(one)).refusal == FORBIDDEN
    assert (await maya.decide(one)).refusal == (await priya.decide(one | {"run": "another"})).refusal == NOT_FOUND
    assert await maya.all("approvals") == [] == office.slack.mail

    assert (await priya.decide(one)).json["status"] == "approved"
    assert (await priya.decide(two, "deny", reason="Too soon")).json["note"] == "Too soon"
    assert ids((await priya.settled(run))["approvals"]) == [three["id"]]
    await office.press(office.priya, replies[0], "Deny")
    for approval in (one, two, three):
        assert (await priya.decide(approval)).refusal == (409, "already_ended")
    assert "Too soon" in (await priya.settled(run))["answer"]
    assert len(office.slack.mail) == 1
    assert "✓ Done" in replies[0].plain and "Too soon" in replies[0].plain and not replies.buttons

    await office.dm(office.priya, email(body=long))
    [approval] = await watcher.all("approvals")
    assert (await priya.decide(approval)).refusal == (409, "not_seen")
    assert (await priya.get(path_of(approval))).json["input"]["body"] == long
    # Had that counted for Priya, any key of hers could approve, and so could her click.
    assert (await (await key(office.priya, "api --decide")).decide(approval)).refusal == (409, "not_seen")
    assert (await priya.decide(approval)).status == 200
    how = office.query(
        "SELECT why FROM records WHERE event = 'approval' AND outcome IN ('approved', 'denied') ORDER BY id"
    )
    assert [priya.id in why for (why,) in how] == [True, True, False, True]


async def test_an_approver_sees_only_what_the_asker_could_show_them(secretive, key):
    office = secretive
    await office.slash(office.maya, "approvers set @ravi --not-requester")
    priya, ravi = await key(office.priya, "api --decide"), await key(office.ravi, "api --decide")

    async with office.watching() as replies:
        run = await priya.run("send it on", call("docs_read", project="board", title="Budget"), mail(body="CANARY"))
    [approval] = run["approvals"]
    assert (await priya.decide(approval)).refusal == FORBIDDEN
    assert (await ravi.decide(approval)).refusal == NOT_FOUND and await ravi.all("approvals") == []

    copy = (await office.press(office.priya, replies.only, "Send to approvers")).cards.only
    assert ids(await ravi.all("approvals")) == [approval["id"]]
    assert (await ravi.get(f"/runs/{run['id']}")).refusal == NOT_FOUND
    assert (await ravi.decide(approval)).json["decided_by"] == office.ravi.id
    assert (await priya.settled(run))["status"] == "done"
    assert len(office.slack.mail) == 1 and "Approved by Ravi" in copy.plain


async def test_an_organisation_key_is_for_service_agents_and_automations_only(secretive, key):
    office = secretive
    org, maya = await key(office.maya, "org --decide"), await key(office.maya)
    await office.slash(office.maya, "grant add workspace --agent nightly")
    await office.slash(office.maya, "approvers set @maya")
    personal = await maya.run(email())
    await office.dm(office.priya, email("Of a person"))

    assert (await org.post("/runs", input="hi")).refusal == FORBIDDEN
    assert (await org.get(f"/runs/{personal['id']}")).refusal == NOT_FOUND
    for approval in await maya.all("approvals"):
        assert (await org.decide(approval)).refusal == NOT_FOUND
    assert "no project" in (await org.run("tasks_list project=board", agent="nightly"))["answer"]
    await office.slash(office.priya, "project share board agent:nightly read")
    assert "CANARY" in (await org.run("tasks_list project=board", agent="nightly"))["answer"]
    await office.slash(office.priya, "project unshare board agent:nightly")
    assert "CANARY" not in str(await org.all("runs"))

    service = await org.run(email("Service"), agent="nightly")
    for person, name, reads in [
        (office.priya, "hers", []),
        (office.maya, "own", []),
        (office.priya, "hers-wider", [call("docs_read", project="board", title="Budget")]),
        (office.maya, "own-wider", [call("docs_read", project="board", title="Budget")]),
    ]:
        await turn_on(office, person, program(f"mail {name}", name=name))
        office.model.on(f"mail {name}", *reads, mail(name))
        assert (await start(office, person, name)).cards
    waiting = await org.all("approvals")
    assert [each["input"]["subject"] for each in waiting] == ["Service", "hers", "own"]
    for approval in waiting:
        assert (await org.decide(approval)).status == 200
    assert (await org.settled(service))["status"] == "done"
    assert len(office.slack.mail) == 3
    assert {run["principal"] for run in await org.all("runs")} == {"agent:nightly"}

    await office.slash(office.maya, "approvers set @priya --agent nightly")
    not_hers = await org.run(email(), agent="nightly")
    assert (not_hers["status"], not_hers["approvals"]) == ("waiting", [])
