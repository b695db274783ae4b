"""A post carries a tag in its first block, by which it is found again if Slack's answer was lost."""

from bot.slack.api import SlackApi, SlackRefused, next_cursor
from bot.slack.blocks import Block
from bot.slack.sender import Post

CLOCK_SKEW_SECONDS = 300
ALWAYS_SEARCHED = 200
"""So many of the newest messages are searched whatever their time, since this machine's clock may be wrong."""


def tagged(content: list[Block], tag: str) -> list[Block]:
    return [*(block | {"block_id": tag} for block in content[:1]), *content[1:]]


async def find_tagged(api: SlackApi, where: Post, tag: str, *, since: float) -> str | None:
    """The timestamp of the post whose tag starts with this one. Raises `SlackUnavailable`."""
    method = "conversations.replies" if where.thread else "conversations.history"
    searched, cursor = 0, None
    while True:
        try:
            page = await api.read(method, channel=where.channel, ts=where.thread, limit=500, cursor=cursor)
        except SlackRefused:
            return None
        messages = page.get("messages") or []
        for message in messages:
            if any(block.get("block_id", "").startswith(tag) for block in message.get("blocks") or ()):
                return str(message["ts"])
        searched += len(messages)
        # A channel comes newest first, and a thread oldest first.
        is_past = not where.thread and any(float(each["ts"]) < since - CLOCK_SKEW_SECONDS for each in messages)
        if (is_past and searched >= ALWAYS_SEARCHED) or not (cursor := next_cursor(page)):
            return None
