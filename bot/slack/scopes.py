"""What each of the Slack app's scopes is for, and which of them its token lacks."""

from collections.abc import Iterable

import aiohttp
from slack_sdk.errors import SlackApiError

from bot.slack.api import SlackApi, SlackUnavailable

# Each of these completes the words "needed to".
NEEDED_TO = {
    "app_mentions:read": "hear mentions",
    "assistant:write": "show progress in Slack's agent view",
    "channels:history": "read messages in public channels",
    "channels:read": "know who can see a public channel",
    "chat:write": "answer",
    "commands": "take /behalf commands and offer writing help",
    "files:read": "read files, pictures and transcripts",
    "files:write": "send files, such as a table or a long document",
    "groups:history": "read messages in private channels",
    "groups:read": "know who can see a private channel",
    "im:history": "hear DMs",
    "im:write": "start a DM",
    "mpim:history": "read messages in group DMs",
    "mpim:read": "know who is in a group DM",
    "reactions:read": "start automations on a reaction",
    "reactions:write": "show that a request is being worked on",
    "search:read.public": "search all public channels, and not only recent messages in those that Behalf is in",
    "usergroups:read": "apply shares, grants and rules to a group",
    "users:read": "tell members from guests and outsiders",
    "users:read.email": "find a colleague's email address",
}


async def lacking(api: SlackApi, wanted: Iterable[str]) -> list[str] | None:
    """Returns `None` if Slack does not say which scopes the token has."""
    try:
        header = (await api.client.auth_test()).headers.get("x-oauth-scopes")
    except (SlackApiError, aiohttp.ClientError, TimeoutError) as error:
        raise SlackUnavailable(type(error).__name__) from error
    if header is None:
        return None
    held = header.replace(",", " ").split()
    return [scope for scope in wanted if scope not in held]


def with_use(scope: str) -> str:
    return f"{scope}, needed to {NEEDED_TO[scope]}"
