"""Messages and reactions, which start requests, huddles and automations. The listeners only store and enqueue."""

import re

from slack_bolt.async_app import AsyncApp

from bot.access.access import People
from bot.admin.onboarding import Onboarding
from bot.automations.triggers import Triggers
from bot.huddles.attendance import Attendance
from bot.huddles.minutes.asking import MinutesRequests
from bot.runs.intake import STOP, Intake
from bot.runs.start import Request
from bot.slack.emails import is_email
from bot.slack.identity import SYSTEM_USERS, Installation
from bot.slack.rooms import parse_room
from bot.slack.search import search_token
from bot.slack.threads import PEOPLES_SUBTYPES, parse_message
from handlers.slack.home.routing import Home
from handlers.slack.replies import Background
from storage.base import Json
from storage.origins import FromMessage
from storage.runs import is_dm


def listen(
    bolt: AsyncApp,
    installation: Installation,
    people: People,
    intake: Intake,
    triggers: Triggers,
    attendance: Attendance,
    minutes: MinutesRequests,
    onboarding: Onboarding,
    home: Home,
    background: Background,
    *,
    agent_view: bool,
) -> None:
    bot_user_id = installation.bot_user_id
    mention = re.compile(rf"<@{re.escape(bot_user_id)}(?:\|[^<>]*)?>")
    salutation = re.compile(rf"^\s*{mention.pattern}[\s,:]*|{mention.pattern}\s*$")

    def is_ours(event: Json) -> bool:
        """Behalf's own messages and reactions never start an automation, so that none can feed itself."""
        # An email sent to a channel is posted by Slack itself, but is someone's message.
        is_slacks = event.get("user") in SYSTEM_USERS and not any(map(is_email, event.get("files") or ()))
        return is_slacks or event.get("user") == bot_user_id or event.get("bot_id", "") == installation.bot_id

    # One post arrives as both events, and again when it is edited. Its key makes them one request.
    @bolt.event("app_mention")
    @bolt.event("message")
    async def on_message(event: Json) -> None:
        await _notice_huddles(attendance, event)
        is_new = event["type"] == "message" and event.get("subtype") in (*PEOPLES_SUBTYPES, "bot_message")
        if is_new and not is_dm(event["channel"]):
            people.directory.conversations.activity.heard(event)
        if is_new and not is_dm(event["channel"]) and not is_ours(event):
            await triggers.message(event["channel"], event)
        if not isinstance(event.get("user"), str) or "ts" not in event:
            return
        message, channel = parse_message(event), event["channel"]
        if not message.by_person or message.user is None or message.user in (bot_user_id, *SYSTEM_USERS):
            return
        in_dm = is_dm(channel)
        text = mention.sub("Behalf", salutation.sub("", message.text))
        request = Request(
            key=f"{channel}:{message.ts}",
            principal=message.user,
            origin=FromMessage(message.ts),
            text=text,
            said_at=float(message.ts),
            channel=channel,
            thread=message.thread if in_dm and not agent_view else message.thread or message.ts,
            quotes=message.quotes,
            files=message.files,
            search_token=search_token(event),
        )
        if in_dm or event["type"] == "app_mention" or mention.search(message.text):
            background.start(onboarding.welcome(message.user))
            await intake.receive(request)
        elif message.thread:
            await intake.receive_if_awaited(request)
        if is_new and not in_dm and message.thread and (message.files or "\n" in message.text):
            await minutes.thread_grew(channel, message.thread)

    @bolt.event("reaction_added")
    async def on_reaction(event: Json) -> None:
        item = event["item"]
        if item.get("type") == "message" and not is_ours(event):
            await triggers.reaction(item["channel"], item["ts"], event["reaction"], event["user"])

    @bolt.event("agent_session_stopped")
    async def on_stopped(event: Json) -> None:
        """The Stop button of Slack's agent view."""
        channel, ts = event["channel"], event["event_ts"]
        stop = Request(
            f"stop:{channel}:{ts}",
            event["user"],
            FromMessage(ts),
            STOP,
            channel=channel,
            thread=event["thread_ts"],
            said_at=float(ts),
        )
        await intake.receive(stop)

    @bolt.event("app_home_opened")
    async def on_opened(event: Json) -> None:
        background.start(onboarding.welcome(event["user"]))
        if event.get("tab") == "home":
            home.opened(event["user"], has_view=bool(event.get("view")))
        else:
            home.left(event["user"])


async def _notice_huddles(attendance: Attendance, event: Json) -> None:
    """Slack has no events for huddles. A huddle shows as a message with a room, and its notes as a reply to that."""
    message = (event.get("message") or {}) if event.get("subtype") == "message_changed" else event
    if room := parse_room(message):
        await attendance.room_seen(event["channel"], message["ts"], room)
    # The notice's text is localised, so it is known by its sender and its file.
    elif message.get("user") in SYSTEM_USERS and message.get("files") and message.get("thread_ts"):
        await attendance.notes_announced(event["channel"], message["thread_ts"])
