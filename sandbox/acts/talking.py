"""Sending and editing messages, and the other acts that reach the app as events in a conversation."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

from sandbox.content.typed import encode
from sandbox.delivery.events import Events
from sandbox.wire import Json
from sandbox.workspace.channel import Channel
from sandbox.workspace.file import File
from sandbox.workspace.message import Message
from sandbox.workspace.people import Person
from sandbox.workspace.state import Workspace


class Talking:
    """Each act returns once the app has acknowledged it, or has missed its first chance to."""

    def __init__(self, workspace: Workspace, events: Events) -> None:
        self._workspace = workspace
        self._events = events
        self._callbacks: dict[str, list[Json]] = {}
        self._redeliveries: Counter[str] = Counter()

    async def say(
        self,
        person: Person,
        channel: Channel,
        text: str,
        thread: Message | None = None,
        *,
        files: Sequence[File | Json] = (),
        raw: bool = False,
        deliver: bool = True,
        **extra_event_fields: Any,
    ) -> Message:
        """`raw` skips Slack's encoding of typed text; `deliver=False` loses the events on their way.

        A dict among `files` reaches the app as it is, with no file behind it. So do `blocks` and `attachments`.
        """
        if channel.kind == "im":
            self._workspace.check_access(person)
        message = self._workspace.history.add(
            person, channel, self._encode(text, raw), thread_ts=thread.ts if thread else None
        )
        for file in files:
            message.attach(file)
        message.extra_fields |= extra_event_fields
        self._callbacks[message.ts] = self._events.about_new(message)
        if deliver:
            await self.deliver(message)
        return message

    async def deliver(self, message: Message) -> None:
        await self._events.deliver(self._callbacks[message.ts])

    async def edit(self, message: Message, text: str, *, raw: bool = False) -> None:
        previous = message.to_wire()
        self._workspace.history.revise(message, self._encode(text, raw))
        await self._events.deliver(self._events.about_edit(message, previous))

    async def react(self, person: Person, message: Message, emoji: str) -> None:
        message.add_reaction(person, emoji)
        self._workspace.changes.announce()
        item = {"type": "message", "channel": message.channel.id, "ts": message.ts}
        event = {"type": "reaction_added", "user": person.id, "reaction": emoji, "item": item}
        await self._events.deliver(self._events.about(event, message.channel))

    async def redeliver(self, message: Message) -> None:
        """Send the message's first events again, with the same ids, as retries."""
        self._redeliveries[message.ts] += 1
        await self._events.deliver(self._callbacks[message.ts], retry_number=self._redeliveries[message.ts])

    async def open_home(self, person: Person, tab: Literal["home", "messages"] | None = None) -> None:
        """With no `tab`, the Home tab opens if the app has one."""
        self._workspace.check_access(person)
        has_home_tab = self._workspace.app.has_home_tab
        if tab == "home" and not has_home_tab:
            raise LookupError("The app has no Home tab.")
        event: Json = {
            "type": "app_home_opened",
            "user": person.id,
            "channel": self._workspace.directory.dm(person).id,
            "tab": tab or ("home" if has_home_tab else "messages"),
        }
        if event["tab"] == "home" and (view := self._workspace.homes.of(person)):
            event["view"] = view.to_wire()
        await self._events.deliver(self._events.about(event))

    async def stop_session(self, person: Person, root: Message) -> None:
        """Press Slack's own Stop button. The status stays until the app changes it."""
        self._workspace.check_access(person)
        if not (self._workspace.app.can_be_stopped and root.session and root.session.status == "processing"):
            raise LookupError("That thread has no Stop button.")
        event = {
            "type": "agent_session_stopped",
            "channel": root.channel.id,
            "thread_ts": root.ts,
            "user": person.id,
            "streaming_message_ts": [],
        }
        await self._events.deliver(self._events.about(event, root.channel))

    def _encode(self, text: str, raw: bool) -> str:
        return text if raw else encode(text, self._workspace.directory)
