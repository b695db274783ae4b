"""A thread's messages as typed values."""

from dataclasses import dataclass

from bot.slack.api import SlackApi, SlackRefused
from storage.base import Json

PEOPLES_SUBTYPES = (None, "file_share", "thread_broadcast", "me_message")


@dataclass(frozen=True)
class Quote:
    """Words that come with a message or a request, and that its sender did not write."""

    user: str | None
    """Set only where Slack itself says whose they are."""
    text: str


@dataclass(frozen=True)
class Message:
    ts: str
    thread: str | None
    user: str | None
    text: str
    by_person: bool
    """False for bots and workflows, for Slack's own notes, and for an app that posts with a person's token."""
    files: int
    quotes: tuple[Quote, ...]
    """The messages that a person forwarded, or an app's attachments. Link previews are left out."""


def parse_message(raw: Json) -> Message:
    by_app = any(raw.get(key) for key in ("bot_id", "bot_profile", "app_id", "workflow_id"))
    by_person = bool(raw.get("user")) and not by_app and raw.get("subtype") in PEOPLES_SUBTYPES
    quotes = (
        Quote(each.get("author_id") if by_person else None, each.get("text") or each.get("fallback") or "")
        for each in raw.get("attachments") or ()
        if each.get("is_share") or each.get("is_msg_unfurl") or not by_person
    )
    return Message(
        ts=raw["ts"],
        thread=raw.get("thread_ts"),
        user=raw.get("user"),
        text=raw.get("text") or "",
        by_person=by_person,
        files=len(raw.get("files") or ()),
        quotes=tuple(quote for quote in quotes if quote.text),
    )


async def read_thread(api: SlackApi, channel: str, thread: str) -> list[Message] | None:
    """Oldest first, or `None` if Slack will not show it."""
    try:
        raw = await api.read_all("conversations.replies", "messages", channel=channel, ts=thread)
    except SlackRefused:
        return None
    # Slack repeats the thread's first message on every page.
    return list({each["ts"]: parse_message(each) for each in raw}.values())
