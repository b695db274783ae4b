"""Holding a huddle, from its start to its AI notes."""

from sandbox.acts.talking import Talking
from sandbox.delivery.events import Events
from sandbox.workspace.channel import Channel
from sandbox.workspace.file import File
from sandbox.workspace.huddle import Huddle, Notes, Room
from sandbox.workspace.people import Person
from sandbox.workspace.state import Workspace

NOTICE = "AI huddle notes are ready. Edit, share and assign action items."
CANVAS_BODY = b"<h1>Huddle notes</h1><p>Anyone in the channel can edit these notes.</p>"


class Huddling:
    """No event is about a huddle as such: an app sees only messages. `notify=False` loses those events."""

    def __init__(self, workspace: Workspace, events: Events, talking: Talking) -> None:
        self._workspace = workspace
        self._events = events
        self._talking = talking
        self._slackbot = workspace.directory.slackbot

    async def start(self, person: Person, channel: Channel, notify: bool = True) -> Huddle:
        room = Room(channel, created_by=person.id)
        room.admit(person)
        root = await self._talking.say(
            self._slackbot, channel, "", deliver=False, subtype="huddle_thread", room=room.to_wire()
        )
        huddle = self._workspace.huddles[root.ts] = Huddle(room, root, self._new_canvas(), self._new_transcript())
        if notify:
            await self._talking.deliver(root)
        return huddle

    async def join(self, huddle: Huddle, person: Person, notify: bool = True) -> None:
        _require_open(huddle)
        if person.id not in huddle.room.participants:
            huddle.room.admit(person)
            await self._show_room(huddle, notify)

    async def speak(self, huddle: Huddle, person: Person, text: str, pause: float = 2.0, join: bool = True) -> None:
        """`pause` is in the transcript's time, and costs none. `join=False` makes a speaker who was never there."""
        _require_open(huddle)
        huddle.transcribe(person, text, pause)
        self._workspace.changes.announce()
        if join:
            await self.join(huddle, person)

    async def end(self, huddle: Huddle, notes: Notes = "transcript", notify: bool = True, publish: bool = True) -> None:
        _require_open(huddle)
        huddle.room.close()
        huddle.notes = notes
        huddle.transcription["date_end"] = huddle.room.date_end
        await self._show_room(huddle, notify)
        if publish and notes != "none":
            await self.publish_notes(huddle, notify)

    async def publish_notes(self, huddle: Huddle, notify: bool = True) -> None:
        if huddle.notes == "none":
            raise LookupError("That huddle has no notes.")
        channel = huddle.room.channel
        if huddle.notes != "canvas":
            huddle.canvas.extra_fields["huddle_transcript_file_id"] = huddle.transcript.id
            huddle.transcript.shared_in.add(channel)
        huddle.room.canvas_id = huddle.canvas.id
        await self._show_room(huddle, notify=False)  # Slack promises no event, so the app must read the root again.
        huddle.notice = await self._talking.say(
            self._slackbot, channel, NOTICE, huddle.root, files=[huddle.canvas], deliver=notify
        )

    async def _show_room(self, huddle: Huddle, notify: bool) -> None:
        previous = huddle.root.to_wire()
        huddle.root.extra_fields["room"] = huddle.room.to_wire()
        self._workspace.changes.announce()
        if notify:
            await self._events.deliver(self._events.about_edit(huddle.root, previous))

    def _new_canvas(self) -> File:
        return self._workspace.files.add(
            File,
            self._slackbot,
            name="Huddle notes",
            filetype="quip",
            mimetype="application/vnd.slack-docs",
            data=CANVAS_BODY,
            extra_fields={"is_huddle_canvas": True},
        )

    def _new_transcript(self) -> File:
        return self._workspace.files.add(
            File,
            self._slackbot,
            name="Huddle transcript",
            filetype="huddle_transcript",
            mimetype="application/vnd.slack-huddle-transcript",
            downloadable=False,
        )


def _require_open(huddle: Huddle) -> None:
    if huddle.room.has_ended:
        raise LookupError("That huddle has ended.")
