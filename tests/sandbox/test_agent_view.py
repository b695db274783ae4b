import pytest

from tests.sandbox.refusals import error_of


@pytest.fixture
async def root(slack, priya, launch):
    return await slack.say(priya, launch, "Hello", deliver=False)


@pytest.fixture
def set_status(client, root):
    return lambda status, **more: client.agents_sessions_setStatus(
        **{"channel_id": root.channel.id, "thread_ts": root.ts, "status": status, **more}
    )


async def test_only_an_agent_has_sessions(set_status):
    assert await error_of(set_status("processing")) == "not_authorized"


class TestAnAgent:
    @pytest.fixture
    def manifest(self, manifest):
        manifest["features"]["agent_view"] = {"agent_description": "Does work."}
        return manifest

    async def test_only_a_new_session_takes_a_title(self, client, set_status, root):
        await set_status("processing", title="First")
        await set_status("active", title="Second")
        assert (root.session.title, root.session.statuses) == ("First", ["processing", "active"])
        await client.agents_sessions_rename(channel_id=root.channel.id, thread_ts=root.ts, title="Third")
        assert root.session.title == "Third"

    async def test_a_status_needs_a_thread_and_one_of_four_words(self, set_status):
        assert await error_of(set_status("is thinking…")) == "invalid_arguments"
        assert await error_of(set_status("active", thread_ts=None)) == "thread_ts_required"

    async def test_there_is_no_stop_button_without_the_event(self, slack, set_status, root, priya):
        assert (await set_status("processing"))["warning"] == "missing_agent_session_stopped_event_subscription"
        with pytest.raises(LookupError, match="no Stop button"):
            await slack.stop_session(priya, root)

    async def test_guests_are_locked_out(self, slack):
        gus = slack.people["gus"]
        for act in (slack.say(gus, slack.dm(gus), "Hello"), slack.open_home(gus), slack.command(gus, "help")):
            with pytest.raises(LookupError, match="Guests cannot"):
                await act


class TestAnAgentThatHearsStop:
    @pytest.fixture
    def manifest(self, manifest):
        manifest["features"]["agent_view"] = {}
        manifest["settings"]["event_subscriptions"]["bot_events"].append("agent_session_stopped")
        return manifest

    async def test_stop_tells_the_app_and_leaves_the_status(self, slack, app, connect, set_status, root, priya):
        stops = []

        @app.event("agent_session_stopped")
        async def record(event):
            stops.append((event["channel"], event["thread_ts"], event["user"]))

        await connect()
        assert "warning" not in (await set_status("processing")).data
        await slack.stop_session(priya, root)
        assert (stops, root.session.status) == ([(root.channel.id, root.ts, priya.id)], "processing")
