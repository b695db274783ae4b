"""Routes each click and submitted form to its control, and answers within Slack's deadline."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any

from bot.errors import NoAccess, Problem
from bot.slack import blocks
from bot.slack.api import SlackApi, SlackUnavailable
from bot.slack.blocks import Block
from bot.slack.directory import Directory
from bot.slack.outbox import FORM_SECONDS
from bot.slack.sender import Modal, send
from handlers.slack.home.entries import Entries
from handlers.slack.home.layout import CONTROLS, for_you
from handlers.slack.home.section import HOME, RESHAPE, Control, Form, read_action_id
from handlers.slack.home.tabs import Tab, Tabs
from handlers.slack.home.visit import Location, Visit
from handlers.slack.interactions import Click, Interactions, Submission
from handlers.slack.replies import ACK_SECONDS, Background, Replies
from storage.database import Database
from storage.records import record_refusal, refusal

WORKING = "Still working on it…"
UNCHANGED = "Nothing was changed."

Work = Coroutine[Any, Any, str]


class Home:
    def __init__(
        self, db: Database, api: SlackApi, directory: Directory, tabs: Tabs, replies: Replies, background: Background
    ) -> None:
        self._db = db
        self._api = api
        self._directory = directory
        self._tabs = tabs
        self._replies = replies
        self._background = background

    def listen(self, on: Interactions) -> None:
        on.click(HOME)(self._clicked)
        on.click(RESHAPE)(self._reshaped)
        on.submit(HOME)(self._submitted)
        on.after_click.append(self._clicked_other)

    def opened(self, person: str, *, has_view: bool) -> None:
        self._background.start(self._tabs.publish_unless_throttled(self._tabs.use(person, exists=has_view)))

    def left(self, person: str) -> None:
        self._tabs.leave(person)

    async def open_form(self, form: Form, person: str, trigger_id: str, *args: str) -> None:
        await self._run_as(person, form, None, lambda visit: form.use(visit, *args), trigger_id)

    async def _clicked(self, click: Click) -> None:
        name, *args = read_action_id(click.action)
        # A view that an earlier version drew may name a control that is gone.
        control, args = (CONTROLS[name], [*args, *filter(None, [click.subject])]) if name in CONTROLS else (for_you, [])
        tab = None if click.home is None else self._tabs.use(click.person, Location.unpacked(click.home))
        work = self._run_as(click.person, control, tab, lambda visit: control.use(visit, *args), click.trigger_id)
        await self._answer_in_time(click.person, work, tab, None)

    async def _clicked_other(self, click: Click) -> None:
        """Details, Stop and Connect are the same buttons as in messages, and have their own listeners."""
        if click.home is not None and not click.action.startswith(f"{HOME}."):
            self._background.start(
                self._tabs.publish_unless_throttled(self._tabs.use(click.person, Location.unpacked(click.home)))
            )

    async def _reshaped(self, click: Click) -> None:
        if (so_far := click.form) is None:
            return
        form, args, _ = _form_of(so_far)

        async def redraw(visit: Visit) -> str:
            modal = Modal(form.title, "", so_far.view, (form.submit, HOME, so_far.subject))
            await send(self._api, modal, await visit.call(form.redraw, Entries(so_far), click.action, *args))
            return ""

        await self._answer_in_time(click.person, self._run_as(click.person, form, None, redraw), None, None)

    async def _submitted(self, submitted: Submission) -> list[Block] | None:
        form, args, location = _form_of(submitted)
        entries = Entries(submitted)

        async def save(visit: Visit) -> str:
            await visit.call(form.save, entries, *args)
            return await visit.commit(*entries.edits) or ("" if entries.shown_once else UNCHANGED)

        tab = self._tabs.use(submitted.person, Location.unpacked(location), exists=location is not None)
        modal = Modal(submitted.title, "", replaces=submitted.view)
        work = self._run_as(submitted.person, form, tab, save)
        told = await self._answer_in_time(submitted.person, work, tab, modal, entries.shown_once)
        if entries.shown_once and told != WORKING:
            return blocks.paragraph(told) + entries.shown_once
        # Whoever came from the Home tab reads the outcome there.
        return None if location and told != WORKING else blocks.paragraph(told)

    async def _run_as(
        self,
        person: str,
        control: Control,
        tab: Tab | None,
        use: Callable[[Visit], Awaitable[str]],
        trigger_id: str = "",
    ) -> str:
        """Checks their rights first. Slack is asked anew for their role, but its rate limit rules out their groups."""
        await self._directory.people.get(person, since=time.monotonic())
        began = tab.location if tab else Location()
        visit = await self._tabs.visit(person, began, trigger_id, on_home=tab is not None)
        try:
            if control.for_admins:
                visit.actor.require_admin()
        except NoAccess as denial:
            refused = refusal(person, control.name, str(denial))
            await self._db.write(lambda tx: record_refusal(tx, refused))
            raise
        told = await use(visit)
        if tab and visit.location != began:
            tab.location = visit.location
        return told

    async def _answer_in_time(
        self, person: str, work: Work, tab: Tab | None, modal: Modal | None, once: Sequence[Block] = ()
    ) -> str:
        """Answers within Slack's deadline, with the outcome or with `WORKING`."""
        deadline, task = time.monotonic() + ACK_SECONDS, asyncio.create_task(work)
        told = ""
        try:
            if await self._replies.done_in_time(task, person, "acting on your click in App Home."):
                told = task.result()
            else:
                told = WORKING
                self._background.start(self._answer_late(person, task, tab, modal, once))
        finally:
            # The tab is redrawn after a refused click too, to put a menu back as it was.
            if tab and (told or not modal):
                await asyncio.wait([self._show(tab, told)], timeout=max(deadline - time.monotonic(), 0))
        return told

    async def _answer_late(
        self, person: str, task: asyncio.Task[str], tab: Tab | None, modal: Modal | None, once: Sequence[Block]
    ) -> None:
        try:
            told = await task
        except (Problem, SlackUnavailable) as problem:
            told = str(problem)
        if tab:
            await self._show(tab, told)
        if (told or once) and (modal or not tab):
            await asyncio.sleep(FORM_SECONDS)
            await self._replies.send(modal, person, [*blocks.paragraph(told), *once])

    def _show(self, tab: Tab, note: str) -> asyncio.Task[None]:
        tab.note, tab.shown = note, None
        return self._background.start(self._tabs.publish(tab))


def _form_of(submitted: Submission) -> tuple[Form, list[str], str | None]:
    """Returns the form, its arguments, and the location in Home from which it was opened."""
    name, args, location = json.loads(submitted.subject)
    form = CONTROLS.get(name)
    if not isinstance(form, Form):
        raise Problem("This form is too old. Open it again.")
    return form, args, location
