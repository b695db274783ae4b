"""A sandbox with the project's manifest, and an unmodified Bolt app to talk to it."""

import re
from pathlib import Path

import pytest
import yaml
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from sandbox import Sandbox
from tests.sandbox.blocks import actions, button, home


@pytest.fixture
def manifest():
    manifest = yaml.safe_load((Path(__file__).parents[2] / "manifest.yml").read_text())
    manifest["features"]["app_home"]["home_tab_enabled"] = True
    return manifest


@pytest.fixture
async def slack(manifest):
    async with Sandbox(manifest) as slack:
        yield slack


@pytest.fixture
def client(slack):
    return AsyncWebClient(slack.bot_token, base_url=slack.api_url, retry_handlers=[])


@pytest.fixture
def app(slack, client):
    return AsyncApp(client=client, signing_secret=slack.signing_secret, process_before_response=True)


@pytest.fixture
async def connect(slack, app):
    handler = AsyncSocketModeHandler(app, slack.app_token)

    async def connect():
        await handler.connect_async()
        await slack.until(lambda: slack.connected)

    yield connect
    await handler.close_async()


@pytest.fixture
async def heard(app, connect):
    """The payload of each action and each closing of a modal."""
    heard = []

    @app.action(re.compile(""))
    @app.view_closed("form")
    async def record(ack, body):
        heard.append(body)
        await ack()

    await connect()
    return heard


@pytest.fixture
def publish(slack, client, priya):
    async def publish(*blocks):
        await client.views_publish(user_id=priya.id, view=home(*blocks))
        return slack.home(priya)

    return publish


@pytest.fixture
def open_modal(slack, client, heard, publish, priya):
    async def open_modal(view):
        await slack.click(priya, await publish(actions(button("Open"))), "Open")
        await client.views_open(trigger_id=heard.pop()["trigger_id"], view=view)
        return slack.views(priya)[-1]

    return open_modal


@pytest.fixture
def priya(slack):
    return slack.people["priya"]


@pytest.fixture
def launch(slack):
    return slack.channels["launch"]
