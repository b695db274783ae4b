"""A thread's messages as typed values."""

from dataclasses import dataclass

from bot.slack.api import SlackApi, SlackRefused
from storage.base import Json

PEOPLES_SUBTYPES = (None, "file_share", "thread_broadcast", "me_message")


@dataclass(frozen=True)
class Message:
    ts: str
    thread: str | None
    user: str | None
    text: str
    by_person: bool
    """False for bots and workflows, for Slack's own notes, and for an app that posts with a person's token."""
    files: int
    quoted: str
    """Forwarded messages and link previews, which the sender did not write."""


def parse_message(raw: Json) -> Message:
    by_app = any(raw.get(key) for key in ("bot_id", "bot_profile", "app_id", "workflow_id"))
    attachments = raw.get("attachments") or ()
    return Message(
        ts=raw["ts"],
        thread=raw.get("thread_ts"),
        user=raw.get("user"),
        text=raw.get("text") or "",
        by_person=bool(raw.get("user")) and not by_app and raw.get("subtype") in PEOPLES_SUBTYPES,
        files=len(raw.get("files") or ()),
        quoted="\n".join(each.get("text") or each.get("fallback") or "" for each in attachments).strip(),
    )


async def read_thread(api: SlackApi, channel: str, thread: str) -> list[Message] | None:
    """Oldest first, or `None` if Slack will not show it."""
    try:
        raw = await api.read_all("conversations.replies", "messages", channel=channel, ts=thread)
    except SlackRefused:
        return None
    # Slack repeats the thread's first message on every page.
    return list({each["ts"]: parse_message(each) for each in raw}.values())
