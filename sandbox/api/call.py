"""One call from the app, with the look-ups that many methods share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sandbox.delivery.events import Events
from sandbox.delivery.socket_mode import SocketMode
from sandbox.wire import Json, Refusal, Violation
from sandbox.workspace.channel import Channel
from sandbox.workspace.message import Message
from sandbox.workspace.people import Person
from sandbox.workspace.state import Workspace


def read_flag(value: Any) -> bool | None:
    """JSON has booleans, forms have `1` and `true`, and None means that it was not given."""
    return None if value is None else str(value).lower() in ("1", "true")


@dataclass(frozen=True)
class Call:
    args: Json
    workspace: Workspace
    events: Events
    sockets: SocketMode

    @property
    def bot(self) -> Person:
        return self.workspace.directory.bot

    def required(self, name: str) -> str:
        if not self.args.get(name):
            raise Violation("invalid_arguments", f"missing required field: {name}")
        return str(self.args[name])

    def flag(self, name: str) -> bool:
        return bool(read_flag(self.args.get(name)))

    def person(self, user_id: str) -> Person:
        if person := self.workspace.directory.users.get(user_id):
            return person
        raise Refusal("user_not_found")

    def visible_channel(self, argument: str = "channel") -> Channel:
        """A private channel without the bot looks just like one that does not exist."""
        channel = self.workspace.directory.conversations.get(self.required(argument))
        if channel is None or (channel.private and self.bot.id not in channel.members):
            raise Refusal("channel_not_found")
        return channel

    def joined_channel(self, argument: str = "channel") -> Channel:
        channel = self.visible_channel(argument)
        if self.bot.id not in channel.members:
            raise Refusal("not_in_channel")
        return channel

    def message(self, ts_argument: str, *, missing: str = "message_not_found") -> Message:
        """Ephemeral messages are out of the API's reach."""
        message = self.workspace.history.find(self.joined_channel(), self.required(ts_argument))
        if message is None or message.visible_to:
            raise Refusal(missing)
        return message


Method = Callable[[Call], Json]
