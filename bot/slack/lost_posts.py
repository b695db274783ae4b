"""A post carries a tag in its first block, by which it is found again if Slack's answer was lost."""

from bot.slack.api import SlackApi, SlackRefused
from bot.slack.blocks import Block
from bot.slack.sender import Post

CLOCK_SKEW_SECONDS = 300


def tagged(content: list[Block], tag: str) -> list[Block]:
    return [*(block | {"block_id": tag} for block in content[:1]), *content[1:]]


async def find_tagged(api: SlackApi, where: Post, tag: str, *, since: float) -> str | None:
    """The timestamp of the post whose tag starts with this one. Raises `SlackUnavailable`."""
    method = "conversations.replies" if where.thread else "conversations.history"
    oldest = f"{since - CLOCK_SKEW_SECONDS:.6f}"
    try:
        messages = await api.read_all(method, "messages", channel=where.channel, ts=where.thread, oldest=oldest)
    except SlackRefused:
        return None
    for message in messages:
        if any(block.get("block_id", "").startswith(tag) for block in message.get("blocks") or ()):
            return str(message["ts"])
    return None
