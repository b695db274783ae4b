"""Every waiting approval, as admins may see it."""

from bot.approvals.deciding import Deciding
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.identity import moment
from bot.wording import clip
from handlers.slack.home import lists
from handlers.slack.home.section import Section, joined
from handlers.slack.home.sections.waiting import review
from handlers.slack.home.visit import Visit
from policy.decision import Row
from policy.facts import Surface
from storage.home import Outline, waiting_outlines

# These stand in for a card's own reason, which can name sources and resources that an admin may not see.
CAUSES: dict[int, str] = {
    Row.ALWAYS_ASKS: "This tool always asks",
    Row.TOLD_TO_ASK: "A rule or a grant says ask",
    Row.INFLUENCED: "Other people's text could be steering it",
    Row.WIDER_AUDIENCE: "It reaches a wider audience",
    Row.BY_MODE: "The agent's mode says ask",
}
PRIVACY = "Only the person who asked and a card's approvers see what it holds."

section = Section(position=30, for_admins=True)


@section.summary
async def count(visit: Visit) -> list[Block]:
    waiting = len(await visit.read(waiting_outlines))
    return listing.row("Actions that wait for a yes or no", f"{waiting:,} waiting" if waiting else "None waiting")


@section.page("Approvals")
async def listing(visit: Visit, deciding: Deciding) -> list[Block]:
    theirs = {card.id for card in await deciding.waiting_for(visit.access)}

    async def row(each: Outline) -> list[Block]:
        detail = joined(
            CAUSES.get(each.row, ""),
            "in a DM" if each.surface is Surface.DM else f"by {each.surface}",
            f"agent {each.agent}",
            each.approvers and f"approvers: {clip(each.approvers, 200)}",
            f"expires {moment(each.expires_at, visit.access.person)}",
        )
        button = [review.button("Review", each.card)] if each.card in theirs else []
        return blocks.row(f"{each.tool} for {each.asker}", detail, *button)

    def words(each: Outline) -> str:
        return f"{each.tool} {each.asker} {each.agent} {CAUSES.get(each.row, '')} {each.approvers}"

    rows = await lists.listed(visit, await visit.read(waiting_outlines), row, words=words, empty="Nothing is waiting.")
    return [blocks.small_print(PRIVACY), *rows]
