"""The messages of a thread or a channel as typed values."""

from dataclasses import dataclass, replace

from bot.slack.api import SlackApi, SlackRefused, next_cursor
from bot.slack.layout import lines, objects
from bot.slack.markup import escape
from bot.slack.message_parts import Parts
from bot.slack.rooms import Room, parse_room
from storage.base import Json
from storage.content import Quote, Shape, SlackFile

PEOPLES_SUBTYPES = (None, "file_share", "thread_broadcast", "me_message")
# These subtypes are Slack's own notes, such as who joined or changed the topic.
HOUSEKEEPING = ("channel_", "group_", "bot_add", "bot_remove", "pinned_item", "unpinned_item", "reminder_add")


@dataclass(frozen=True)
class Reaction:
    emoji: str
    count: int
    users: tuple[str, ...]
    """Slack may name fewer people than it counts."""


@dataclass(frozen=True)
class Message:
    ts: str
    thread: str | None
    user: str | None
    text: str
    """What a person typed, or an app's text and blocks."""
    by_person: bool
    """False for bots and workflows, for Slack's own notes, and for an app that posts with a person's token."""
    app_name: str | None
    """The name that an app posted under, which it is free to make up."""
    files: tuple[SlackFile, ...]
    room: Room | None
    parts: tuple[Quote, ...]
    """All else that it shows: attachments, forwards, pasted cells, previews of links and emails."""
    replies: int
    reactions: tuple[Reaction, ...]
    is_edited: bool
    fallbacks: tuple[str, ...]
    """What a notification shows in place of its blocks and attachments."""

    @property
    def voices(self) -> list[Quote]:
        """Its own text and its other parts, each with its author."""
        name = self.app_name and f"App: {self.app_name}"
        own = Quote(self.user, self.text) if self.by_person else Quote(None, self.text, name, posted_as=self.user)
        # An app's attachments are its own words too, and an alert often has no others.
        parts = (
            replace(each, name=name) if not self.by_person and each.shape is Shape.WORDS else each
            for each in self.parts
        )
        return [each for each in (own, *parts) if each.text.strip()]

    @property
    def quotes(self) -> tuple[Quote, ...]:
        """What comes with it as a request.

        The asker chose a link and not its preview, which is outside content and would make their changes wait. So an
        empty quote stands for the previews, and says that they are left out.
        """
        sent = self.as_sent().parts
        return sent if sent == self.parts else (*sent, Quote(self.user, "", shape=Shape.PREVIEW))

    @property
    def searchable(self) -> str:
        """All its words, in Slack's markup, to match against. They have no sources, so they are not for showing."""
        voices = (each.text for each in self.voices)
        return lines(dict.fromkeys([*voices, *self.fallbacks, *(escape(file.name) for file in self.files)]))

    def as_sent(self) -> "Message":
        """Without what is added later: reactions, and the previews of a person's links."""
        parts = tuple(each for each in self.parts if not (self.by_person and each.shape is Shape.PREVIEW))
        return replace(self, parts=parts, reactions=())


def parse_message(raw: Json) -> Message:
    by_app = any(raw.get(key) for key in ("bot_id", "bot_profile", "app_id", "workflow_id"))
    by_person = bool(raw.get("user")) and not by_app and raw.get("subtype") in PEOPLES_SUBTYPES
    parts = Parts()
    text = parts.of_person(raw, raw["user"]) if by_person else parts.of_app(raw, raw.get("user"))
    # A file that is both attached and pointed to counts as attached, which is read last.
    files = {file.id: file for file in parts.layout.files}
    fallbacks = [raw.get("text"), *(each.get("fallback") for each in objects(raw.get("attachments")) if not by_person)]
    return Message(
        ts=raw["ts"],
        thread=raw.get("thread_ts"),
        user=raw.get("user"),
        text=text,
        by_person=by_person,
        app_name=raw.get("username") or (raw.get("bot_profile") or {}).get("name"),
        files=tuple(files.values()),
        room=parse_room(raw),
        parts=tuple(parts.quotes),
        replies=raw.get("reply_count") or 0,
        reactions=tuple(
            Reaction(each["name"], each.get("count") or len(each.get("users") or ()), tuple(each.get("users") or ()))
            for each in objects(raw.get("reactions"))
        ),
        is_edited=bool(raw.get("edited")),
        fallbacks=tuple(each for each in fallbacks if isinstance(each, str)),
    )


async def read_thread(api: SlackApi, channel: str, thread: str) -> list[Message] | None:
    """Returns the messages oldest first, or `None` if Slack will not show the thread."""
    try:
        raw = await api.read_all("conversations.replies", "messages", channel=channel, ts=thread)
    except SlackRefused as refusal:
        # A missing scope is an admin's to mend, so the person is told which.
        if refusal.needed:
            raise
        return None
    # Slack repeats the thread's first message on every page.
    return list({each["ts"]: parse_message(each) for each in raw}.values())


async def read_root(api: SlackApi, channel: str, thread: str) -> Message | None:
    """A thread's first message, or `None` if Slack will not show it."""
    args: Json = {"channel": channel, "ts": thread, "limit": 1}
    try:
        # Even the first page may be empty.
        while not (page := await api.read("conversations.replies", **args))["messages"]:
            if not (cursor := next_cursor(page)):
                return None
            args["cursor"] = cursor
    except SlackRefused:
        return None
    return next((parse_message(each) for each in page["messages"] if each["ts"] == thread), None)
