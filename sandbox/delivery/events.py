"""Builds the events that the app has subscribed to, and hands them to the courier."""

import asyncio
import secrets
import time
from copy import deepcopy

from sandbox.delivery.courier import Courier
from sandbox.installation import APP_ID
from sandbox.wire import Envelope, Json
from sandbox.workspace.channel import Channel
from sandbox.workspace.message import Message
from sandbox.workspace.people import TEAM_ID
from sandbox.workspace.state import Workspace


class Events:
    """The `about…` methods return callbacks, ready to send: none if the app would not hear of it."""

    def __init__(self, workspace: Workspace, courier: Courier) -> None:
        self._workspace = workspace
        self._courier = courier
        self._bot_id = workspace.directory.bot.id
        self._mention_comes_first = True

    def about(self, event: Json, channel: Channel | None = None) -> list[Json]:
        """With `channel`, the event is one that only its members hear."""
        subscription = event["type"]
        if channel and subscription == "message":
            subscription = f"message.{channel.scope_family}"
        if subscription not in self._workspace.app.events or (channel and self._bot_id not in channel.members):
            return []
        callback = {
            "type": "event_callback",
            "team_id": TEAM_ID,
            "context_team_id": TEAM_ID,
            "api_app_id": APP_ID,
            "event_id": f"Ev{secrets.token_hex(6).upper()}",
            "event_time": int(time.time()),
            "event": {"event_ts": event.get("ts") or self._workspace.history.next_ts(), **deepcopy(event)},
            "authorizations": [
                {
                    "enterprise_id": None,
                    "team_id": TEAM_ID,
                    "user_id": self._bot_id,
                    "is_bot": True,
                    "is_enterprise_install": False,
                }
            ],
            "is_ext_shared_channel": bool(channel and channel.is_ext_shared),
        }
        return [callback]

    def about_new(self, message: Message) -> list[Json]:
        channel = message.channel
        token = self._action_token(message) if channel.kind == "im" else {}
        posted = self.about({"channel_type": channel.kind, **token, **self._fields(message)}, channel)
        mentioned = self._about_mention(message)
        # Slack promises no order, so an app must meet both.
        if mentioned:
            self._mention_comes_first = not self._mention_comes_first
        return mentioned + posted if self._mention_comes_first else posted + mentioned

    def about_edit(self, message: Message, previous: Json) -> list[Json]:
        fields = {"subtype": "message_changed", "message": message.to_wire(), "previous_message": previous}
        return self._about_hidden(message.channel, fields) + self._about_mention(message)

    def about_deletion(self, message: Message) -> list[Json]:
        fields = {
            "subtype": "message_deleted",
            "deleted_ts": message.ts,
            "previous_message": message.to_wire(),
        }
        return self._about_hidden(message.channel, fields)

    def send(self, callbacks: list[Json], *, retry_number: int = 0) -> list[asyncio.Event]:
        """Send without waiting."""
        return [self._courier.send_with_retries(Envelope("events_api", each, retry_number)) for each in callbacks]

    async def deliver(self, callbacks: list[Json], *, retry_number: int = 0) -> None:
        """Send, and wait until each is acknowledged or has been left to the retries."""
        for attempted in self.send(callbacks, retry_number=retry_number):
            await attempted.wait()

    def _about_mention(self, message: Message) -> list[Json]:
        mentioned = any(node.target == self._bot_id for node in message.content.find("mention"))
        if not mentioned or message.channel.kind == "im" or message.user == self._bot_id:
            return []
        return self.about(
            self._action_token(message) | self._fields(message) | {"type": "app_mention"}, message.channel
        )

    def _action_token(self, message: Message) -> Json:
        """Reports differ on where Slack puts it, so an app must meet both places."""
        if message.user == self._bot_id or "search:read.public" not in self._workspace.app.scopes:
            return {}
        tokens, fields = self._workspace.action_tokens, {"action_token": f"action-{secrets.token_hex(12)}"}
        tokens[fields["action_token"]] = self._workspace.directory.users[message.user]
        return fields if len(tokens) % 2 else {"assistant_thread": fields}

    def _about_hidden(self, channel: Channel, fields: Json) -> list[Json]:
        ts = self._workspace.history.next_ts()
        event = {
            "type": "message",
            "hidden": True,
            "channel": channel.id,
            "channel_type": channel.kind,
            "ts": ts,
        }
        return self.about(event | fields, channel)

    def _fields(self, message: Message) -> Json:
        fields = {"channel": message.channel.id, **message.to_wire()}
        if message.channel.is_ext_shared:
            return {"user_team": fields["team"], "source_team": fields["team"]} | fields
        return fields
