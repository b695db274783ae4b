"""Slack's change events, which keep the directory's mirror true between look-ups."""

import re

from slack_bolt.async_app import AsyncApp

from bot.admin.keys import Keys
from bot.clients.clients import Clients
from bot.slack.directory import Directory
from bot.slack.identity import parse_person
from storage.base import Json


def listen(bolt: AsyncApp, directory: Directory, keys: Keys, clients: Clients) -> None:
    @bolt.event(re.compile("^(team_join|user_change)$"))
    async def on_person(event: Json) -> None:
        directory.person_changed(event["user"])
        # By the event's own word: the account may be back by the time that Slack is asked.
        person = parse_person(event["user"], directory.installation)
        await keys.revoke_lapsed(person)
        await clients.revoke_lapsed(person)

    @bolt.event(re.compile("^(member_joined_channel|member_left_channel|channel_left|group_left|channel_shared)$"))
    async def on_channel(event: Json) -> None:
        directory.channel_changed(event["channel"])

    @bolt.event(re.compile("^(subteam_members_changed|subteam_updated)$"))
    async def on_group(event: Json) -> None:
        directory.group_changed(event.get("subteam_id") or event["subteam"]["id"])
