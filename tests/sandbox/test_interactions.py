import pytest
from slack_sdk.errors import SlackApiError

from sandbox import NotAcknowledged
from tests.sandbox.blocks import actions, button, choice, markdown, modal, option, section, text_input


@pytest.fixture
async def card(slack, client, launch):
    await client.chat_postMessage(channel=launch.id, text="Run?", blocks=[actions(button("Go", value="7"))])
    return slack.bot_messages[-1]


@pytest.fixture
async def clicks(app, connect):
    clicks = []

    @app.action("go")
    async def record(ack, body):
        clicks.append(body)
        await ack()

    await connect()
    return clicks


async def test_a_command_is_escaped_and_answered_privately(slack, app, connect, priya, launch):
    @app.command("/behalf")
    async def echo(ack, command):
        await ack(command["text"])

    await connect()
    [reply] = await slack.command(priya, "share with @priya", launch)
    assert (reply.text, reply.visible_to) == (f"share with <@{priya.id}|priya>", priya.id)


async def test_a_response_url_works_five_times(slack, app, connect, priya):
    statuses = []

    @app.command("/behalf")
    async def chatter(ack, respond):
        statuses.extend([(await respond("Hello")).status_code for _ in range(6)])
        await ack()

    await connect()
    assert len(await slack.command(priya, "")) == 5
    assert statuses == [200] * 5 + [404]
    assert slack.violations == ["response_url: used_url"]


async def test_a_stale_button_can_be_pressed_and_its_message_replaced(slack, app, connect, card, priya, launch):
    responses = iter([{"text": "Done", "replace_original": True}, {"delete_original": True}])

    @app.action("go")
    async def answer(ack, respond):
        await respond(**next(responses))
        await ack()

    await connect()
    stale = card.snapshot()
    await slack.click(priya, card, "Go")
    assert (card.plain, card.buttons) == ("Done", [])
    await slack.click(priya, stale, "Go")
    assert slack.messages(launch) == []


async def test_a_link_button_also_tells_the_app(slack, client, clicks, priya, launch):
    blocks = [actions(button("Go", url="https://a.example/in"), button("Stay"))]
    await client.chat_postMessage(channel=launch.id, text="Sign in", blocks=blocks)
    [message] = slack.bot_messages
    assert message.urls == {"Go": "https://a.example/in"}

    await slack.click(priya, message, "Go")
    assert clicks[0]["actions"][0]["url"] == "https://a.example/in"
    await client.views_open(trigger_id=clicks[0]["trigger_id"], view=modal(*blocks))
    assert slack.views(priya)[0].urls == message.urls


async def test_a_click_is_not_kept_for_an_app_that_is_away(slack, card, priya):
    with pytest.raises(NotAcknowledged):
        await slack.click(priya, card, "Go")


async def test_a_trigger_works_once_and_briefly(slack, client, card, clicks, priya):
    await slack.click(priya, card, "Go")
    await client.views_open(trigger_id=clicks[0]["trigger_id"], view=modal())
    with pytest.raises(SlackApiError, match="exchanged_trigger_id"):
        await client.views_push(trigger_id=clicks[0]["trigger_id"], view=modal())

    slack.settings.trigger_lifetime = 0
    await slack.click(priya, card, "Go")
    with pytest.raises(SlackApiError, match="expired_trigger_id"):
        await client.views_open(trigger_id=clicks[1]["trigger_id"], view=modal())


@pytest.mark.parametrize("view", [modal(title="x" * 25), modal(markdown("Hello")), modal(private_metadata="x" * 3001)])
async def test_a_modal_over_a_limit_is_refused(slack, client, card, clicks, priya, view):
    await slack.click(priya, card, "Go")
    with pytest.raises(SlackApiError, match="invalid_arguments"):
        await client.views_open(trigger_id=clicks[0]["trigger_id"], view=view)
    assert slack.views(priya) == []


async def test_a_modal_stays_open_until_client_and_app_accept_it(slack, app, client, card, clicks, priya):
    @app.view("form")
    async def check(ack, view):
        if view["state"]["values"]["note"]["entry"]["value"] == "no":
            await ack(response_action="errors", errors={"note": "Say more."})
        else:
            await ack()

    await slack.click(priya, card, "Go")
    await client.views_open(trigger_id=clicks[0]["trigger_id"], view=modal(text_input("Note")))
    [view] = slack.views(priya)

    await slack.submit(priya, view)
    assert "required" in view.errors["note"]
    await slack.submit(priya, view, {"Note": "no"})
    assert view.errors == {"note": "Say more."}
    await slack.submit(priya, view, {"Note": "Not today"})
    assert slack.views(priya) == []


@pytest.mark.parametrize("kind", ["static_select", "radio_buttons"])
async def test_a_choice_starts_at_one_of_its_options(slack, app, client, card, clicks, priya, kind):
    @app.view("form")
    async def echo(ack, view):
        chosen = [
            (each["entry"]["type"], each["entry"]["selected_option"]) for each in view["state"]["values"].values()
        ]
        assert chosen == [(kind, option("Warm")), (kind, option("Long")), (kind, None)]
        await ack(response_action="update", view=modal(section("Working")))

    await slack.click(priya, card, "Go")
    with pytest.raises(SlackApiError, match="must be one of the options"):
        stray = choice(kind, "Tone", "Warm", initial_option=option("Cold"))
        await client.views_open(trigger_id=clicks[0]["trigger_id"], view=modal(stray))

    await slack.click(priya, card, "Go")
    form = modal(
        choice(kind, "Tone", "Plain", "Warm", initial_option=option("Warm")),
        choice(kind, "Length", "Short", "Long", initial_option=option("Short")),
        choice(kind, "Language", "French") | {"optional": True},
    )
    await client.views_open(trigger_id=clicks[1]["trigger_id"], view=form)
    [view] = slack.views(priya)
    await slack.submit(priya, view, {"Length": "Long"})
    assert [each.plain for each in slack.views(priya)] == ["Working"]


async def test_a_shortcut_works_where_the_bot_is_not(slack, app, client, connect, priya):
    @app.message_shortcut("writing_help")
    async def quote(ack, shortcut):
        await client.views_open(trigger_id=shortcut["trigger_id"], view=modal(section(shortcut["message"]["text"])))
        await ack()

    await connect()
    message = await slack.say(priya, slack.add_channel("secret", [priya], private=True, with_bot=False), "A draft")
    await slack.shortcut(priya, message, "Writing help")
    [view] = slack.views(priya)
    assert view.plain == "A draft"

    await slack.dismiss(priya, view)
    with pytest.raises(SlackApiError, match="not_found"):
        await client.views_update(view_id=view.id, view=modal())
