"""Clicks. Whoever may not press a button is told so privately, and it goes on working."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.approvals import cards
from bot.approvals.approvals import NotSeenWhole
from bot.errors import Problem
from bot.runs.details import DETAILS, details_of
from bot.runs.offers import OFFER, Offers
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.sender import Modal, Respond, Whisper, send
from handlers.core import Core
from handlers.slack.background import Background
from handlers.slack.replies import reply_privately
from storage.approvals import CardState
from storage.base import Json

PAGE_CHARACTERS = 40_000
PAGE_BLOCKS = 90
APPROVE_FORM = "Approve"


@dataclass(frozen=True)
class Click:
    person: str
    subject: str
    page: int
    trigger_id: str
    view: str | None
    on_ephemeral: bool
    reply: Respond | Whisper | Modal


def listen(bolt: AsyncApp, core: Core, offers: Offers, background: Background) -> None:
    def on(action: str) -> Callable[[Callable[[Click], Awaitable[None]]], None]:
        def register(handle: Callable[[Click], Awaitable[None]]) -> None:
            @bolt.action(re.compile(rf"^{action}(\.|$)"))
            async def listener(ack: AsyncAck, body: Json) -> None:
                click = _parse(body)
                # Not in the background: a click is acknowledged only once it is stored.
                try:
                    await handle(click)
                except Problem as problem:
                    background.start(tell(click, str(problem)))
                await ack()

        return register

    async def tell(click: Click, text: str) -> None:
        await reply_privately(core, click.reply, click.person, blocks.paragraph(text))

    async def show_page(click: Click, action: str, title: str, content: list[Block], submit: str | None = None) -> bool:
        """True if the page shown is the last, which alone has the submit button."""
        pages = blocks.batches(content, PAGE_CHARACTERS, PAGE_BLOCKS)
        number = min(click.page, len(pages) - 1)
        turns = [("Back", number - 1), ("Next", number + 1)]
        buttons = [blocks.button(label, f"{action}.{to}", click.subject) for label, to in turns if 0 <= to < len(pages)]
        is_last = number == len(pages) - 1
        modal = Modal(title, click.trigger_id, click.view, (submit, click.subject) if submit and is_last else None)
        await send(core.api, modal, pages[number] + blocks.actions(*buttons))
        return is_last

    async def show_input(click: Click) -> None:
        card = await core.approvals.card_of(click.subject, click.person)
        content = [blocks.sentence(card.summary), *cards.input_blocks(card.fields)]
        submit = APPROVE_FORM if card.state is CardState.WAITING else None
        if await show_page(click, cards.READ_INPUT, "The whole input", content, submit):
            await core.approvals.mark_seen(card)

    on(cards.READ_INPUT)(show_input)

    @on(cards.APPROVE)
    async def approve(click: Click) -> None:
        try:
            await core.approvals.decide(click.subject, by=click.person, approve=True)
        except NotSeenWhole:
            await show_input(click)

    @on(cards.DENY)
    async def deny(click: Click) -> None:
        await core.approvals.decide(click.subject, by=click.person, approve=False)

    @on(DETAILS)
    async def details(click: Click) -> None:
        content = await details_of(core.db, core.people, click.subject, person=click.person)
        await show_page(click, DETAILS, "Details", content)

    @on(OFFER)
    async def take_offer(click: Click) -> None:
        note = await offers.take(click.subject, by=click.person)
        if click.on_ephemeral:
            background.start(tell(click, note))

    @bolt.view(APPROVE_FORM)
    async def approve_from_form(ack: AsyncAck, body: Json) -> None:
        person = body["user"]["id"]
        try:
            card = await core.approvals.card_of(body["view"]["private_metadata"], person)
            await core.approvals.mark_seen(card)
            await core.approvals.decide(card.id, by=person, approve=True)
        except Problem as problem:
            await reply_privately(core, None, person, blocks.paragraph(str(problem)))
        await ack()


def _parse(body: Json) -> Click:
    action, person = body["actions"][0], body["user"]["id"]
    container, view = body.get("container") or {}, (body.get("view") or {}).get("id")
    thread = container.get("thread_ts") or (body.get("message") or {}).get("thread_ts")
    page = action["action_id"].partition(".")[2]
    reply: Respond | Whisper | Modal
    if view:
        reply = Modal("Behalf", body["trigger_id"], view)
    elif body.get("response_url"):
        reply = Respond(body["response_url"], thread)
    else:
        reply = Whisper(body["channel"]["id"], thread, person)
    return Click(
        person=person,
        subject=action.get("value") or "",
        page=int(page) if page.isdecimal() else 0,
        trigger_id=body.get("trigger_id") or "",
        view=view,
        on_ephemeral=bool(container.get("is_ephemeral")),
        reply=reply,
    )
