"""The controls with which an asker has the thread told how a card ended."""

from contextlib import suppress

from bot.approvals import telling
from bot.approvals.deciding import Deciding, NotSeenWhole
from bot.approvals.stack_deciding import StackDeciding
from bot.errors import Problem
from bot.gate.telling import Teller
from handlers.slack.interactions import Click, Interactions, Submission

READ = "read_before_telling"


def listen(on: Interactions, deciding: Deciding, together: StackDeciding, teller: Teller) -> None:
    async def approve_and_tell(notice: str, by: str) -> None:
        stack, _ = await deciding.open_stack(notice, by)
        await teller.choose(notice, by, tell=True)
        try:
            if len(stack.cards) == 1:
                await deciding.approve(stack.cards[0].id, by)
            else:
                await together.approve(notice, by)
        except (NotSeenWhole, Problem):
            # Nothing was approved, so a plain Approve that follows must not tell the thread.
            with suppress(Problem):
                await teller.choose(notice, by, tell=False)
            raise

    @on.click(READ)
    async def show_whole(click: Click) -> None:
        stack, _ = await deciding.open_stack(click.subject, click.person)
        if stack.is_copy or (offer := telling.telling_of(stack.cards)) is None:
            raise Problem("This card doesn't offer that.")
        content = [*stack.whole(), *telling.offer(offer, stack.cards)]
        if await on.show_page(click, READ, "All of it", content, ("Approve and tell", telling.APPROVE_AND_TELL)):
            await deciding.mark_seen(stack.cards, click.person)

    @on.click(telling.APPROVE_AND_TELL, is_decision=True)
    async def approve(click: Click) -> None:
        try:
            await approve_and_tell(click.subject, click.person)
        except NotSeenWhole:
            await show_whole(click)

    @on.submit(telling.APPROVE_AND_TELL)
    async def approve_from_form(form: Submission) -> None:
        stack, _ = await deciding.open_stack(form.subject, form.person)
        await deciding.mark_seen(stack.cards, form.person)
        await approve_and_tell(form.subject, form.person)

    @on.click(telling.TELL, is_decision=True)
    async def tell(click: Click) -> None:
        await teller.choose(click.subject, click.person, tell=True)

    @on.click(telling.DO_NOT_TELL, is_decision=True)
    async def do_not_tell(click: Click) -> None:
        await teller.choose(click.subject, click.person, tell=False)
