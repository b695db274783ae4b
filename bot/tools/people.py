"""Finding colleagues in Slack's directory."""

from pydantic import Field

from bot.slack.identity import Person
from bot.slack.names import STILL_LISTING, could_be_more, matching_people
from bot.tools.tool import Caller, Input, Plan, Result, ready, tool
from policy import principals
from policy.facts import Kind
from policy.sources import Source

MATCH_LIMIT = 10
DIRECTORY = Source("directory", "", "the staff directory")


class PersonQuery(Input):
    query: str = Field(min_length=1, max_length=200, description="A name, an @handle or an email address.")


@tool("slack", Kind.READ)
async def slack_find_person(caller: Caller, args: PersonQuery) -> Plan:
    """Look a colleague up, for their email address or to tell namesakes apart. Task tools take names directly."""
    among = await visible_people(caller)
    matches = await matching_people(caller.access.directory, args.query, among, partly=True)
    # Anyone may know a name, but contact details are for full members, so they make the directory a source.
    detailed = caller.is_private and caller.access.person.is_member
    lines = [_line(person, detailed=detailed) for person in matches[:MATCH_LIMIT]]
    if len(matches) > MATCH_LIMIT:
        lines.append(f"{len(matches) - MATCH_LIMIT} more match. Give more of the name.")
    if could_be_more(caller.access.directory, args.query, matches, among):
        lines.append(f"{STILL_LISTING}, so someone may be missing. An @mention or an email address finds them now.")
    sources = frozenset([DIRECTORY] if detailed and matches else [])
    result = Result("\n".join(lines) or "Nobody matches.", sources)
    return Plan("Look a colleague up", ready(result), args.model_dump())


async def visible_people(caller: Caller) -> set[str] | None:
    """The people whom the asker can see, or `None` for all. A guest sees those here and in their projects."""
    access = caller.access
    if access.person.is_member:
        return None
    visible = {access.person.id}
    for who in caller.readers.union(*(project.readers for project in await access.readable_projects())):
        kind, slack_id = principals.split(who)
        if kind == "user":
            visible.add(slack_id)
        elif kind == "channel" and await access.is_in(who):
            visible.update(await access.audiences.members(who) or ())
    return visible


def _line(person: Person, *, detailed: bool) -> str:
    details = [f"id {person.id}", *([] if person.is_member else ["guest"])]
    if detailed:
        # A guest's title is left out, since it is outside content and would make later changes need approval.
        details += filter(None, [person.title if person.is_member else "", person.email, person.time_zone])
    return f"• {person}, {', '.join(details)}"
