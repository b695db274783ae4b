"""A sandbox with the project's manifest, and an unmodified Bolt app to talk to it."""

from pathlib import Path

import pytest
import yaml
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from sandbox import Sandbox


@pytest.fixture
def manifest():
    return yaml.safe_load((Path(__file__).parents[2] / "manifest.yml").read_text())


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
def priya(slack):
    return slack.people["priya"]


@pytest.fixture
def launch(slack):
    return slack.channels["launch"]
