"""The workspace as the page draws it.

It holds everyone's view at once, since whoever has the page may switch to any person.
"""

import secrets
from collections.abc import Sequence
from dataclasses import asdict

from sandbox.content.attachments import read_attachment, read_posted
from sandbox.content.tree import Node
from sandbox.delivery.courier import Courier
from sandbox.mailbox import Mail, Mailbox
from sandbox.tour import Suggestion
from sandbox.wire import Json
from sandbox.workspace.channel import Channel
from sandbox.workspace.file import Clip, File
from sandbox.workspace.huddle import Huddle
from sandbox.workspace.message import Message
from sandbox.workspace.people import TEAM_NAME, Person
from sandbox.workspace.shown import Shown
from sandbox.workspace.state import Workspace
from sandbox.workspace.view import View

MAIL_HEADERS = ("From", "Reply-To", "To", "Cc")


class Picture:
    def __init__(
        self,
        workspace: Workspace,
        courier: Courier,
        mailbox: Mailbox,
        banner: str,
        tour: Sequence[Suggestion],
    ) -> None:
        self._workspace = workspace
        self._courier = courier
        self._mailbox = mailbox
        self._constants = {
            "instance": secrets.token_hex(8),  # Tells the page when what it remembers is out of date.
            "team": TEAM_NAME,
            "bot": workspace.directory.bot.id,
            "commands": list(workspace.app.commands),
            "shortcuts": list(workspace.app.message_shortcuts.values()),
            "homeTab": workspace.app.has_home_tab,
            "prompts": workspace.app.suggested_prompts,
            "stoppable": workspace.app.can_be_stopped,
            "banner": banner,
            "tour": [asdict(suggestion) for suggestion in tour],
        }

    def take(self) -> Json:
        directory = self._workspace.directory
        cast = [each for each in directory.people.values() if not (each.outsider or each.bot or each.deleted)]
        channels = [*directory.channels.values(), *map(directory.dm, cast)]
        return self._constants | {
            "online": self._courier.reachable,
            "users": {user.id: _user(user) for user in directory.users.values()},
            "cast": [person.id for person in cast],
            "channels": [self._channel(each, cast) for each in channels],
            "views": [self._view(view) for view in self._workspace.modals.all_open()],
            "homes": {view.person.id: self._view(view) for view in self._workspace.homes.all()},
            "mail": [_mail(mail) for mail in self._mailbox.mail],
        }

    def _channel(self, channel: Channel, cast: list[Person]) -> Json:
        readers = [person for person in cast if person.id in channel.members]
        return {
            "id": channel.id,
            "name": channel.name,
            "kind": channel.kind,
            "shared": channel.is_ext_shared,
            "members": sorted(channel.members),
            "messages": [self._message(message, readers) for message in self._workspace.history.messages(channel)],
        }

    def _message(self, message: Message, readers: list[Person]) -> Json:
        huddle = self._workspace.huddles.get(message.ts)
        return {
            "channel": message.channel.id,
            "ts": message.ts,
            "thread": message.thread_ts,
            "user": message.user,
            "visibleTo": message.visible_to,
            "edits": message.edits,
            "reactions": [{"name": emoji, "count": len(givers)} for emoji, givers in message.reactions.items()],
            "content": _node(self._content(message)),
            "states": {person.id: states for person in readers if (states := self._states(message, person))},
            "files": [_file(file) for file in message.files if isinstance(file, File)],
            "huddle": _huddle(huddle) if huddle else None,
            "session": {"status": message.session.status, "title": message.session.title} if message.session else None,
        }

    def _content(self, message: Message) -> Node:
        names, posted = self._workspace.directory, message.extra_fields
        own = read_posted(posted["blocks"], names) if posted.get("blocks") else message.content
        attachments = [read_attachment(each, names) for each in posted.get("attachments", ())]
        return Node("blocks", [own, *attachments]) if attachments else own

    def _view(self, view: View) -> Json:
        return {
            "id": view.id,
            "hash": view.hash,
            "person": view.person.id,
            "title": view.title,
            "submit": view.submit_label,
            "close": view.close_label,
            "errors": view.errors,
            "content": _node(view.content),
            "states": self._states(view, view.person),
        }

    def _states(self, shown: Shown, person: Person) -> list[Json]:
        """What each element but a button holds and offers, which differs from person to person."""
        return [
            {
                "block": element.key[0],
                "action": element.key[1],
                "entry": shown.entries_of(person).of(element),
                "choices": [asdict(choice) for choice in self._workspace.choices.offered(person, element)],
            }
            for element in shown.elements
            if element.type != "button"
        ]


def _user(user: Person) -> Json:
    return {"id": user.id, "name": user.name, "realName": user.real_name, "role": user.role, "bot": user.bot}


def _file(file: File) -> Json:
    if isinstance(file, Clip):
        return {"clip": {"text": file.text, "status": file.status, "seconds": file.seconds}}
    if file.is_picture:
        return {"name": file.name, "picture": f"/pictures/{file.id}", "caption": f"{len(file.data):,} bytes"}
    if file.filetype == "email":
        return {"name": file.name, "email": _email(file.extra_fields)}
    if file.external_url:
        return {"name": file.name, "caption": "Kept outside Slack"}
    is_canvas = file.extra_fields.get("is_huddle_canvas")
    caption = "Canvas" if is_canvas else f"{len(file.data):,} bytes"
    return {"name": file.name, "caption": caption, "download": f"/downloads/{file.id}"}


def _email(fields: Json) -> Json:
    return {
        "from": ", ".join(each["original"] for each in fields.get("from", ())),
        "body": fields.get("plain_text", ""),
        "attached": [each["filename"] for each in fields.get("attachments", ())],
    }


def _huddle(huddle: Huddle) -> Json:
    lines = [
        {"user": line["user_id"], "seconds": line["start_time_ms"] // 1000, "text": line["contents"]}
        for line in huddle.transcription["lines"]
    ]
    return {"ended": huddle.room.has_ended, "people": huddle.room.participant_history, "lines": lines}


def _mail(mail: Mail) -> Json:
    headers = [[name, str(mail.message[name])] for name in MAIL_HEADERS if name in mail.message]
    headers += [["Bcc", ", ".join(mail.bcc)]] if mail.bcc else []
    headers += [["Attached", f"{name} ({len(data):,} bytes)"] for name, data in mail.attachments]
    return {
        "subject": str(mail.message.get("Subject", "(no subject)")),
        "headers": headers,
        "body": mail.body,
    }


def _node(node: Node) -> Json:
    children = [_node(child) for child in node.children]
    return {"kind": node.kind, "text": node.text, "target": node.target, "children": children, **node.details}
