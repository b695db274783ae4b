"""The messages of a thread or a channel as typed values."""

from dataclasses import dataclass

from bot.slack.api import SlackApi, SlackRefused, next_cursor
from bot.slack.files import parse_file
from bot.slack.rooms import Room, parse_room
from storage.base import Json
from storage.content import Quote, SlackFile

PEOPLES_SUBTYPES = (None, "file_share", "thread_broadcast", "me_message")
# These subtypes are Slack's own notes, such as who joined or changed the topic.
HOUSEKEEPING = ("channel_", "group_", "bot_add", "bot_remove", "pinned_item", "unpinned_item", "reminder_add")
# An attachment with one of these shows a page or another message, and not its sender's words.
PREVIEW_KEYS = ("from_url", "original_url", "is_share", "is_msg_unfurl", "is_app_unfurl")
HISTORY_PAGES = 10


@dataclass(frozen=True)
class Message:
    ts: str
    thread: str | None
    user: str | None
    text: str
    by_person: bool
    """False for bots and workflows, for Slack's own notes, and for an app that posts with a person's token."""
    files: tuple[SlackFile, ...]
    room: Room | None
    quotes: tuple[Quote, ...]
    """The messages that a person forwarded, or an app's attachments. Link previews are left out."""
    replies: int

    @property
    def voices(self) -> list[Quote]:
        """Its own text and what it quotes, each with its author."""
        own = Quote(self.user, self.text) if self.by_person else Quote(None, self.text, posted_as=self.user)
        return [each for each in (own, *self.quotes) if each.text.strip()]


def parse_message(raw: Json) -> Message:
    by_app = any(raw.get(key) for key in ("bot_id", "bot_profile", "app_id", "workflow_id"))
    by_person = bool(raw.get("user")) and not by_app and raw.get("subtype") in PEOPLES_SUBTYPES
    quotes = (
        _attached(each, raw.get("user"), by_person=by_person)
        for each in raw.get("attachments") or ()
        if each.get("is_share") or each.get("is_msg_unfurl") or not by_person
    )
    return Message(
        ts=raw["ts"],
        thread=raw.get("thread_ts"),
        user=raw.get("user"),
        text=raw.get("text") or "",
        by_person=by_person,
        files=tuple(parse_file(each) for each in raw.get("files") or () if each.get("mode") != "tombstone"),
        room=parse_room(raw),
        quotes=tuple(quote for quote in quotes if quote.text),
        replies=raw.get("reply_count") or 0,
    )


async def read_thread(api: SlackApi, channel: str, thread: str) -> list[Message] | None:
    """Returns the messages oldest first, or `None` if Slack will not show the thread."""
    try:
        raw = await api.read_all("conversations.replies", "messages", channel=channel, ts=thread)
    except SlackRefused:
        return None
    # Slack repeats the thread's first message on every page.
    return list({each["ts"]: parse_message(each) for each in raw}.values())


async def read_history(api: SlackApi, channel: str, at_least: int) -> list[Message] | None:
    """Returns the latest top-level messages, oldest first, or `None` if Slack will not show them."""
    raw: list[Json] = []
    cursor = None
    for _ in range(HISTORY_PAGES):
        try:
            page = await api.read("conversations.history", channel=channel, limit=200, cursor=cursor)
        except SlackRefused:
            return None
        raw += (each for each in page["messages"] if not each.get("subtype", "").startswith(HOUSEKEEPING))
        if len(raw) >= at_least or not (cursor := next_cursor(page)):
            break
    return [parse_message(each) for each in reversed(raw)]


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


def _attached(attachment: Json, sender: str | None, *, by_person: bool) -> Quote:
    text = attachment.get("text") or attachment.get("fallback") or ""
    if by_person:
        return Quote(attachment.get("author_id"), text)
    is_borrowed = any(attachment.get(key) for key in PREVIEW_KEYS)
    return Quote(None, text, posted_as=None if is_borrowed else sender)
