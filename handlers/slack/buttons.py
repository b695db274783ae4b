"""Clicks. Whoever may not press a button is told so privately, and it goes on working."""

from bot.admin.actor import Actor
from bot.approvals import cards
from bot.approvals.approvals import NotSeenWhole
from bot.runs.details import DETAILS, details_of
from bot.runs.offers import OFFER, Offers
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.sender import Modal, send
from handlers.commands.command import RUN
from handlers.commands.dispatch import dispatch
from handlers.commands.words import split_words
from handlers.core import Core
from handlers.slack.interactions import Click, Interactions, Submission
from storage.approvals import CardState

PAGE_CHARACTERS = 40_000
PAGE_BLOCKS = 90
APPROVE_FORM = "Approve"


def listen(on: Interactions, core: Core, offers: Offers) -> None:
    async def show_page(click: Click, action: str, title: str, content: list[Block], submit: str | None = None) -> bool:
        """True if the page shown is the last, which alone has the submit button."""
        pages = blocks.batches(content, PAGE_CHARACTERS, PAGE_BLOCKS)
        number = min(click.page, len(pages) - 1)
        turns = [("Back", number - 1), ("Next", number + 1)]
        buttons = [blocks.button(label, f"{action}.{to}", click.subject) for label, to in turns if 0 <= to < len(pages)]
        is_last = number == len(pages) - 1
        modal = Modal(
            title, click.trigger_id, click.view, (submit, submit, click.subject) if submit and is_last else None
        )
        await send(core.api, modal, pages[number] + blocks.actions(*buttons))
        return is_last

    @on.click(cards.READ_INPUT)
    async def show_input(click: Click) -> None:
        card = await core.approvals.card_of(click.subject, click.person)
        content = [blocks.sentence(card.summary), *cards.input_blocks(card.fields)]
        submit = APPROVE_FORM if card.state is CardState.WAITING else None
        if await show_page(click, cards.READ_INPUT, "The whole input", content, submit):
            await core.approvals.mark_seen(card)

    @on.click(cards.APPROVE)
    async def approve(click: Click) -> None:
        try:
            await core.approvals.decide(click.subject, by=click.person, approve=True)
        except NotSeenWhole:
            await show_input(click)

    @on.click(cards.DENY)
    async def deny(click: Click) -> None:
        await core.approvals.decide(click.subject, by=click.person, approve=False)

    @on.click(DETAILS)
    async def details(click: Click) -> None:
        content = await details_of(core.db, core.people, click.subject, person=click.person)
        await show_page(click, DETAILS, "Details", content)

    @on.click(OFFER)
    async def take_offer(click: Click) -> None:
        note = await offers.take(click.subject, by=click.person)
        if click.on_ephemeral:
            on.tell(click, blocks.paragraph(note))

    @on.click(RUN)
    async def run_command(click: Click) -> None:
        actor = Actor.of(await core.people.access(click.person))
        on.tell(click, await dispatch(core, actor, split_words(click.subject)))

    @on.submit(APPROVE_FORM)
    async def approve_from_form(form: Submission) -> None:
        card = await core.approvals.card_of(form.subject, form.person)
        await core.approvals.mark_seen(card)
        await core.approvals.decide(card.id, by=form.person, approve=True)
