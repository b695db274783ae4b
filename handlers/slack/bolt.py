"""The Bolt app, and its Socket Mode connection."""

import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from slack_bolt import BoltResponse
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.error import BoltUnhandledRequestError
from slack_sdk.socket_mode.aiohttp import SocketModeClient

from bot.slack.api import SlackApi
from bot.slack.identity import Installation
from storage.database import Outage

log = logging.getLogger(__name__)

# Bolt's default of 10 leaves a dropped socket deaf for as long.
PING_SECONDS = 3


def build_bolt(api: SlackApi, installation: Installation) -> AsyncApp:
    authorized = AuthorizeResult(
        enterprise_id=installation.enterprise_id,
        team_id=installation.team_id,
        bot_token=api.client.token,
        bot_user_id=installation.bot_user_id,
    )

    async def authorize() -> AuthorizeResult:
        return authorized

    # With these set, Bolt would switch to OAuth by itself.
    for name in ("SLACK_CLIENT_ID", "SLACK_CLIENT_SECRET"):
        os.environ.pop(name, None)
    quiet = logging.getLogger("slack_bolt")
    quiet.setLevel(logging.ERROR)
    bolt = AsyncApp(
        name="behalf",
        logger=quiet,
        client=api.client,
        authorize=authorize,
        # Acknowledge only what is stored, so that Slack sends again what a crash interrupts.
        process_before_response=True,
        # `/slack/events` has checked the signature by the time Bolt sees a request.
        request_verification_enabled=False,
        raise_error_for_unhandled_request=True,
    )

    @bolt.error
    async def on_error(error: Exception) -> BoltResponse:
        if isinstance(error, BoltUnhandledRequestError):
            # Slack would retry it, and in the end switch the app's events off.
            return BoltResponse(status=200)
        if isinstance(error, Outage):
            log.warning("%s A request from Slack was not acknowledged: %s", error, error.cause)
        else:
            log.error("A request from Slack could not be stored", exc_info=error)
        return BoltResponse(status=500)

    return bolt


@asynccontextmanager
async def socket_mode(bolt: AsyncApp, app_token: str) -> AsyncIterator[SocketModeClient]:
    client = AsyncSocketModeHandler(bolt, app_token, ping_interval=PING_SECONDS).client
    client.proxy = bolt.client.proxy
    try:
        await client.connect()  # type: ignore[no-untyped-call]
        yield client
    finally:
        await client.close()  # type: ignore[no-untyped-call]
