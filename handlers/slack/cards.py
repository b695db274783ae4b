"""The controls of a card."""

from functools import partial

from bot.approvals import cards
from bot.approvals.deciding import Deciding, NotSeenWhole
from bot.jobs import Jobs
from bot.runs.buttons.start_fresh import start_fresh
from bot.runs.stop import Stopping
from bot.slack import blocks
from bot.slack.api import SlackApi
from bot.slack.blocks import Block
from bot.slack.outbox import Outbox
from bot.slack.sender import Modal, send
from handlers.slack.interactions import Click, Interactions, Submission
from storage.approvals import CardState, Control
from storage.database import Database

NOTE = "note"
AGREEING = (Control.APPROVE, Control.APPROVE_ALL, Control.ALLOW_FOR_TASK, Control.ALWAYS_ALLOW, Control.SEND)


def note_box() -> Block:
    return blocks.text_box("Note", NOTE, "Why not, or what to do instead")


def listen(
    on: Interactions, db: Database, api: SlackApi, jobs: Jobs, outbox: Outbox, deciding: Deciding, stopping: Stopping
) -> None:
    @on.click(cards.READ_INPUT)
    async def show_input(click: Click) -> None:
        card, _ = await deciding.open(click.subject, click.person)
        may_approve = card.state is CardState.WAITING and not (
            card.needs_second_person and click.person == card.principal
        )
        shown = cards.contents(card, is_copy=click.person != card.principal)
        content = [blocks.sentence(card.summary), *shown, *cards.exact_input(card)]
        submit = ("Approve", Control.APPROVE.value) if may_approve else None
        if await on.show_page(click, cards.READ_INPUT, "The whole input", content, submit):
            await deciding.mark_seen([card], click.person)

    async def agree(control: Control, click: Click) -> None:
        try:
            if control is Control.SEND:
                await deciding.send_to_approvers(click.subject, click.person)
            else:
                await deciding.approve(click.subject, click.person, control)
        except NotSeenWhole:
            await show_input(click)

    for control in AGREEING:
        on.click(control, is_decision=True)(partial(agree, control))

    @on.submit(Control.APPROVE)
    async def approve_from_form(form: Submission) -> None:
        card, _ = await deciding.open(form.subject, form.person)
        await deciding.mark_seen([card], form.person)
        await deciding.approve(card.id, form.person)

    @on.click(Control.DENY, is_decision=True)
    async def deny(click: Click) -> None:
        await deciding.deny(click.subject, click.person)

    @on.click(Control.DENY_WITH_NOTE)
    async def ask_for_note(click: Click) -> None:
        card, _ = await deciding.open(click.subject, click.person)
        content = [blocks.sentence(card.summary), note_box()]
        await send(api, Modal("Deny with note", click.trigger_id, click.view, ("Deny", NOTE, card.id)), content)

    @on.submit(NOTE)
    async def deny_with_note(form: Submission) -> None:
        await deciding.deny(form.subject, form.person, form.text(NOTE))

    @on.click(Control.START_FRESH, is_decision=True)
    async def restart(click: Click) -> None:
        await start_fresh(
            click.subject, click.person, db=db, deciding=deciding, stopping=stopping, outbox=outbox, jobs=jobs
        )
