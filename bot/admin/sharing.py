"""The one tool that changes who may do something. It has the rights of the slash command, and always asks."""

from typing import Literal

from pydantic import Field

from bot.access.access import Access
from bot.access.policies import SharedProject
from bot.access.readers import readers_in, who_reads
from bot.admin import projects
from bot.admin.actor import Actor
from bot.admin.who import parse_holder, parse_who
from bot.errors import NoAccess, Problem
from bot.slack.identity import Standing, service_of
from bot.slack.names import name_of
from bot.tools.tool import Caller, Input, Local, Plan, Result, tool
from bot.tools.workspace.projects import project_resource, project_source
from bot.wording import quoted
from policy import principals
from policy.facts import WORKSPACE, Kind
from policy.principals import EVERYONE, Who
from policy.sources import Source
from storage.policies import Level

ALWAYS_ASKS = "Changing who can see a project always needs approval."
MENTIONS = {"user": "<@{}>", "channel": "<#{}>", "group": "<!subteam^{}>"}


class Sharing(Input):
    project: str = Field(min_length=1, max_length=200)
    who: str = Field(min_length=1, max_length=200, description="One person, @group or #channel, or everyone.")
    access: Literal["read", "edit", "none"] = Field(description="none takes their share away.")


# What has been seen cannot be taken back, so this is destructive. No rule, mode or lasting approval lifts that.
@tool(WORKSPACE, Kind.DESTRUCTIVE, reaches_others=True)
async def projects_share(caller: Caller, args: Sharing) -> Plan:
    """Share a project that the person owns, or take a share away."""
    actor, project = Actor.of(caller.access), await _managed(caller, args.project)
    about = frozenset([project_source(project.name)])
    if args.access == "none":
        who = await parse_holder(actor, args.who, project.shares)
        whom = await name_of(actor.directory, who)
        if who not in project.shares and caller.is_private:
            raise Problem(f"{project.name} has no share for {whom}.")
        change = await projects.unshare(actor, project.name, who)
        summary = f"Stop sharing the project {project.name} with {whom}. Its other shares stay."
    else:
        who, level = await parse_who(actor, args.who), Level(args.access)
        whom = await name_of(actor.directory, who)
        change = await projects.share(actor, project.name, who, level)
        summary = await _gain(caller.access, project, who, whom, level)

    kind, slack_id = principals.split(who)
    named = [Source("channel", slack_id, whom)] if kind == "channel" else []
    # Taking a share away tells of those that are left.
    told = about if args.access == "none" or not caller.is_private else frozenset()
    return Plan(
        summary,
        Local(lambda tx: Result(change(tx), told)),
        {"project": project.name, "who": _as_mention(who), "access": args.access},
        {"who": whom},
        summary_sources=about.union(named if await caller.access.may_read(named) else ()),
        targets=(project_resource(project.name),),
        # If the card's words no longer hold, as when the channel has been made public, a new card asks again.
        pinned=summary,
        destroys=ALWAYS_ASKS,
    )


async def _managed(caller: Caller, typed: str) -> SharedProject:
    try:
        return await projects.managed(Actor.of(caller.access), typed)
    except NoAccess:
        if caller.is_private:
            raise
        # The usual reason names the owner, which a channel may not be allowed to know.
        raise NoAccess(f"There is no project {quoted(typed)} that you can share.") from None


async def _gain(access: Access, project: SharedProject, who: Who, whom: str, level: Level) -> str:
    kind, slack_id = principals.split(who)
    may = "read, add to, change and delete" if level is Level.EDIT else "read"
    gainer = {EVERYONE: "every full member", "group": f"everyone in {whom}"}.get(kind, whom)
    lines = [f"Let {gainer} {may} all tasks and documents in the project {project.name}."]
    if project.shares.get(who) is Level.EDIT and level is Level.READ:
        lines.append("This share will no longer let them edit it.")
    if kind == "channel":
        lines.append(who_reads(whom, await readers_in(access, slack_id)))
    elif kind == "user" and (person := await access.directory.people.get(slack_id)):
        lines += [f"{person.name} is a guest."] * (person.standing is Standing.GUEST)
    return " ".join(lines)


def _as_mention(who: Who) -> str:
    """The spelling that `parse_who` reads as exactly this one."""
    kind, slack_id = principals.split(who)
    return slack_id if service_of(slack_id) else MENTIONS[kind].format(slack_id) if kind in MENTIONS else who
