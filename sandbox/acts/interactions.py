"""Pressing buttons, choosing message shortcuts, and submitting and closing modals."""

from collections.abc import Mapping

from sandbox.acts.forms import fill_in
from sandbox.api.response_urls import ResponseUrls
from sandbox.content.blocks import buttons
from sandbox.delivery.courier import Courier
from sandbox.delivery.envelope import Envelope, NotAcknowledged
from sandbox.installation import APP_ID
from sandbox.wire import Json, Refusal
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

    async def click(self, person: Person, target: Message | View, label: str, *, index: int = 0) -> None:
        """Press a button whether or not the person can see it. `index` picks among equal labels."""
        found = [(block, button) for block, button in buttons(target.blocks) if button["text"]["text"] == label]
        if index >= len(found):
            raise LookupError(f"{target!r} has no button {label!r}.")
        await self.press(person, target, *found[index])

    async def press(self, person: Person, target: Message | View, block: Json, button: Json) -> None:
        action: Json = {
            name: button[name] for name in ("type", "action_id", "text", "value", "style", "url") if name in button
        }
        action |= {"block_id": block["block_id"], "action_ts": self._workspace.history.next_ts()}
        place = self._in_view(target) if isinstance(target, View) else self._in_message(person, target)
        await self._send(person, {"type": "block_actions", "actions": [action], **place})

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
        await self._send(person, fields)

    async def submit(self, person: Person, view: View, values: Mapping[str, str] | None = None) -> None:
        """If Slack's client or the app objects, the modal stays open and has `errors`."""
        if view.submit_label is None:
            raise LookupError(f"{view!r} has no submit button.")
        state, errors = fill_in(view, values or {})
        self._workspace.modals.show_errors(view, errors)
        if errors:
            return
        ack = await self._send(person, {"type": "view_submission", "view": view.to_wire(state), "response_urls": []})
        try:
            self._obey(view, ack)
        except Refusal as refusal:
            self._workspace.record_violation("view_submission", refusal)

    async def dismiss(self, person: Person, view: View) -> None:
        whole_stack = view.definition.get("clear_on_close", False)
        self._workspace.modals.close(view, whole_stack=whole_stack)
        if view.definition.get("notify_on_close"):
            await self._send(person, {"type": "view_closed", "view": view.to_wire(), "is_cleared": whole_stack})

    def _obey(self, view: View, ack: Json) -> None:
        modals = self._workspace.modals
        match ack.get("response_action"):
            case "errors":
                modals.show_errors(view, ack.get("errors", {}))
            case "update":
                modals.update(view, ack.get("view"))
            case "push":
                modals.push(view.person, ack.get("view"))
            case action:
                modals.close(view, whole_stack=action == "clear")

    def _in_view(self, view: View) -> Json:
        return {"container": {"type": "view", "view_id": view.id}, "view": view.to_wire(fill_in(view, {})[0])}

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
            "state": {"values": {}},
        }
        # Slack keeps no copy of an ephemeral message, so it has none to send.
        if not message.visible_to:
            place["message"] = message.to_wire()
            if message.thread_ts:
                place["container"]["thread_ts"] = message.thread_ts
        return place

    async def _send(self, person: Person, fields: Json) -> Json:
        if not self._workspace.app.interactive:
            raise NotAcknowledged("The app's manifest does not turn on interactivity.")
        payload = {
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
            "trigger_id": self._workspace.modals.issue_trigger(person).id,
        }
        return await self._courier.send(Envelope("interactive", payload | fields))


def _named(channel: Channel) -> Json:
    return {"id": channel.id, "name": "directmessage" if channel.kind == "im" else channel.name}
