import asyncio

import pytest
from slack_sdk.errors import SlackApiError

from tests.sandbox.blocks import actions, button, markdown, plain, rich, section
from tests.sandbox.refusals import error_of


async def test_auth_test_names_the_bot_and_its_scopes(slack, client):
    response = await client.auth_test()
    assert (response["user_id"], response["team_id"]) == (slack.bot_user_id, slack.team_id)
    assert "chat:write" in response.headers["x-oauth-scopes"].split(",")


async def test_each_token_opens_only_its_own_doors(slack, client):
    assert await error_of(client.auth_test(token="xoxb-wrong")) == "invalid_auth"
    assert await error_of(client.users_list(token=slack.app_token)) == "not_allowed_token_type"
    assert await error_of(client.apps_connections_open(app_token=slack.bot_token)) == "not_allowed_token_type"


@pytest.mark.parametrize(("private", "error"), [(True, "channel_not_found"), (False, "not_in_channel")])
async def test_the_bot_cannot_use_a_channel_that_it_is_not_in(slack, client, priya, private, error):
    channel = slack.add_channel("elsewhere", [priya], private=private, with_bot=False)
    assert await error_of(client.chat_postMessage(channel=channel.id, text="Hello")) == error
    assert await error_of(client.conversations_history(channel=channel.id)) == error
    assert slack.violations == []


class TestWithFewScopes:
    @pytest.fixture
    def manifest(self, manifest):
        manifest["oauth_config"]["scopes"]["bot"] = ["users:read", "channels:read"]
        return manifest

    async def test_a_missing_scope_is_a_violation(self, slack, client, launch):
        await client.conversations_info(channel=launch.id)
        assert await error_of(client.conversations_info(channel=slack.channels["leadership"].id)) == "missing_scope"
        assert await error_of(client.chat_postMessage(channel=launch.id, text="Hello")) == "missing_scope"
        assert len(slack.violations) == 2

    async def test_email_is_left_out(self, client, priya):
        assert "email" not in (await client.users_info(user=priya.id))["user"]["profile"]


@pytest.mark.parametrize(
    ("blocks", "error"),
    [
        ([section("")], "invalid_blocks"),
        ([section("x" * 3001)], "invalid_blocks"),
        ([section("x", emoji=True)], "invalid_blocks"),
        ([section("x")] * 51, "invalid_blocks"),
        ([{"type": "section", "fields": [plain("x")] * 11}], "invalid_blocks"),
        ([{"type": "header", "text": plain("x" * 151)}], "invalid_blocks"),
        ([rich({"type": "text", "text": ""})], "invalid_blocks"),
        ([actions(button("x" * 76))], "invalid_blocks"),
        ([actions(button("Go", value="x" * 2001))], "invalid_blocks"),
        ([actions(button("Go"), button("Go"))], "invalid_blocks"),
        ([markdown("x" * 6001)] * 2, "invalid_blocks"),
        ([section("x" * 3000)] * 5, "msg_blocks_too_long"),
    ],
)
async def test_blocks_over_a_limit_are_refused(slack, client, launch, blocks, error):
    assert await error_of(client.chat_postMessage(channel=launch.id, text="x", blocks=blocks)) == error
    assert slack.bot_messages == []
    assert error in slack.violations[0]


async def test_an_update_takes_less_text_than_a_post(client, launch):
    posted = await client.chat_postMessage(channel=launch.id, text="x" * 4001)
    await client.chat_update(channel=launch.id, ts=posted["ts"], text="x" * 4000)
    assert await error_of(client.chat_update(channel=launch.id, ts=posted["ts"], text="x" * 4001)) == "msg_too_long"


async def test_an_ephemeral_message_cannot_be_updated_or_read_back(client, priya, launch):
    ts = (await client.chat_postEphemeral(channel=launch.id, user=priya.id, text="Psst"))["message_ts"]
    assert await error_of(client.chat_update(channel=launch.id, ts=ts, text="Hi")) == "message_not_found"
    assert (await client.conversations_history(channel=launch.id))["messages"] == []


async def test_the_user_list_is_paged_with_a_gap_and_has_no_outsiders(slack, client):
    slack.settings.page_size = 4
    pages = [[user["name"] for user in page["members"]] async for page in await client.users_list()]
    assert pages == [["Behalf", "slackbot", "maya", "priya"], [], ["ravi", "gus"]]


async def test_a_crowd_takes_more_pages_than_a_minute_allows(slack, client):
    slack.settings.rate_limits = True
    slack.add_crowd(20_000)
    pages = await client.users_list(limit=1000)
    with pytest.raises(SlackApiError, match="ratelimited"):
        async for _ in pages:
            pass
    assert len(slack.calls) == 21


async def test_one_person_is_found_by_address_and_their_channels_are_listed(slack, client, priya):
    slack.add_channel("secret", [priya], private=True, with_bot=False)
    assert (await client.users_lookupByEmail(email="Priya@acme.example"))["user"]["id"] == priya.id
    assert await error_of(client.users_lookupByEmail(email="olga@acme.example")) == "users_not_found"

    async def channels_of(name):
        listed = await client.users_conversations(user=slack.people[name].id, types="public_channel,private_channel")
        return [channel["name"] for channel in listed["channels"]]

    assert await channels_of("priya") == ["general", "launch", "leadership", "contractors", "partners"]
    assert await channels_of("gus") == ["contractors"]


async def test_history_and_replies_keep_to_their_window(slack, client, priya, launch):
    root = await slack.say(priya, launch, "root")
    first, _ = [await slack.say(priya, launch, text, root) for text in ("first", "second")]
    await slack.say(priya, launch, "later")

    async def texts(method, **window):
        return [message["text"] for message in (await method(channel=launch.id, **window))["messages"]]

    replies = client.conversations_replies
    assert await texts(client.conversations_history) == ["later", "root"]
    assert await texts(client.conversations_history, oldest=root.ts) == ["later"]
    assert await texts(replies, ts=root.ts, oldest=first.ts) == ["root", "second"]
    assert await texts(replies, ts=root.ts, latest=first.ts, inclusive=True) == ["root", "first"]


async def test_posting_is_rate_limited_in_each_channel_after_a_burst(slack, client, launch):
    slack.settings.rate_limits = True
    for _ in range(5):
        await client.chat_postMessage(channel=launch.id, text="Hello")
    with pytest.raises(SlackApiError) as raised:
        await client.chat_postMessage(channel=launch.id, text="Hello")
    assert raised.value.response.status_code == 429
    assert int(raised.value.response.headers["Retry-After"]) >= 1
    await client.chat_postMessage(channel=slack.channels["general"].id, text="Hello")
    assert slack.violations == []


@pytest.mark.parametrize(("after", "posted"), [(False, ["fine", "bad"]), (True, ["fine", "bad", "bad"])])
async def test_a_fault_strikes_the_chosen_call_before_or_after_it_acts(slack, client, launch, after, posted):
    slack.fail("chat.postMessage", status=500, when=lambda args: args["text"] == "bad", after=after)
    await client.chat_postMessage(channel=launch.id, text="fine")
    assert await error_of(client.chat_postMessage(channel=launch.id, text="bad")) == "internal_error"
    await client.chat_postMessage(channel=launch.id, text="bad")
    assert [message.text for message in slack.bot_messages] == posted


async def test_a_held_call_acts_but_is_not_answered(slack, client, launch):
    hold = slack.hold("chat.postMessage")
    posting = asyncio.create_task(client.chat_postMessage(channel=launch.id, text="Hello"))
    await slack.until(lambda: slack.bot_messages)
    await client.auth_test()
    assert not posting.done()
    hold.release()
    await posting


async def test_a_wait_that_fails_shows_what_the_app_said(slack, client, launch):
    await client.chat_postMessage(channel=launch.id, text="Something else")
    with pytest.raises(TimeoutError, match="#launch 'Something else'"):
        await slack.until(lambda: False, timeout=0)


async def test_a_reaction_belongs_to_whoever_gave_it(slack, client, priya, launch):
    message = await slack.say(priya, launch, "hello", deliver=False)
    await slack.react(priya, message, "eyes")
    eyes = {"channel": launch.id, "timestamp": message.ts, "name": "eyes"}

    assert await error_of(client.reactions_remove(**eyes)) == "no_reaction"
    await client.reactions_add(**eyes)
    assert await error_of(client.reactions_add(**eyes)) == "already_reacted"
    [read] = (await client.conversations_history(channel=launch.id))["messages"]
    assert read["reactions"] == [{"name": "eyes", "users": [priya.id, slack.bot.id], "count": 2}]
    await client.reactions_remove(**eyes)
    assert message.reactions == {"eyes": [priya.id]}
