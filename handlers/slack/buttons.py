"""The buttons on answers. Whoever may not press a button is told so privately, and it goes on working."""

from bot.runs.buttons.offers import OFFER, Offers
from bot.runs.replies.details import DETAILS, details_of
from bot.runs.replies.progress import STOP
from bot.slack import blocks
from bot.slack.outbox import Address
from handlers.commands.command import RUN
from handlers.commands.dispatch import actor_for, dispatch
from handlers.commands.words import split_words
from handlers.core import Core
from handlers.slack.interactions import Click, Interactions
from storage.runs import Run
from storage.transaction import Transaction


def listen(on: Interactions, core: Core, offers: Offers) -> None:
    @on.click(DETAILS)
    async def details(click: Click) -> None:
        content = await details_of(core.db, core.people, click.subject, person=click.person)
        await on.show_page(click, DETAILS, "Details", content)

    @on.click(OFFER, lasting=True)
    async def take_offer(click: Click) -> None:
        note = await offers.take(click.subject, by=click.person)
        if click.on_ephemeral:
            on.tell(click, blocks.paragraph(note))

    @on.click(RUN)
    async def run_command(click: Click) -> None:
        actor = await actor_for(core, click.person)
        on.tell(click, await dispatch(core, actor, split_words(click.subject)))

    @on.click(STOP)
    async def stop(click: Click) -> None:
        def change(tx: Transaction) -> None:
            told = core.stopping.stop_one(tx, click.subject, by=click.person)
            core.outbox.post(tx, Address.where_asked(tx.one(Run, click.subject)), blocks.paragraph(told))

        await core.db.write(change, urgent=True)
