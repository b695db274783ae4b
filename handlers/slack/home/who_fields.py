"""WHO as the inputs of a form. Slack has no one picker for people, groups and channels."""

from bot.admin.who import parse_who
from bot.errors import Problem
from bot.slack import fields
from bot.slack.blocks import Block
from handlers.slack.home.entries import Entries
from handlers.slack.home.visit import Visit
from policy import principals
from policy.principals import ANYONE, EVERYONE, Who

MANY, ONE = "many", "one"


async def group_options(visit: Visit) -> dict[Who, str]:
    handles = await visit.directory.groups.handles()
    return {principals.group(each): f"@{handles[each]}" for each in sorted(handles, key=handles.__getitem__)}


async def picked(visit: Visit, slack_id: str) -> Who:
    """A conversation picker's choice, checked as if it had been typed as a mention."""
    return await parse_who(visit.actor, f"<@{slack_id}>" if slack_id.startswith(("U", "W")) else f"<#{slack_id}>")


async def who_inputs(visit: Visit, hint: str) -> list[Block]:
    many = {EVERYONE: "Everyone", ANYONE: "Everyone, guests too", **await group_options(visit)}
    return [
        fields.labelled("For everyone or a group", fields.select(MANY, many), optional=True),
        fields.labelled(
            "Or for a person or a channel", fields.conversation(ONE, people=True), hint=hint, optional=True
        ),
    ]


async def who_entered(visit: Visit, entries: Entries) -> Who | None:
    many, one = entries.text(MANY), entries.text(ONE)
    with entries.about(ONE):
        if many and one:
            raise Problem("Choose here or above, not both.")
        return await picked(visit, one) if one else many or None
