"""Who is who and who is where, as Slack says, kept true by its events."""

import re
from contextlib import suppress

from bot.errors import Problem
from bot.slack import markup
from bot.slack.api import SlackApi
from bot.slack.cache import Cache
from bot.slack.conversations import Conversations
from bot.slack.groups import Groups
from bot.slack.identity import Channel, Installation, Person
from bot.slack.staff import Staff
from storage.runs import is_dm

DM_SECONDS = 24 * 60 * 60

_CHANNEL_ID = re.compile(r"<#([CG]\w+)(?:\|[^>]*)?>|#?([CG][A-Z0-9_]{2,})")


class Directory:
    """A lookup gives `None` only for what Slack says it has not got. An outage or any other refusal is raised.

    A `patient` one waits for Slack's long lists to their end. A server's requests cannot.
    """

    def __init__(self, api: SlackApi, installation: Installation, *, patient: bool = False) -> None:
        self.installation = installation
        self.staff = Staff(api, installation, patient=patient)
        self.conversations = Conversations(api, installation, patient=patient)
        self.groups = Groups(api)
        self.people = self.staff.lookups
        self.channels = self.conversations.lookups
        self.channel_members = self.conversations.members
        self.dm_channels = Cache(self._open_dm, DM_SECONDS)
        self.people_by_id = self.staff.by_id
        self._api = api

    async def roster(self) -> dict[str, Person]:
        """Everyone in the workspace. Just after a start this can take minutes, so prefer `staff.so_far`."""
        await self.staff.listing.wholly()
        return dict(await self.staff.so_far())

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

    async def channel_meant(self, typed: str) -> Channel | None:
        """Find a channel, but never a DM, by its mention, id or name. This does not check anyone's access to it."""
        found = _CHANNEL_ID.fullmatch(typed)
        channel = await self.channels.get(found[1] or found[2]) if found else None
        # A name in capitals, such as #GENERAL, looks like an id.
        if channel is None and not typed.startswith("<"):
            return await self.conversations.named(typed.lower().removeprefix("#"))
        return channel

    async def _open_dm(self, user_id: str) -> str:
        return str((await self._api.read("conversations.open", users=user_id))["channel"]["id"])
