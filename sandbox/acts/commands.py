"""Slash commands."""

from collections.abc import Callable
from dataclasses import dataclass

from sandbox.api.response_urls import ResponseUrls
from sandbox.content.typed import encode
from sandbox.delivery.courier import Courier
from sandbox.installation import APP_ID
from sandbox.wire import Envelope, Violation
from sandbox.workspace.channel import Channel
from sandbox.workspace.message import Message
from sandbox.workspace.people import TEAM_ID, TEAM_NAME, Person
from sandbox.workspace.state import Workspace


@dataclass(frozen=True)
class Invocation:
    """`replies` grows as more arrive. A command is answered by a reply or by a modal."""

    replies: list[Message]
    answered: Callable[[], bool]


class Commands:
    def __init__(self, workspace: Workspace, courier: Courier, response_urls: ResponseUrls) -> None:
        self._workspace = workspace
        self._courier = courier
        self._response_urls = response_urls

    async def invoke(self, person: Person, channel: Channel, command: str, text: str) -> Invocation:
        """Return after the ack, or raise `NotAcknowledged`: Slack never retries a command."""
        definition = self._workspace.app.commands.get(command)
        if definition is None or "commands" not in self._workspace.app.scopes:
            raise LookupError(f"{command} is not a command here. The sandbox has only the app's own commands.")
        self._workspace.check_access(person)
        if definition.get("should_escape"):
            text = encode(text, self._workspace.directory, label_people=True)
        url = self._response_urls.issue(person, channel)
        trigger = self._workspace.modals.issue_trigger(person)
        payload = {
            "command": command,
            "text": text,
            "team_id": TEAM_ID,
            "team_domain": TEAM_NAME.lower(),
            "channel_id": channel.id,
            "channel_name": channel.name_in_payloads,
            "user_id": person.id,
            "user_name": person.name,
            "api_app_id": APP_ID,
            "is_enterprise_install": "false",
            "response_url": url.address,
            "trigger_id": trigger.id,
        }
        ack = await self._courier.send(Envelope("slash_commands", payload))
        if ack.get("text") or ack.get("blocks"):
            try:
                self._response_urls.reply(url, ack)
            except Violation as violation:
                self._workspace.record_violation(command, violation)
        return Invocation(url.replies, lambda: bool(url.replies) or trigger.used)
