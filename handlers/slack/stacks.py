"""The controls of a message that holds several cards."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from bot.approvals import cards, stacks
from bot.approvals.deciding import Deciding, NotSeenWhole
from bot.approvals.stack_deciding import StackDeciding
from bot.approvals.stacks import Stack
from bot.errors import Problem
from bot.slack import blocks, fields
from bot.slack.api import SlackApi
from bot.slack.sender import Modal, send
from handlers.slack.cards import NOTE, note_box
from handlers.slack.interactions import Click, Interactions, Submission


def _as_for(click: Click, stack: Stack) -> Stack:
    """What a modal shows depends on who opens it, whichever message they pressed on."""
    return replace(stack, is_copy=click.person != stack.cards[0].principal)


def listen(on: Interactions, api: SlackApi, deciding: Deciding, together: StackDeciding) -> None:
    @on.click(stacks.READ)
    async def show_whole(click: Click) -> None:
        stack, _ = await deciding.open_stack(click.subject, click.person)
        may_approve = any(card in stack.waiting for card in stack.approvable_by(click.person))
        submit = ("Approve all", stacks.APPROVE) if may_approve else None
        if await on.show_page(click, stacks.READ, "All of it", _as_for(click, stack).whole(), submit):
            await deciding.mark_seen(stack.cards, click.person)

    async def agree(decide: Callable[[str, str], Awaitable[None]], click: Click) -> None:
        try:
            await decide(click.subject, click.person)
        except NotSeenWhole:
            await show_whole(click)

    on.click(stacks.APPROVE, is_decision=True)(partial(agree, together.approve))
    on.click(stacks.SEND, is_decision=True)(partial(agree, together.send_to_approvers))

    @on.submit(stacks.APPROVE)
    async def approve_from_form(form: Submission) -> None:
        stack, _ = await deciding.open_stack(form.subject, form.person)
        await deciding.mark_seen(stack.cards, form.person)
        await together.approve(form.subject, form.person)

    @on.click(stacks.CHOOSE)
    async def offer_choice(click: Click) -> None:
        stack, _ = await deciding.open_stack(click.subject, click.person)
        theirs = {card.id for card in stack.approvable_by(click.person)} & {card.id for card in stack.waiting}
        sentence = partial(cards.sentence, is_copy=_as_for(click, stack).is_copy)
        numbered = enumerate(stack.cards, 1)
        labels = [(card.id, f"{number}. {sentence(card)}") for number, card in numbered if card.id in theirs]
        if not labels:
            raise Problem("Nothing on this card waits for you any more.")
        content = [blocks.small_print("Untick what you don't want. It is denied, and the rest is approved.")]
        for at in range(0, len(labels), fields.CHECKBOXES):
            boxes = fields.checkboxes(f"chosen-{at}", dict(labels[at : at + fields.CHECKBOXES]))
            content.append(fields.labelled("And these" if at else "Run these", boxes, optional=True))
        submit = ("Approve these", stacks.CHOOSE, stack.notice)
        await send(api, Modal("Leave some out", click.trigger_id, click.view, submit), content)

    @on.submit(stacks.CHOOSE)
    async def approve_chosen(form: Submission) -> None:
        try:
            await together.approve(form.subject, form.person, {it for ids in form.fields.values() for it in ids})
        except NotSeenWhole:
            raise Problem("The card is too short to show all of these. Open its Details first.") from None

    @on.click(stacks.DENY, is_decision=True)
    async def deny(click: Click) -> None:
        await together.deny(click.subject, click.person)

    @on.click(stacks.DENY_WITH_NOTE)
    async def ask_for_note(click: Click) -> None:
        stack, _ = await deciding.open_stack(click.subject, click.person)
        submit = ("Deny", stacks.DENY_WITH_NOTE, stack.notice)
        await send(api, Modal("Deny with note", click.trigger_id, click.view, submit), [note_box()])

    @on.submit(stacks.DENY_WITH_NOTE)
    async def deny_with_note(form: Submission) -> None:
        await together.deny(form.subject, form.person, form.text(NOTE))
