"""Whether an automation's answer may be posted in a channel for a person."""

from bot.access.access import Access
from policy import principals
from policy.facts import Effect, Kind, ToolFacts
from policy.resources import Resource

A_POST = ToolFacts("slack_post", "slack", Kind.WRITE)


async def may_post(access: Access, channel_id: str) -> bool:
    """Asked at the last moment, since a step or a button may have waited for days."""
    channel = await access.directory.channels.get(channel_id)
    return (
        channel is not None
        and channel.lets_post(access.person)
        and not access.ruled(Effect.NEVER, A_POST, Resource("channel", channel_id))
        and await access.is_in(principals.channel(channel_id))
    )
