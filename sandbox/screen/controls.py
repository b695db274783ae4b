"""Turns what is done on the page into the same acts that tests use."""

import base64
import re
from collections.abc import Awaitable, Callable

from aiohttp import web

from sandbox.acts.commands import Commands
from sandbox.acts.forms import Forms
from sandbox.acts.huddling import Huddling
from sandbox.acts.interactions import Interactions
from sandbox.acts.talking import Talking
from sandbox.content.elements import Element, Entry
from sandbox.wire import Json, NotAcknowledged
from sandbox.workspace.channel import Channel
from sandbox.workspace.huddle import Huddle
from sandbox.workspace.message import Message
from sandbox.workspace.people import Person
from sandbox.workspace.state import Workspace
from sandbox.workspace.view import View

Act = Callable[[Person, Json], Awaitable[Json | None]]

LEADING_MENTIONS = re.compile(r"^(@\S+\s*)*")
SECONDS_A_LINE = 10  # Far enough apart that an app takes each typed line for a whole utterance.


class Controls:
    """Unlike a test, the page can touch only what its person can see."""

    def __init__(
        self,
        workspace: Workspace,
        talking: Talking,
        commands: Commands,
        interactions: Interactions,
        forms: Forms,
        huddling: Huddling,
    ) -> None:
        self._workspace = workspace
        self._talking = talking
        self._commands = commands
        self._interactions = interactions
        self._forms = forms
        self._huddling = huddling
        self._acts: dict[str, Act] = {
            "send": self._send,
            "clip": self._send_clip,
            "home": self._open_home,
            "press": self._press,
            "type": self._type,
            "stop": self._stop,
            "shortcut": self._shortcut,
            "submit": self._submit,
            "dismiss": self._dismiss,
            "start-huddle": self._start_huddle,
            "join-huddle": self._join_huddle,
            "speak": self._speak,
            "end-huddle": self._end_huddle,
        }

    async def serve(self, request: web.Request) -> web.Response:
        """A failure is `{"problem": a sentence}`, which the page shows as it is."""
        try:
            body = await request.json()
            act = self._acts[request.match_info["act"]]
            return web.json_response(await act(self._workspace.directory.users[body["person"]], body) or {})
        except (KeyError, TypeError, ValueError):
            return web.json_response({"problem": "The sandbox did not understand that."}, status=400)
        except (LookupError, NotAcknowledged) as problem:
            return web.json_response({"problem": str(problem)}, status=409)

    async def _send(self, person: Person, body: Json) -> Json | None:
        channel, text = self._channel(person, body), str(body["text"])
        thread = self._thread(person, body)
        uploads = [(str(each["name"]), base64.b64decode(each["data"])) for each in body.get("files", [])]
        if uploads or not text.startswith("/"):
            files = [self._workspace.files.add_file(person, name, data) for name, data in uploads]
            return {"ts": (await self._talking.say(person, channel, text, thread, files=files)).ts}
        command = text.split(maxsplit=1)[0]
        if thread:
            raise LookupError(f"{command} does not work in threads.")
        await self._commands.invoke(person, channel, command, text.removeprefix(command).strip())
        return None

    async def _send_clip(self, person: Person, body: Json) -> Json:
        """A mention cannot be spoken, so any that lead the text are sent beside the clip."""
        channel, thread, text = self._channel(person, body), self._thread(person, body), str(body["text"])
        spoken = LEADING_MENTIONS.sub("", text)
        if not spoken:
            raise LookupError("Type what the clip should say.")
        clip = self._workspace.files.add_clip(person, spoken)
        message = await self._talking.say(person, channel, text.removesuffix(spoken).strip(), thread, files=[clip])
        return {"ts": message.ts}

    async def _open_home(self, person: Person, body: Json) -> None:
        await self._talking.open_home(person, body.get("tab"))

    async def _press(self, person: Person, body: Json) -> None:
        await self._interactions.use(person, *self._entered(person, body))

    async def _type(self, person: Person, body: Json) -> None:
        self._interactions.enter(person, *self._entered(person, body))

    async def _stop(self, person: Person, body: Json) -> None:
        await self._talking.stop_session(person, self._message(person, self._channel(person, body), body["ts"]))

    async def _shortcut(self, person: Person, body: Json) -> None:
        message = self._message(person, self._channel(person, body), body["ts"])
        await self._interactions.shortcut(person, message, body["name"])

    async def _submit(self, person: Person, body: Json) -> None:
        await self._forms.submit(person, self._view(person, body))

    async def _dismiss(self, person: Person, body: Json) -> None:
        await self._forms.dismiss(person, self._view(person, body), whole_stack=bool(body.get("all")))

    async def _start_huddle(self, person: Person, body: Json) -> Json:
        """A channel has one huddle at a time, so a second start joins the first."""
        channel = self._channel(person, body)
        for huddle in self._workspace.huddles.values():
            if huddle.room.channel is channel and not huddle.room.has_ended:
                await self._huddling.join(huddle, person)
                return {"ts": huddle.root.ts}
        return {"ts": (await self._huddling.start(person, channel)).root.ts}

    async def _join_huddle(self, person: Person, body: Json) -> None:
        await self._huddling.join(self._huddle(person, body), person)

    async def _speak(self, person: Person, body: Json) -> None:
        await self._huddling.speak(self._huddle(person, body), person, str(body["text"]), pause=SECONDS_A_LINE)

    async def _end_huddle(self, person: Person, body: Json) -> None:
        await self._huddling.end(self._huddle(person, body))

    def _entered(self, person: Person, body: Json) -> tuple[Message | View, Element, Entry]:
        target: Message | View = (
            self._view(person, body)
            if "view" in body
            else self._message(person, self._channel(person, body), body["ts"])
        )
        for element in target.elements:
            if element.key == (body["block"], body["action"]):
                is_button = element.type == "button"
                entry = [] if is_button else self._workspace.choices.entry_for(person, element, body["entry"])
                return target, element, entry
        raise LookupError("That button or menu is gone.")

    def _channel(self, person: Person, body: Json) -> Channel:
        channel = self._workspace.directory.conversations.get(body["channel"])
        if channel is None or person.id not in channel.members:
            raise LookupError("You are not in that channel.")
        return channel

    def _message(self, person: Person, channel: Channel, ts: str) -> Message:
        message = self._workspace.history.find(channel, ts)
        if message is None or message.visible_to not in (None, person.id):
            raise LookupError("That message is gone.")
        return message

    def _thread(self, person: Person, body: Json) -> Message | None:
        return self._message(person, self._channel(person, body), body["thread"]) if body.get("thread") else None

    def _huddle(self, person: Person, body: Json) -> Huddle:
        return self._workspace.huddles[self._message(person, self._channel(person, body), body["ts"]).ts]

    def _view(self, person: Person, body: Json) -> View:
        for view in [self._workspace.homes.of(person), *self._workspace.modals.views(person)]:
            if view and view.id == body["view"]:
                return view
        raise LookupError("That form is closed.")
