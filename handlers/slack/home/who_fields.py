"""WHO as the inputs of a form. Slack has no one picker for people, groups and channels."""

from collections.abc import Mapping

from bot.admin.who import parse_who
from bot.errors import Problem
from bot.slack import fields
from bot.slack.blocks import Block
from handlers.slack.home.entries import Entries
from handlers.slack.home.section import live, reshaping
from handlers.slack.home.visit import Visit
from policy import principals
from policy.principals import ANYONE, EVERYONE, Who

MANY, ONE = "many", "one"
LIVE = reshaping(MANY), reshaping(ONE)


async def group_options(visit: Visit) -> dict[Who, str]:
    handles = await visit.directory.groups.handles()
    return {principals.group(each): f"@{handles[each]}" for each in sorted(handles, key=handles.__getitem__)}


async def picked(visit: Visit, slack_id: str) -> Who:
    """A conversation picker's choice, checked as if it had been typed as a mention."""
    return await parse_who(visit.actor, f"<@{slack_id}>" if slack_id.startswith(("U", "W")) else f"<#{slack_id}>")


async def who_inputs(visit: Visit, hint: str, so_far: Mapping[str, str] | None = None) -> list[Block]:
    """With what was entered `so_far`, a choice redraws the form."""
    many, one = (MANY, ONE) if so_far is None else LIVE
    groups = {EVERYONE: "Everyone", ANYONE: "Everyone, guests too", **await group_options(visit)}
    menu = fields.select(many, groups, (so_far or {}).get(many, ""))
    picker = fields.conversation(one, (so_far or {}).get(one), people=True)
    inputs = [
        fields.labelled("For everyone or a group", menu, optional=True),
        fields.labelled("Or for a person or a channel", picker, hint=hint, optional=True),
    ]
    return inputs if so_far is None else [live(each) for each in inputs]


async def who_entered(visit: Visit, entries: Entries) -> Who | None:
    names = LIVE if LIVE[0] in entries.texts() else (MANY, ONE)
    many, one = map(entries.text, names)
    with entries.about(names[1]):
        if many and one:
            raise Problem("Choose here or above, not both.")
        return await picked(visit, one) if one else many or None
