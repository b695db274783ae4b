"""DMs and mentions. Listeners only store and enqueue."""

import re

from slack_bolt.async_app import AsyncApp

from bot.admin.onboarding import Onboarding
from bot.huddles.attendance import Attendance
from bot.runs.intake import STOP
from bot.runs.start import Request
from bot.slack.identity import SYSTEM_USERS
from bot.slack.threads import parse_message
from handlers.core import Core
from handlers.slack.background import Background
from handlers.slack.home.routing import Home
from handlers.slack.huddles import notice_huddles
from handlers.slack.triggers import notice_triggers
from policy.facts import Surface
from storage.base import Json
from storage.runs import is_dm


def listen(
    bolt: AsyncApp,
    core: Core,
    attendance: Attendance,
    onboarding: Onboarding,
    home: Home,
    background: Background,
    *,
    agent_view: bool,
) -> None:
    bot_user_id = core.directory.installation.bot_user_id
    mention = re.compile(rf"<@{re.escape(bot_user_id)}(?:\|[^<>]*)?>")
    salutation = re.compile(rf"^\s*{mention.pattern}[\s,:]*|{mention.pattern}\s*$")

    # One post arrives as both events, and again when it is edited. Its key makes them one request.
    @bolt.event("app_mention")
    @bolt.event("message")
    async def on_message(event: Json) -> None:
        await notice_huddles(attendance, event)
        await notice_triggers(core, event)
        if not isinstance(event.get("user"), str) or "ts" not in event:
            return
        message, channel = parse_message(event), event["channel"]
        if not message.by_person or message.user is None or message.user in (bot_user_id, *SYSTEM_USERS):
            return
        in_dm = event.get("channel_type") == "im" or is_dm(channel)
        text = mention.sub("Behalf", salutation.sub("", message.text))
        request = Request(
            key=f"{channel}:{message.ts}",
            principal=message.user,
            surface=Surface.DM if in_dm else Surface.MENTION,
            text=text,
            said_at=float(message.ts),
            channel=channel,
            thread=message.thread if in_dm and not agent_view else message.thread or message.ts,
            message_ts=message.ts,
            quotes=message.quotes,
            files=message.files,
        )
        if in_dm or event["type"] == "app_mention" or mention.search(message.text):
            background.start(onboarding.welcome(message.user))
            await core.intake.receive(request)
        elif message.thread:
            await core.intake.receive_if_awaited(request)

    @bolt.event("agent_session_stopped")
    async def on_stopped(event: Json) -> None:
        """The Stop button of Slack's agent view."""
        channel, ts = event["channel"], event["event_ts"]
        surface = Surface.DM if is_dm(channel) else Surface.MENTION
        await core.intake.receive(
            Request(f"stop:{channel}:{ts}", event["user"], surface, STOP, float(ts), channel, event["thread_ts"])
        )

    @bolt.event("app_home_opened")
    async def on_opened(event: Json) -> None:
        background.start(onboarding.welcome(event["user"]))
        if event.get("tab") == "home":
            home.opened(event["user"], has_view=bool(event.get("view")))
        else:
            home.left(event["user"])
