import asyncio

from tests.api.client import all_that_is_kept

BAD_KEY = (401, "bad_key")


async def test_a_key_is_shown_once_serves_one_purpose_and_can_be_revoked(office, key):
    maya, priya, ravi = office.maya, office.priya, office.ravi
    api, mcp = await key(priya, "api my laptop"), await key(priya, "mcp --tools Tasks_List,docs_read")
    by_operator = await key(None, "org --decide for @maya")
    for person, words, told in [
        (priya, "org", "Only admins"),
        (maya, "api for @priya", "someone else"),
        (priya, "mcp --decide", "nothing to decide"),
        (priya, "api --tools tasks_list", "for mcp keys"),
        (priya, "mcp --tools task_list", "Did you mean tasks_list"),
    ]:
        assert told in await office.slash(person, f"key create {words}")

    assert (await api.get("/runs")).status == (await by_operator.get("/runs")).status == 200
    assert (await mcp.get("/runs")).refusal == BAD_KEY
    listed = await office.slash(priya, "key list")
    assert "my laptop" in listed and "only docs_read and tasks_list" in listed and by_operator.id not in listed
    assert api.id in await office.slash(maya, "key list")

    assert "no key" in await office.slash(ravi, f"key revoke {api.id}")
    assert "Revoked" in await office.slash(priya, f"key revoke {mcp.id}")
    assert "Revoked" in await office.slash(maya, f"key revoke {api.id}")
    assert (await api.get("/runs")).refusal == BAD_KEY
    kept = all_that_is_kept(office)
    assert api.id.encode() in kept
    assert not any(each.token.encode() in kept + listed.encode() for each in (api, mcp, by_operator))


async def test_keys_die_with_the_account_or_the_role_and_stay_dead(office, key):
    maya, priya, ravi, change = office.maya, office.priya, office.ravi, office.slack.change_person
    priyas, ravis, mayas, org = await key(priya), await key(ravi), await key(maya), await key(maya, "org")

    await change(priya, deleted=True)
    await change(priya, deleted=False)
    await change(maya, admin=False)
    await change(maya, admin=True)
    await office.slack.until(lambda: not office.slack.pending_events)
    assert (await priyas.get("/runs")).refusal == (await org.get("/runs")).refusal == BAD_KEY

    # No event tells of this one, and a restart forgets what Slack had said.
    await change(ravi, deleted=True, notify=False)
    await office.restart()
    assert (await ravis.get("/runs")).refusal == BAD_KEY
    await change(ravi, deleted=False)
    assert (await ravis.get("/runs")).refusal == BAD_KEY

    outage = office.slack.fail("users.info", status=500, times=None)
    await change(maya, tz="Europe/Paris")
    unsure = await mayas.get("/runs")
    assert unsure.refusal == (503, "slack_unavailable") and unsure.headers["Retry-After"]
    outage.clear()
    assert (await mayas.get("/runs")).status == 200


async def test_a_key_is_judged_by_what_is_true_when_its_request_is_complete(office, key):
    assert "Only admins" in await office.slash(office.ravi, "key create org")
    await office.slack.change_person(office.ravi, admin=True, notify=False)
    org = await key(None, "org for @ravi")
    assert (await org.get("/runs")).status == 200

    admitted, revoked = asyncio.Event(), asyncio.Event()

    async def slowly():
        admitted.set()
        await revoked.wait()
        yield b'{"input": "hi", "agent": "nightly"}'

    # The server says "100 Continue" only once it has checked the key and wants the body.
    late = asyncio.create_task(org.send("POST", "/runs", data=slowly(), expect100=True))
    await admitted.wait()
    await office.slash(office.ravi, f"key revoke {org.id}")
    revoked.set()
    assert (await late).refusal == BAD_KEY and office.query("SELECT 1 FROM runs") == []
