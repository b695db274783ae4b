"""Turns people, groups and channels into the audiences that the policy compares."""

from collections.abc import Iterable
from typing import Final

from bot.slack.directory import Directory
from bot.slack.identity import Standing
from policy import principals
from policy.audience import NOBODY, WORLD, Audience
from policy.principals import ANYONE, EVERYONE, Who

THE_WORLD: Final[Who] = "world"


class Audiences:
    def __init__(self, directory: Directory, since: float = 0) -> None:
        self._directory = directory
        self._since = since

    async def covers(self, readers: frozenset[Who], reached: frozenset[Who]) -> bool:
        """Whether everyone reached is among the readers. What cannot be established is not."""
        beyond = reached - readers
        if not beyond:
            return True
        wanted = await self._of_all(beyond, if_unknown=WORLD)
        if Audience(everyone=True).covers(wanted) and await self.include_everyone(readers):
            return True
        return (await self._of_all(readers, if_unknown=NOBODY)).covers(wanted)

    async def overlap(self, some: frozenset[Who], reached: frozenset[Who]) -> bool:
        """Whether any of `some` could be among those reached. What cannot be established could."""
        return (await self._of_all(some, if_unknown=WORLD)).meets(await self._of_all(reached, if_unknown=WORLD))

    async def include_everyone(self, readers: frozenset[Who]) -> bool:
        """Every full member can open a public channel without joining it."""
        if EVERYONE in readers:
            return True
        for kind, slack_id in map(principals.split, readers):
            channel = kind == "channel" and await self._directory.channels.get(slack_id, since=self._since)
            if channel and channel.is_public:
                return True
        return False

    async def members(self, who: Who) -> frozenset[str] | None:
        """The people in a group or channel, or `None` if Slack will not list them."""
        kind, slack_id = principals.split(who)
        listing = self._directory.group_members if kind == "group" else self._directory.channel_members
        return await listing.get(slack_id, since=self._since)

    async def _of_all(self, whos: Iterable[Who], *, if_unknown: Audience) -> Audience:
        audience = NOBODY
        for who in whos:
            audience |= await self._of(who) or if_unknown
        return audience

    async def _of(self, who: Who) -> Audience | None:
        kind, slack_id = principals.split(who)
        if who in (THE_WORLD, ANYONE):
            return WORLD
        if who == EVERYONE:
            return Audience(everyone=True)
        if kind == "user":
            return await self._of_people([slack_id])
        members = await self.members(who)
        if members is None:
            return None
        audience = await self._of_people(members)
        if kind == "group":
            return audience
        channel = await self._directory.channels.get(slack_id, since=self._since)
        if channel is None:
            return None
        # The other side of a shared channel can admit readers whom Slack never lists to us.
        unlisted = frozenset([f"beyond {who}"] if channel.is_shared_outside else [])
        return audience | Audience(everyone=channel.is_public, others=unlisted)

    async def _of_people(self, user_ids: Iterable[str]) -> Audience:
        everybody = frozenset(user_ids)
        known = await self._directory.by_standing(everybody)
        members = known[Standing.MEMBER]
        return Audience(members=members, others=everybody - members - known[Standing.BOT] - known[Standing.DEACTIVATED])
