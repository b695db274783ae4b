"""Using buttons, menus and message shortcuts."""

from sandbox.acts.finding import pick
from sandbox.api.response_urls import ResponseUrls
from sandbox.content.elements import Element, Entry
from sandbox.delivery.courier import Courier
from sandbox.installation import APP_ID
from sandbox.wire import Envelope, Json, NotAcknowledged
from sandbox.workspace.channel import Channel
from sandbox.workspace.message import Message
from sandbox.workspace.people import TEAM_ID, TEAM_NAME, Person
from sandbox.workspace.state import Workspace
from sandbox.workspace.view import View


class Interactions:
    """Each act returns after the ack, or raises `NotAcknowledged`: Slack never retries these."""

    def __init__(self, workspace: Workspace, courier: Courier, response_urls: ResponseUrls) -> None:
        self._workspace = workspace
        self._courier = courier
        self._response_urls = response_urls

    async def click(
        self, person: Person, target: Message | View, label: str, *, near: str | None = None, index: int = 0
    ) -> None:
        """Press a button, and agree to its `confirm`, whether or not the person can see it.

        Among equal labels, `near` picks by the text of the row; without it, `index` picks by order.
        """
        found = [each for each in target.elements if each.type == "button" and each.label == label]
        button = pick(target, found if near else found[index : index + 1], near, f"button {label!r}")
        await self.use(person, target, button, [])

    async def use(self, person: Person, target: Message | View, element: Element, entry: Entry) -> None:
        self.enter(person, target, element, entry)
        if element.dispatches:
            action = element.to_action(entry) | {"action_ts": self._workspace.history.next_ts()}
            place = _in_view(target) if isinstance(target, View) else self._in_message(person, target)
            await self.send(person, {"type": "block_actions", "actions": [action], **place})

    def enter(self, person: Person, target: Message | View, element: Element, entry: Entry) -> None:
        """Change what an element holds without telling the app, as typing does."""
        target.entries_of(person).enter(element, entry)
        self._workspace.changes.announce()

    async def shortcut(self, person: Person, message: Message, name: str) -> None:
        """The app is sent the message even from a conversation that the bot is not in."""
        app = self._workspace.app
        if name not in app.message_shortcuts or "commands" not in app.scopes:
            raise LookupError(f"The app has no message shortcut called {name!r}.")
        if message.visible_to:
            raise LookupError("An ephemeral message has no shortcuts.")
        fields = {
            "type": "message_action",
            "callback_id": app.message_shortcuts[name]["callback_id"],
            "action_ts": self._workspace.history.next_ts(),
            "channel": _named(message.channel),
            "message_ts": message.ts,
            "message": message.to_wire(),
            "response_url": self._response_urls.issue(person, message.channel).address,
        }
        await self.send(person, fields)

    async def send(self, person: Person, fields: Json, *, with_trigger: bool = True) -> Json:
        self._workspace.check_access(person)
        if not self._workspace.app.interactive:
            raise NotAcknowledged("The app's manifest does not turn on interactivity.")
        payload: Json = {
            "user": {
                "id": person.id,
                "username": person.name,
                "name": person.name,
                "team_id": person.team_id,
            },
            "team": {"id": TEAM_ID, "domain": TEAM_NAME.lower()},
            "enterprise": None,
            "is_enterprise_install": False,
            "api_app_id": APP_ID,
        }
        if with_trigger:
            payload["trigger_id"] = self._workspace.modals.issue_trigger(person).id
        return await self._courier.send(Envelope("interactive", payload | fields))

    def _in_message(self, person: Person, message: Message) -> Json:
        channel = message.channel
        current = self._workspace.history.find(channel, message.ts)  # `message` may be a snapshot.
        place: Json = {
            "container": {
                "type": "message",
                "message_ts": message.ts,
                "channel_id": channel.id,
                "is_ephemeral": bool(message.visible_to),
            },
            "channel": _named(channel),
            "response_url": self._response_urls.issue(person, channel, current).address,
            "state": message.entries_of(person).to_wire(message.blocks),
        }
        # Slack keeps no copy of an ephemeral message, so it has none to send.
        if not message.visible_to:
            place["message"] = message.to_wire()
            if message.thread_ts:
                place["container"]["thread_ts"] = message.thread_ts
        return place


def _in_view(view: View) -> Json:
    return {"container": {"type": "view", "view_id": view.id}, "view": view.to_wire()}


def _named(channel: Channel) -> Json:
    return {"id": channel.id, "name": channel.name_in_payloads}
