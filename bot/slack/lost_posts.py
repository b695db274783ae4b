"""A post carries a tag in its first block, by which it is found again if Slack's answer was lost."""

from collections.abc import Callable

from bot.slack.api import SlackApi, SlackRefused, next_cursor
from bot.slack.blocks import Block
from bot.slack.files import StoredFile
from bot.slack.layout import objects
from bot.slack.sender import Post
from storage.base import Json

CLOCK_SKEW_SECONDS = 300
ALWAYS_SEARCHED = 200
"""So many of the newest messages are searched whatever their time, since this machine's clock may be wrong."""


def tagged(content: list[Block], tag: str) -> list[Block]:
    return [*(block | {"block_id": tag} for block in content[:1]), *content[1:]]


async def find_tagged(api: SlackApi, where: Post, tag: str, *, since: float) -> str | None:
    """The timestamp of the post whose tag starts with this one. Raises `SlackUnavailable`."""

    def is_tagged(message: Json) -> bool:
        # Slack may hand a table back as an attachment.
        holders = [message, *objects(message.get("attachments"))]
        return any(block.get("block_id", "").startswith(tag) for each in holders for block in each.get("blocks") or ())

    return await _find(api, where, is_tagged, since)


async def find_file(api: SlackApi, where: Post, file_id: str, *, since: float) -> str | None:
    """The timestamp of the message that shares this file. Raises `SlackUnavailable`."""
    return await _find(api, where, lambda it: file_id in (each.get("id") for each in objects(it.get("files"))), since)


def shared_at(file: StoredFile, where: Post) -> str | None:
    """The same timestamp, if Slack has given it with the file."""
    shares = (
        share for by_channel in (file.raw.get("shares") or {}).values() for share in by_channel.get(where.channel, ())
    )
    return next((share.get("ts") for share in shares), None)


async def _find(api: SlackApi, where: Post, is_wanted: Callable[[Json], bool], since: float) -> str | None:
    method = "conversations.replies" if where.thread else "conversations.history"
    searched, cursor = 0, None
    while True:
        try:
            page = await api.read(method, channel=where.channel, ts=where.thread, limit=500, cursor=cursor)
        except SlackRefused:
            return None
        messages = page.get("messages") or []
        for message in messages:
            if is_wanted(message):
                return str(message["ts"])
        searched += len(messages)
        # A channel comes newest first, and a thread oldest first.
        is_past = not where.thread and any(float(each["ts"]) < since - CLOCK_SKEW_SECONDS for each in messages)
        if (is_past and searched >= ALWAYS_SEARCHED) or not (cursor := next_cursor(page)):
            return None
