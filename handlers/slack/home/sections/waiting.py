"""The cards that a person may decide."""

from bot.approvals.deciding import Deciding
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.identity import moment
from bot.wording import clip, one_line
from handlers.slack.home import lists
from handlers.slack.home.review import TITLE, card_for
from handlers.slack.home.section import Section, joined
from handlers.slack.home.visit import Visit
from storage.approvals import Card
from storage.database import Database

section = Section(position=10)


@section.listing("Waiting for you")
async def waiting(visit: Visit, deciding: Deciding) -> list[Block]:
    me = visit.access.person

    async def row(card: Card) -> list[Block]:
        is_mine = card.principal == me.id
        whose = "Your request" if is_mine else f"For {card.asker}"
        needs = f"needs {clip(card.approvers, 200)}" if is_mine and card.needs_second_person else ""
        detail = joined(whose, needs, f"expires {moment(card.expires_at, me)}")
        return blocks.row(clip(one_line(card.summary), 200), detail, review.button("Review", card.id, style="primary"))

    cards = await deciding.waiting_for(visit.access)
    return await lists.listed(
        visit, cards, row, words=lambda card: f"{card.summary} {card.asker}", empty="Nothing needs your approval."
    )


@section.action
async def review(visit: Visit, card_id: str, db: Database, deciding: Deciding) -> None:
    _, _, content = await card_for(db, deciding, card_id, visit.actor.id)
    await visit.open_modal(TITLE, content)
