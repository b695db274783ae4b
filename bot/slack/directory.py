"""A mirror of who is who and who is where, filled from Slack's lists and kept true by its events."""

import math
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

from bot.errors import Problem
from bot.slack import markup
from bot.slack.api import SlackApi, SlackRefused
from bot.slack.cache import Cache
from bot.slack.identity import (
    Channel,
    Installation,
    Person,
    Standing,
    parse_channel,
    parse_person,
    service_of,
    service_person,
)
from storage.base import Json
from storage.runs import is_dm

FACT_SECONDS = 60
RELISTED_PER_SECOND = 20
# Slack's rate limit forbids asking about every stranger. The rest count as outsiders.
LOOKUPS_AT_ONCE = 20

_CHANNEL_ID = re.compile(r"<#([CG]\w+)(?:\|[^>]*)?>|#?([CG][A-Z0-9_]{2,})")


class Directory:
    """A lookup gives `None` for what Slack says it has not got, and raises if Slack cannot say."""

    def __init__(self, api: SlackApi, installation: Installation) -> None:
        self.installation = installation
        self._api = api
        self.people = Cache(self._fetch_person, FACT_SECONDS)
        self.channels = Cache(self._fetch_channel, FACT_SECONDS)
        self.channel_members = Cache(self._fetch_channel_members, FACT_SECONDS)
        self.group_members = Cache(self._fetch_group_members, FACT_SECONDS)
        self.group_handles = Cache(self._fetch_group_handles, FACT_SECONDS)
        self.dm_channels = Cache(self._open_dm, math.inf)
        self._listing = Cache(self._fetch_roster, math.inf)
        self._listed = False
        self._channel_listing = Cache(self._list_channels, FACT_SECONDS)
        self._roster: dict[str, Person] = {}
        self._standings: dict[Standing, set[str]] = {standing: set() for standing in Standing}
        self._changed: dict[str, float] = {}

    async def roster(self) -> dict[str, Person]:
        """Everyone in the workspace. Good for names and audiences; authority comes from `people`."""
        if not self._listed:
            await self._listing.get()
        if len(self._changed) > LOOKUPS_AT_ONCE:
            await self._listing.get(since=time.monotonic())
        for user_id in list(self._changed):
            await self.people.get(user_id)
        return self._roster

    async def relist(self) -> dict[str, Person]:
        """The roster, listed anew in case an event was lost. The longer the list, the more seldom."""
        await self._listing.get(since=time.monotonic() - len(self._roster) / RELISTED_PER_SECOND)
        return await self.roster()

    async def people_by_id(self, user_ids: Iterable[str], *, thorough: bool = False) -> dict[str, Person]:
        """Unless `thorough`, only so many people beyond the roster are asked about."""
        wanted = frozenset(user_ids)
        await self._look_up(wanted, at_most=None if thorough else LOOKUPS_AT_ONCE)
        return {user_id: self._roster[user_id] for user_id in wanted if user_id in self._roster}

    async def by_standing(self, user_ids: frozenset[str]) -> dict[Standing, frozenset[str]]:
        """Those of them who are known. It takes only set operations, since a channel can have thousands."""
        await self._look_up(user_ids, at_most=LOOKUPS_AT_ONCE)
        return {standing: user_ids & everybody for standing, everybody in self._standings.items()}

    @property
    def known_people(self) -> Mapping[str, Person]:
        """Whoever is in the mirror already."""
        return self._roster

    async def as_typed(self, text: str) -> str:
        """The text as its writer saw it, once the people whom it mentions are looked up."""
        return markup.as_typed(text, await self.people_by_id(markup.mentioned(text)))

    async def label_of(self, channel_id: str | None) -> str:
        if channel_id is None or is_dm(channel_id):
            return "your DM"
        with suppress(Problem):
            if channel := await self.channels.get(channel_id):
                return str(channel)
        return "a channel"

    async def channel_named(self, name: str) -> Channel | None:
        """Slack allows few listings, so the last one serves as long as its channel still has that name."""
        for since in (0, time.monotonic()):
            listed = next((each for each in await self._channel_listing.get(since=since) if each.name == name), None)
            channel = listed and await self.channels.get(listed.id, since=since)
            if channel and channel.name == name:
                return channel
        return None

    async def channel_meant(self, typed: str) -> Channel | None:
        """By its mention, id or name, and never a DM. That it is found gives nobody access to it."""
        found = _CHANNEL_ID.fullmatch(typed)
        channel = await self.channels.get(found[1] or found[2]) if found else None
        # A name in capitals, such as #GENERAL, looks like an id.
        if channel is None and not typed.startswith("<"):
            return await self.channel_named(typed.lower().removeprefix("#"))
        return channel

    async def expect_channels(self, channel_ids: Iterable[str]) -> None:
        """Before many look-ups, one list serves them all."""
        lacking = set(filter(self.channels.lacks, channel_ids))
        if len(lacking) > LOOKUPS_AT_ONCE:
            asked_at = time.monotonic()
            for channel in await self._channel_listing.get(since=asked_at - 1):
                self.channels.fill(channel.id, channel, asked_at)

    def is_news(self, user: Json) -> bool:
        """Most of Slack's events about a person are about their status."""
        return parse_person(user, self.installation) != self._roster.get(user["id"])

    def person_changed(self, user_id: str) -> None:
        """Events can arrive out of order, so one only tells us whom to ask about again."""
        self.people.forget(user_id)
        self._changed[user_id] = time.monotonic()

    def channel_changed(self, channel_id: str) -> None:
        self.channels.forget(channel_id)
        self.channel_members.forget(channel_id)

    def group_changed(self, group_id: str) -> None:
        self.group_members.forget(group_id)
        self.group_handles.forget("")

    async def _look_up(self, wanted: frozenset[str], at_most: int | None) -> None:
        if len(wanted) > LOOKUPS_AT_ONCE:
            await self.roster()
        for user_id in [*wanted.intersection(self._changed), *sorted(wanted.difference(self._roster))[:at_most]]:
            await self.people.get(user_id)

    def _note(self, user_id: str, person: Person | None) -> None:
        """The only way in which the roster changes."""
        if before := self._roster.get(user_id):
            self._standings[before.standing].remove(user_id)
        if person:
            self._roster[user_id] = person
            self._standings[person.standing].add(user_id)
        else:
            self._roster.pop(user_id, None)

    async def _fetch_person(self, user_id: str) -> Person | None:
        if agent := service_of(user_id):
            return service_person(agent)
        try:
            found = await self._api.read("users.info", user=user_id)
        except SlackRefused:
            self._note(user_id, None)
        else:
            self._note(user_id, parse_person(found["user"], self.installation))
        self._changed.pop(user_id, None)
        return self._roster.get(user_id)

    async def _fetch_roster(self, _key: str) -> None:
        before, changes = dict(self._roster), dict(self._changed)
        listed = await self._api.read_all("users.list", "members")
        self._changed = {each: change for each, change in self._changed.items() if changes.get(each) != change}
        for user in listed:
            # Whoever was looked up while the pages came in is newer than the pages.
            if self._roster.get(user["id"]) is before.get(user["id"]):
                self._note(user["id"], parse_person(user, self.installation))
        self._listed = True

    async def _list_channels(self, _key: str) -> list[Channel]:
        listed = await self._api.read_all("conversations.list", "channels", types="public_channel,private_channel")
        return [parse_channel(each) for each in listed]

    async def _fetch_channel(self, channel_id: str) -> Channel | None:
        try:
            return parse_channel((await self._api.read("conversations.info", channel=channel_id))["channel"])
        except SlackRefused:
            return None

    async def _fetch_channel_members(self, channel_id: str) -> frozenset[str] | None:
        try:
            return frozenset(await self._api.read_all("conversations.members", "members", channel=channel_id))
        except SlackRefused:
            return None

    async def _fetch_group_members(self, group_id: str) -> frozenset[str] | None:
        try:
            return frozenset((await self._api.read("usergroups.users.list", usergroup=group_id))["users"])
        except SlackRefused:
            return None

    async def _fetch_group_handles(self, _key: str) -> dict[str, str]:
        try:
            groups = (await self._api.read("usergroups.list"))["usergroups"]
        except SlackRefused:
            # Slack's free plan has no groups.
            return {}
        return {group["id"]: group["handle"] for group in groups}

    async def _open_dm(self, user_id: str) -> str:
        return str((await self._api.read("conversations.open", users=user_id))["channel"]["id"])
