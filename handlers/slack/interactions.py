"""Clicks and submitted forms as typed values. Whoever is refused is told so privately."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.approvals.deciding import AlreadyEnded
from bot.errors import Problem
from bot.jobs import Job, Jobs
from bot.slack import blocks
from bot.slack.api import SlackApi, SlackUnavailable
from bot.slack.blocks import Block
from bot.slack.sender import Modal, Respond, Whisper, as_view, send
from bot.wording import clip
from handlers.slack.replies import ACK_SECONDS, Background, Replies
from storage.approvals import run_of_card
from storage.base import Json
from storage.database import Database

PAGE_CHARACTERS = 40_000
PAGE_BLOCKS = 90


class WrongField(Problem):
    """Its message is shown beside the named input of the form."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@dataclass(frozen=True)
class Click:
    person: str
    action: str
    subject: str
    """A button's value, or what was chosen or typed."""
    page: int
    trigger_id: str
    view: str | None
    """The open form that holds the button."""
    home: str | None
    """If the button is in the Home tab, that tab's packed location."""
    on_ephemeral: bool
    reply: Respond | Whisper | Modal | None
    """Where to reply. It is `None` for a click that was put off, which is answered by DM."""
    form: "Submission | None"
    """What the open form holds so far, if it can be submitted."""


@dataclass(frozen=True)
class Submission:
    person: str
    subject: str
    view: str
    title: str
    fields: dict[str, list[str]]
    """What each input holds: a text, or its choices."""
    initial: dict[str, list[str]]
    """What each held when the form opened."""

    def text(self, name: str) -> str:
        return "".join(self.fields.get(name, ()))

    def is_changed(self, name: str) -> bool:
        return _comparable(self.fields.get(name, [])) != _comparable(self.initial.get(name, []))


OnClick = TypeVar("OnClick", bound=Callable[[Click], Awaitable[None]])
OnSubmit = Callable[[Submission], Awaitable[list[Block] | None]]
"""Returns what the form shows next, or nothing to close it."""


class Interactions:
    """A click is acknowledged only once its outcome is stored, or a job that will carry it out."""

    def __init__(
        self, bolt: AsyncApp, db: Database, api: SlackApi, jobs: Jobs, replies: Replies, background: Background
    ) -> None:
        self._bolt = bolt
        self._db = db
        self._api = api
        self._jobs = jobs
        self._replies = replies
        self._background = background
        self._decisions: dict[str, Callable[[Click], Awaitable[None]]] = {}
        self.after_click: list[Callable[[Click], Awaitable[None]]] = []
        """These are called after every click that was not refused."""
        self.after_submit: list[OnSubmit] = []
        """These are called when a form is about to close, and may return something for it to show instead."""

    def click(self, action: str, *, is_decision: bool = False) -> Callable[[OnClick], OnClick]:
        """If Slack can't say in time who clicked, a decision is not lost: it is put off as a job."""

        def register(handle: OnClick) -> OnClick:
            if is_decision:
                self._decisions[action] = handle

            @self._bolt.action(re.compile(rf"^{action}(\.|$)"))
            async def listener(ack: AsyncAck, body: Json) -> None:
                click = _parse_click(body)
                try:
                    await (self._do_or_put_off(action, click) if is_decision else handle(click))
                    for hear in self.after_click:
                        await hear(click)
                except (Problem, SlackUnavailable) as problem:
                    self.tell(click, blocks.paragraph(str(problem)))
                await ack()

            return handle

        return register

    async def take_up(self, put_off: str) -> None:
        """Carries out a click that was put off."""
        action, person, subject = json.loads(put_off)
        click = Click(person, action, subject, 0, "", None, None, on_ephemeral=False, reply=None, form=None)
        try:
            # The card shows how it ended, which may have been by this very click.
            with suppress(AlreadyEnded):
                await self._decisions[action](click)
        except Problem as problem:
            await self._replies.send(None, person, blocks.paragraph(f"About the button you pressed: {problem}"))

    async def give_up(self, put_off: str) -> None:
        told = "Slack didn't answer me for an hour after you pressed a button, so it did nothing. Press it again."
        await self._replies.send(None, json.loads(put_off)[1], blocks.paragraph(told))

    async def _do_or_put_off(self, action: str, click: Click) -> None:
        """The first click on a card wins, so none overtakes one that was put off."""
        run = await self._db.read_by_key(lambda tx: run_of_card(tx, click.subject))
        lane = f"clicks:{run or click.person}"
        if run is None or not await self._jobs.has_any(lane):
            with suppress(SlackUnavailable, TimeoutError):
                async with asyncio.timeout(ACK_SECONDS):
                    return await self._decisions[action](click)
        put_off = json.dumps([action, click.person, click.subject])
        return await self._db.write(lambda tx: self._jobs.enqueue(tx, Job.CLICK, put_off, lane=lane), urgent=True)

    def submit(self, form: str) -> Callable[[OnSubmit], None]:
        def register(handle: OnSubmit) -> None:
            @self._bolt.view(form)
            async def listener(ack: AsyncAck, body: Json) -> None:
                submitted = _parse_submission(body)
                try:
                    for each in (handle, *self.after_submit):
                        if (content := await each(submitted)) is not None:
                            break
                except (Problem, SlackUnavailable) as problem:
                    # The error is shown beside an input, so that what was entered is not lost.
                    if submitted.fields:
                        field = problem.field if isinstance(problem, WrongField) else next(iter(submitted.fields))
                        await ack(response_action="errors", errors={field: clip(str(problem), 500)})
                        return
                    content = blocks.paragraph(str(problem))
                if content is None:
                    await ack()
                else:
                    await ack(response_action="update", view=as_view(Modal(submitted.title, ""), content))

        return register

    async def show_page(
        self, click: Click, action: str, title: str, content: list[Block], submit: tuple[str, str] | None = None
    ) -> bool:
        """Shows one page in a modal. Returns whether it is the last, which alone has the submit button."""
        if not click.trigger_id:
            raise Problem("I have to show you something first, which it is now too late for. Press it again.")
        pages = blocks.batches(content, PAGE_CHARACTERS, PAGE_BLOCKS)
        number = min(click.page, len(pages) - 1)
        turns = [("Back", number - 1), ("Next", number + 1)]
        buttons = [blocks.button(label, f"{action}.{to}", click.subject) for label, to in turns if 0 <= to < len(pages)]
        is_last = number == len(pages) - 1
        modal = Modal(title, click.trigger_id, click.view, (*submit, click.subject) if submit and is_last else None)
        await send(self._api, modal, pages[number] + blocks.actions(*buttons))
        return is_last

    def tell(self, click: Click, content: list[Block]) -> None:
        self._background.start(self._replies.send(click.reply, click.person, content))


def _parse_click(body: Json) -> Click:
    action, person = body["actions"][0], body["user"]["id"]
    container, shown = body.get("container") or {}, body.get("view") or {}
    on_home = shown.get("type") == "home"
    view = None if on_home else shown.get("id")
    thread = container.get("thread_ts") or (body.get("message") or {}).get("thread_ts")
    page = action["action_id"].partition(".")[2]
    reply: Respond | Whisper | Modal
    if shown:
        reply = Modal("Behalf", body["trigger_id"], view)
    elif body.get("response_url"):
        reply = Respond(body["response_url"], thread)
    else:
        reply = Whisper(body["channel"]["id"], thread, person)
    return Click(
        person=person,
        action=action["action_id"],
        subject="".join(_entry(action, "selected_")),
        page=int(page) if page.isdecimal() else 0,
        trigger_id=body.get("trigger_id") or "",
        view=view,
        home=(shown.get("private_metadata") or "") if on_home else None,
        on_ephemeral=bool(container.get("is_ephemeral")),
        reply=reply,
        form=_parse_submission(body) if view and shown.get("submit") else None,
    )


def _parse_submission(body: Json) -> Submission:
    view = body["view"]
    values = (view.get("state") or {}).get("values") or {}
    held = {name: field for block in values.values() for name, field in block.items()}
    inputs = {block["block_id"]: block["element"] for block in view["blocks"] if block["type"] == "input"}
    return Submission(
        person=body["user"]["id"],
        subject=view["private_metadata"],
        view=view["id"],
        title=view["title"]["text"],
        fields={name: _entry(held.get(name, {}), "selected_") for name in inputs},
        initial={name: _entry(element, "initial_") for name, element in inputs.items()},
    )


def _entry(element: Json, prefix: str) -> list[str]:
    """Slack has another key for each kind of element: `value`, `selected_option`, `initial_conversations`…"""
    held = next((value for key, value in element.items() if key == "value" or key.startswith(prefix)), None) or []
    return [each["value"] if isinstance(each, dict) else each for each in (held if isinstance(held, list) else [held])]


def _comparable(entry: list[str]) -> set[str]:
    """Slack's clients may trim a text, or change its line endings."""
    return {"\n".join(each.strip().splitlines()) for each in entry} - {""}
