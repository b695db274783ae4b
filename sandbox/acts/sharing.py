"""Messages that hold more than typed text: forwards, pasted cells, previews of links, and emails."""

import html
from collections.abc import Mapping, Sequence
from email.utils import formatdate, parseaddr
from typing import Any

from sandbox.acts.talking import Talking
from sandbox.delivery.events import Events
from sandbox.wire import Json
from sandbox.workspace.channel import Channel
from sandbox.workspace.file import File
from sandbox.workspace.message import Message
from sandbox.workspace.people import Person
from sandbox.workspace.state import Workspace

EMAIL_BOT_ID = "B0EMAIL"


class Sharing:
    """`options` are those of `Talking.say`."""

    def __init__(self, workspace: Workspace, events: Events, talking: Talking) -> None:
        self._workspace = workspace
        self._events = events
        self._talking = talking

    async def forward(
        self, person: Person, channel: Channel, message: Message, text: str = "", **options: Any
    ) -> Message:
        """Its files are not shared again, so they open only for those who can see them where they are."""
        original, place = message.to_wire(), message.channel
        attachment: Json = {
            "is_share": True,
            "is_msg_unfurl": True,
            "author_id": message.user,
            "author_name": self._workspace.directory.users[message.user].real_name,
            "channel_id": place.id,
            "ts": message.ts,
            "from_url": f"{self._workspace.app.origin}/archives/{place.id}/p{message.ts.replace('.', '')}",
            "text": message.text,
            "footer": "Slack conversation",
            **{key: original[key] for key in ("files", "attachments") if key in original},
        }
        if blocks := original.get("blocks"):
            attachment["message_blocks"] = [{"channel": place.id, "ts": message.ts, "message": {"blocks": blocks}}]
        return await self._talking.say(person, channel, text, attachments=[attachment], **options)

    async def paste_cells(
        self, person: Person, channel: Channel, rows: Sequence[Sequence[str]], text: str = "", **options: Any
    ) -> Message:
        cells = [[{"type": "raw_text", "text": cell} if cell else None for cell in row] for row in rows]
        attachment = {"id": 1, "fallback": "[no preview available]", "blocks": [{"type": "table", "rows": cells}]}
        return await self._talking.say(person, channel, text, attachments=[attachment], **options)

    async def preview_link(self, message: Message, address: str, title: str, text: str) -> None:
        """Slack adds a preview a moment after the message, as a change that is no edit."""
        previous = message.to_wire()
        preview = {"from_url": address, "original_url": address, "title": title, "title_link": address, "text": text}
        message.extra_fields["attachments"] = [*previous.get("attachments", ()), preview]
        self._workspace.changes.announce()
        await self._events.deliver(self._events.about_edit(message, previous))

    async def send_email(
        self, channel: Channel, sender: str, subject: str, body: str, attached: Mapping[str, bytes] | None = None
    ) -> Message:
        """Mail to the channel's address, which Slackbot posts as a file."""
        files, slackbot = self._workspace.files, self._workspace.directory.slackbot
        attachments = [files.add_file(slackbot, name, data) for name, data in (attached or {}).items()]
        for each in attachments:
            each.shared_in.add(channel)
        email = files.add(
            File,
            slackbot,
            name=subject,
            filetype="email",
            mimetype="text/html",
            data=f"<pre>{html.escape(body)}</pre>".encode(),
            extra_fields={
                "mode": "email",
                "subject": subject,
                "from": [_address(sender)],
                "to": [_address(f"{channel.name}@sandbox.example")],
                "cc": [],
                "headers": {"date": formatdate()},
                "plain_text": body,
                "attachments": [_attached(each) for each in attachments],
            },
        )
        return await self._talking.say(slackbot, channel, "", files=[email], bot_id=EMAIL_BOT_ID)


def _address(written: str) -> Json:
    name, address = parseaddr(written)
    return {"address": address, "name": name, "original": written}


def _attached(file: File) -> Json:
    """Slack gives an email's attachment an address, but no id."""
    return {
        "filename": file.name,
        "mimetype": file.mimetype,
        "size": len(file.data),
        "url": file.to_wire()["url_private"],
    }
