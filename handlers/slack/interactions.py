"""Clicks and submitted forms as typed values. Whoever is refused is told so privately."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.errors import Problem
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.sender import Modal, Respond, Whisper, as_view, send
from bot.wording import clip
from handlers.core import Core
from handlers.slack.background import Background
from handlers.slack.replies import reply_privately
from storage.base import Json

PAGE_CHARACTERS = 40_000
PAGE_BLOCKS = 90


@dataclass(frozen=True)
class Click:
    person: str
    subject: str
    page: int
    trigger_id: str
    view: str | None
    """The open form that holds the button."""
    on_ephemeral: bool
    reply: Respond | Whisper | Modal


@dataclass(frozen=True)
class Submission:
    person: str
    subject: str
    view: str
    fields: Json

    def text(self, name: str) -> str:
        field = self.fields.get(name) or {}
        return str(field.get("value") or (field.get("selected_option") or {}).get("value") or "")


OnClick = TypeVar("OnClick", bound=Callable[[Click], Awaitable[None]])
OnSubmit = Callable[[Submission], Awaitable[list[Block] | None]]
"""Returns what the form shows next, or nothing to close it."""


class Interactions:
    """Nothing here runs in the background: a click is acknowledged only once it is stored."""

    def __init__(self, bolt: AsyncApp, core: Core, background: Background) -> None:
        self._bolt = bolt
        self._core = core
        self._background = background

    def click(self, action: str) -> Callable[[OnClick], OnClick]:
        def register(handle: OnClick) -> OnClick:
            @self._bolt.action(re.compile(rf"^{action}(\.|$)"))
            async def listener(ack: AsyncAck, body: Json) -> None:
                click = _parse_click(body)
                try:
                    await handle(click)
                except Problem as problem:
                    self.tell(click, blocks.paragraph(str(problem)))
                await ack()

            return handle

        return register

    def submit(self, form: str) -> Callable[[OnSubmit], None]:
        def register(handle: OnSubmit) -> None:
            @self._bolt.view(form)
            async def listener(ack: AsyncAck, body: Json) -> None:
                view = body["view"]
                values = (view.get("state") or {}).get("values") or {}
                fields = {name: field for block in values.values() for name, field in block.items()}
                try:
                    content = await handle(Submission(body["user"]["id"], view["private_metadata"], view["id"], fields))
                except Problem as problem:
                    # Beside an input, so that what was entered is not lost.
                    if values:
                        await ack(response_action="errors", errors={next(iter(values)): clip(str(problem), 500)})
                        return
                    content = blocks.paragraph(str(problem))
                if content is None:
                    await ack()
                else:
                    await ack(response_action="update", view=as_view(Modal(view["title"]["text"], ""), content))

        return register

    async def show_page(
        self, click: Click, action: str, title: str, content: list[Block], submit: tuple[str, str] | None = None
    ) -> bool:
        """True if the page shown is the last, which alone has the submit button."""
        pages = blocks.batches(content, PAGE_CHARACTERS, PAGE_BLOCKS)
        number = min(click.page, len(pages) - 1)
        turns = [("Back", number - 1), ("Next", number + 1)]
        buttons = [blocks.button(label, f"{action}.{to}", click.subject) for label, to in turns if 0 <= to < len(pages)]
        is_last = number == len(pages) - 1
        modal = Modal(title, click.trigger_id, click.view, (*submit, click.subject) if submit and is_last else None)
        await send(self._core.api, modal, pages[number] + blocks.actions(*buttons))
        return is_last

    def tell(self, click: Click, content: list[Block]) -> None:
        self._background.start(reply_privately(self._core, click.reply, click.person, content))


def _parse_click(body: Json) -> Click:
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
