import re
from types import SimpleNamespace

import pytest
from aiohttp.test_utils import TestServer
from slack_bolt import BoltResponse


@pytest.fixture
def heard(app):
    """Each event that reaches the app, which acks all but a message that says "refuse"."""
    heard = []

    @app.event(re.compile(".*"))
    async def record(body, request):
        retry = int(request.headers.get("x-slack-retry-num", ["0"])[0])
        heard.append(SimpleNamespace(id=body["event_id"], retry=retry, **body["event"]))
        return BoltResponse(status=500 if body["event"].get("text") == "refuse" else 200)

    return heard


@pytest.fixture(params=["socket", "http"])
async def listening(request, slack, app, connect):
    if request.param == "socket":
        await connect()
        yield
    else:
        async with TestServer(app.web_app()) as server:
            slack.request_url = str(server.make_url("/slack/events"))
            yield


async def test_a_mention_arrives_twice_in_a_channel_and_once_in_a_dm(slack, heard, listening, priya, launch):
    await slack.say(priya, launch, "@Behalf hello")
    assert sorted(event.type for event in heard) == ["app_mention", "message"]
    await slack.say(priya, slack.dm(priya), "@Behalf hello")
    assert [(event.type, event.channel_type) for event in heard[2:]] == [("message", "im")]


async def test_an_event_without_an_ack_is_retried_three_times(slack, heard, listening, priya, launch):
    slack.settings.ack_timeout = 0.1
    slack.settings.retry_delays = (0, 0, 0)
    await slack.say(priya, launch, "refuse")
    await slack.until(lambda: len(heard) == 4 and not slack.pending_events)
    assert sorted(event.retry for event in heard) == [0, 1, 2, 3]
    assert len({event.id for event in heard}) == 1


async def test_events_wait_for_an_app_that_is_away(slack, heard, connect, priya, launch):
    await slack.say(priya, launch, "Anyone there?")
    await connect()
    await slack.until(lambda: heard)
    assert (heard[0].text, heard[0].retry) == ("Anyone there?", 1)


async def test_the_app_reconnects_after_a_dropped_socket(slack, heard, connect, priya, launch):
    await connect()
    await slack.drop_socket()
    await slack.say(priya, launch, "Still there?")
    await slack.until(lambda: heard)


async def test_a_retry_may_be_the_only_copy(slack, heard, listening, priya, launch):
    message = await slack.say(priya, launch, "Hello", deliver=False)
    await slack.redeliver(message)
    assert [(event.ts, event.retry) for event in heard] == [(message.ts, 1)]


async def test_an_edit_mentions_again(slack, heard, connect, priya, launch):
    await connect()
    await slack.edit(await slack.say(priya, launch, "Hello"), "@Behalf hello")
    assert next(event for event in heard if event.type == "app_mention").edited["user"] == priya.id


async def test_the_app_hears_nothing_from_a_channel_that_it_has_left(slack, heard, connect, priya, launch):
    await connect()
    await slack.leave(slack.bot, launch)
    await slack.say(priya, launch, "@Behalf hello")
    assert [event.type for event in heard] == ["channel_left"]


async def test_changes_of_membership_are_announced_unless_lost(slack, heard, connect, priya, launch):
    await connect()
    await slack.leave(priya, launch, notify=False)
    await slack.join(slack.people["olga"], launch)
    await slack.change_person(priya, deleted=True)
    assert sorted(event.type for event in heard) == ["channel_shared", "member_joined_channel", "user_change"]


async def test_the_bots_own_messages_echo(slack, client, launch):
    await client.chat_postMessage(channel=launch.id, text="Hello")
    assert slack.pending_events == 1


class TestWithOneSubscription:
    @pytest.fixture
    def manifest(self, manifest):
        manifest["settings"]["event_subscriptions"]["bot_events"] = ["app_mention"]
        return manifest

    async def test_only_that_event_is_sent(self, slack, heard, connect, priya, launch):
        await connect()
        await slack.say(priya, launch, "@Behalf hello")
        assert [event.type for event in heard] == ["app_mention"]
