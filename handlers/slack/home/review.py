"""A card in a modal. Its buttons have the same listeners as in a DM, so this module only shows their outcome."""

import asyncio
from contextlib import suppress

from bot.approvals import cards
from bot.approvals.deciding import Deciding
from bot.errors import Problem
from bot.slack import blocks
from bot.slack.api import SlackApi, SlackUnavailable
from bot.slack.blocks import Block
from bot.slack.sender import Modal, send
from handlers.slack.interactions import Click, Interactions, Submission
from handlers.slack.replies import Background
from storage.approvals import Card, CardState, Control, call_of
from storage.database import Database
from storage.runs import Call

TITLE = "Review"
LOOKS, LOOK_SECONDS = 60, 0.5


async def card_for(db: Database, deciding: Deciding, card_id: str, person: str) -> tuple[Card, Call, list[Block]]:
    """Raises `Problem` unless they are its asker or one of its approvers."""
    card, _ = await deciding.open(card_id, person)
    call = await db.read(lambda tx: call_of(tx, card))
    content = cards.draw(card, call, is_copy=person != card.principal)
    if card.state is CardState.APPROVED and call.is_open:
        content.append(blocks.small_print("You can close this. The card in Messages shows the outcome too."))
    return card, call, content


def listen(on: Interactions, db: Database, api: SlackApi, deciding: Deciding, background: Background) -> None:
    # Deny with note and a long input take the modal's place, and are then submitted from it.
    reviewing: dict[str, tuple[str, str]] = {}

    async def after_click(click: Click) -> None:
        if click.view and click.action in (*Control, cards.READ_INPUT):
            reviewing[click.person] = click.view, click.subject
            card, content = await outcome(click.view, click.subject, click.person)
            if card.state is not CardState.WAITING or (click.action == Control.SEND and card.agreed):
                await show(click.view, content)

    async def after_submit(form: Submission) -> list[Block] | None:
        if reviewing.get(form.person) != (form.view, form.subject):
            return None
        return (await outcome(form.view, form.subject, form.person))[1]

    async def outcome(view: str, card_id: str, person: str) -> tuple[Card, list[Block]]:
        card, call, content = await card_for(db, deciding, card_id, person)
        if card.state is CardState.APPROVED and call.is_open:
            background.start(show_once_run(view, card_id, person))
        return card, content

    async def show_once_run(view: str, card_id: str, person: str) -> None:
        for _ in range(LOOKS):
            await asyncio.sleep(LOOK_SECONDS)
            card, call, content = await card_for(db, deciding, card_id, person)
            if not call.is_open or card.state is not CardState.APPROVED:
                await show(view, content)
                return

    async def show(view: str, content: list[Block]) -> None:
        # They may have closed it.
        with suppress(Problem, SlackUnavailable):
            await send(api, Modal(TITLE, "", view), content)

    on.after_click.append(after_click)
    on.after_submit.append(after_submit)
