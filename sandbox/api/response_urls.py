"""The short-lived addresses at which an app answers a command or a click."""

import secrets
import time
from dataclasses import dataclass, field

from aiohttp import web

from sandbox.api.arguments import read_arguments
from sandbox.api.call import read_flag
from sandbox.api.chat import unfurls
from sandbox.api.faults import Faults
from sandbox.content.validation import checked_message
from sandbox.delivery.events import Events
from sandbox.wire import Json, Refusal, Violation
from sandbox.workspace.channel import Channel
from sandbox.workspace.message import Message
from sandbox.workspace.people import Person
from sandbox.workspace.state import Workspace

MOST_USES = 5


@dataclass
class ResponseUrl:
    """`original` is the message that was clicked or, for a command, the first reply."""

    address: str
    person: Person
    channel: Channel
    original: Message | None
    replies: list[Message] = field(default_factory=list)
    issued_at: float = field(default_factory=time.monotonic)
    uses: int = 0


class ResponseUrls:
    def __init__(self, workspace: Workspace, events: Events, faults: Faults) -> None:
        self._workspace = workspace
        self._events = events
        self._faults = faults
        self._issued: dict[str, ResponseUrl] = {}

    def issue(self, person: Person, channel: Channel, original: Message | None = None) -> ResponseUrl:
        key = secrets.token_hex(16)
        self._issued[key] = ResponseUrl(f"{self._workspace.app.origin}/respond/{key}", person, channel, original)
        return self._issued[key]

    async def serve(self, request: web.Request) -> web.Response:
        url = self._issued.get(request.match_info["key"])
        if url is None:
            raise web.HTTPNotFound
        try:
            args = await read_arguments(request)
        except Refusal as refusal:
            return web.json_response(refusal.body, status=400)
        return await self._faults.around("response_url", args, lambda: self._answer(url, args))

    def reply(self, url: ResponseUrl, args: Json) -> None:
        """Act on a reply. The body of a command's ack is one too, though it costs no use."""
        original = url.original if url.original and not url.original.deleted else None
        if read_flag(args.get("delete_original")):
            if original:
                self._delete(original)
            if not (args.get("text") or args.get("blocks")):
                return
        elif original and read_flag(args.get("replace_original")):
            self._replace(original, args)
            return
        url.replies.append(self._post(url, args))
        url.original = url.original or url.replies[0]

    def _answer(self, url: ResponseUrl, args: Json) -> web.Response:
        try:
            self._spend(url)
            self.reply(url, args)
        except Violation as violation:
            self._workspace.record_violation("response_url", violation)
            return web.json_response(violation.body, status=404 if violation.code.endswith("_url") else 400)
        return web.json_response({"ok": True})

    def _spend(self, url: ResponseUrl) -> None:
        if time.monotonic() - url.issued_at >= self._workspace.settings.response_url_lifetime:
            raise Violation("expired_url")
        if url.uses == MOST_USES:
            raise Violation("used_url")
        url.uses += 1

    def _post(self, url: ResponseUrl, args: Json) -> Message:
        in_channel = args.get("response_type") == "in_channel"
        message = self._workspace.history.add(
            self._workspace.directory.bot,
            url.channel,
            *checked_message(args),
            thread_ts=args.get("thread_ts"),
            visible_to=None if in_channel else url.person.id,
            unfurl=unfurls(args),
        )
        if in_channel:
            self._events.send(self._events.about_new(message))
        return message

    def _replace(self, message: Message, args: Json) -> None:
        previous = message.to_wire()
        self._workspace.history.revise(message, *checked_message(args))
        if not message.visible_to:
            self._events.send(self._events.about_edit(message, previous))

    def _delete(self, message: Message) -> None:
        self._workspace.history.delete(message)
        if not message.visible_to:
            self._events.send(self._events.about_deletion(message))
