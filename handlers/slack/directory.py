"""Slack's events about people, channels and groups, which keep the cached directory up to date."""

import re

from slack_bolt.async_app import AsyncApp

from bot.access.access import People
from bot.admin.keys import Keys
from bot.mcp_server.clients import Clients
from bot.slack.identity import parse_person
from storage.base import Json


def listen(bolt: AsyncApp, people: People, keys: Keys, clients: Clients) -> None:
    @bolt.event(re.compile("^(team_join|user_change)$"))
    async def on_person(event: Json) -> None:
        person = parse_person(event["user"], people.directory.installation)
        if people.directory.staff.hear(person):
            await people.changes.announce("user", person.id)
        # The event is believed without asking Slack again, since the account may have been restored by then.
        await keys.revoke_lapsed(person)
        await clients.revoke_lapsed(person)

    @bolt.event(re.compile("^(member_joined_channel|member_left_channel|channel_left|group_left|channel_shared)$"))
    async def on_channel(event: Json) -> None:
        await people.changes.announce("channel", event["channel"])

    @bolt.event(re.compile("^(subteam_members_changed|subteam_updated)$"))
    async def on_group(event: Json) -> None:
        await people.changes.announce("group", event.get("subteam_id") or event["subteam"]["id"])
