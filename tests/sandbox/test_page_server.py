import aiohttp
import pytest

from tests.sandbox.blocks import actions, button


@pytest.fixture
async def page(slack):
    async with aiohttp.ClientSession(slack.page_url) as session:
        yield session


@pytest.mark.parametrize(
    ("headers", "status"),
    [({}, 200), ({"Origin": "http://other.example"}, 403), ({"Host": "other.example"}, 403)],
)
async def test_only_the_page_itself_may_act(slack, page, priya, launch, headers, status):
    body = {"person": priya.id, "channel": launch.id, "text": "Hello"}
    response = await page.post("/act/send", json=body, headers=headers)
    assert response.status == status
    assert bool(slack.messages(launch)) == (status == 200)


async def test_another_site_cannot_watch(page):
    with pytest.raises(aiohttp.WSServerHandshakeError):
        await page.ws_connect("/live", origin="http://other.example")


@pytest.mark.parametrize(("path", "status"), [("/", 200), ("/main.js", 200), ("/..%2Fdriver.py", 404)])
async def test_only_the_pages_files_are_served(page, path, status):
    assert (await page.get(path)).status == status


async def test_the_page_is_told_of_each_change(slack, page, priya, launch):
    async with page.ws_connect("/live") as live:
        assert "Something new" not in await live.receive_str()
        await slack.say(priya, launch, "Something new")
        assert "Something new" in await live.receive_str()


async def test_a_person_cannot_press_what_they_cannot_see(slack, client, page, priya, launch):
    blocks = [actions(button("Go")) | {"block_id": "card"}]
    posted = await client.chat_postEphemeral(channel=launch.id, user=priya.id, text="Run?", blocks=blocks)
    press = {"channel": launch.id, "ts": posted["message_ts"], "block": "card", "action": "go"}

    async def problem_for(name):
        response = await page.post("/act/press", json={"person": slack.people[name].id, **press})
        return (await response.json())["problem"]

    assert await problem_for("gus") == "You are not in that channel."
    assert await problem_for("ravi") == "That message is gone."
    assert await problem_for("priya") == "No app is connected."


async def test_a_channel_has_one_huddle_and_only_its_members_speak(slack, page, launch):
    async def act(name, person, **details):
        body = {"person": slack.people[person].id, "channel": launch.id, **details}
        return await (await page.post(f"/act/{name}", json=body)).json()

    huddle = await act("start-huddle", "priya")
    assert await act("start-huddle", "ravi") == huddle
    assert await act("speak", "gus", text="Hello", **huddle) == {"problem": "You are not in that channel."}
    await act("end-huddle", "ravi", **huddle)
    assert await act("speak", "priya", text="Hello", **huddle) == {"problem": "That huddle has ended."}
    assert await act("start-huddle", "priya") != huddle


async def test_a_mention_is_sent_beside_a_clip(slack, page, priya, launch):
    await page.post("/act/clip", json={"person": priya.id, "channel": launch.id, "text": "@Behalf ask @ravi"})
    [message] = slack.messages(launch)
    assert (message.plain, message.files[0].text) == ("@Behalf", "ask @ravi")
