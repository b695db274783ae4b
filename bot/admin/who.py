"""Reads the WHO of a command: a person, a group, a channel or everyone."""

import re
from collections.abc import Iterable

from bot.admin.actor import Actor
from bot.errors import Mistake, Problem
from bot.slack.directory import Directory
from bot.slack.identity import service_of
from bot.slack.names import name_of, one_person
from bot.wording import quoted
from policy import principals
from policy.principals import ANYONE, EVERYONE, Who

_CHANNEL_ID = re.compile(r"<#(\w+)(?:\|[^>]*)?>|#?([CG][A-Z0-9_]{2,})")
_GROUP_ID = re.compile(r"<!subteam\^(\w+)(?:\|[^>]*)?>|@?(S[A-Z0-9_]{2,})")
_SLACK_ID = re.compile(r"<(?:[@#]|!subteam\^)(\w+)(?:\|[^>]*)?>|(\w+)")
_WORDS = {EVERYONE: EVERYONE, "@everyone": EVERYONE, "<!everyone>": EVERYONE, ANYONE: ANYONE}


async def parse_who(actor: Actor, typed: str) -> Who:
    directory, word = actor.directory, typed.lower()
    if word in _WORDS:
        return _WORDS[word]
    if "<" in typed and not _SLACK_ID.fullmatch(typed):
        raise Mistake(f"WHO is one @person, @group or #channel, or everyone, not {quoted(typed)}.")
    if agent := service_of(word):
        if not (agent in actor.policy.agents and actor.policy.agents[agent].service):
            raise Problem(f"There is no service agent {quoted(agent)}.")
        return principals.user(word)
    if word == "me":
        return principals.user(actor.require_person().person.id)
    if word.startswith(("#", "<#")) or (_CHANNEL_ID.fullmatch(typed) and await directory.channels.get(typed)):
        return principals.channel(await parse_channel(actor, typed))

    group = _GROUP_ID.fullmatch(typed)
    if group and await directory.groups.members(group[1] or group[2]) is not None:
        return principals.group(group[1] or group[2])
    if not word.startswith("<"):
        for group_id, handle in (await directory.groups.handles()).items():
            if word.removeprefix("@") == handle.lower():
                return principals.group(group_id)
    if word.startswith("<!"):
        raise Problem(f"Slack won't tell me who is in {quoted(typed)}. Name a person or a channel instead.")
    # A guest cannot browse the directory, but can name anyone whom Slack let them mention.
    is_guest = actor.access is not None and not actor.access.person.is_member
    among = [actor.id] if is_guest and not word.startswith("<@") else None
    return principals.user((await one_person(directory, typed, among)).id)


async def parse_holder(actor: Actor, typed: str, holders: Iterable[Who]) -> Who:
    """Looks among `holders` first, so that a person who has left or a hidden channel can still be named."""
    found = _SLACK_ID.fullmatch(typed)
    its_id = (found[1] or found[2]) if found else typed if service_of(typed) else None
    for who in holders:
        if principals.split(who)[1] == its_id:
            return who
        if typed.startswith(("@", "#")) and typed.lower() == (await _handle_of(actor.directory, who)).lower():
            return who
    return await parse_who(actor, typed)


async def parse_channel(actor: Actor, typed: str) -> str:
    """A channel's id. To anyone but an admin, a channel that they cannot see does not exist."""
    channel = await actor.directory.channel_meant(typed)
    if channel and (
        actor.is_admin or await actor.require_person().is_among(frozenset([principals.channel(channel.id)]))
    ):
        return channel.id
    raise Problem(f"I can't see the channel {quoted(typed)}. If it is private, run /invite @Behalf there first.")


async def _handle_of(directory: Directory, who: Who) -> str:
    kind, slack_id = principals.split(who)
    person = (await directory.people_by_id([slack_id])).get(slack_id) if kind == "user" else None
    return f"@{person.handle}" if person else await name_of(directory, who)
