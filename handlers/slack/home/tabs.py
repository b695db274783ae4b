"""The Home tabs that people have open, and keeping them up to date."""

import asyncio
import logging
import time
from dataclasses import dataclass, field
from functools import partial

from bot.access.access import People
from bot.admin.actor import Actor
from bot.errors import NoAccess, Problem
from bot.slack import blocks
from bot.slack.api import SlackApi, SlackUnavailable
from bot.slack.blocks import Block
from bot.slack.sender import HomeTab, send
from handlers.registry import Registry
from handlers.slack.home import layout
from handlers.slack.home.visit import Location, Visit
from storage.database import Database, Outage
from storage.home import ADMINS, EVERYBODY, Item, items_shown

log = logging.getLogger(__name__)

# Slack says when a tab is opened, but seldom when it is left.
OPEN_SECONDS = 10 * 60
FOLLOWED_AT_MOST = 50
POLL_SECONDS = 1
REDRAWN_AT_ONCE = 2


@dataclass
class Tab:
    person: str
    location: Location = field(default_factory=Location)
    note: str = ""
    """The outcome of their last action, which is shown until their next."""
    used_at: float = 0
    exists: bool = False
    """Whether a Home view has ever been published to them."""
    shown: list[Block] | None = None
    """What was last published. With `None`, the next drawing is published even if it is the same."""
    publishing: asyncio.Lock = field(default_factory=asyncio.Lock)


class Tabs:
    def __init__(self, registry: Registry, db: Database, api: SlackApi, people: People) -> None:
        self._registry = registry
        self._db = db
        self._api = api
        self._people = people
        self._open: dict[str, Tab] = {}
        self._stale: dict[str, None] = {}
        self._follower: asyncio.Task[None] | None = None

    def use(self, person: str, location: Location | None = None, *, exists: bool = True) -> Tab:
        """Notes that their tab is open. With no location given, it keeps the one that it had."""
        tab = self._open.pop(person, Tab(person))
        self._open[person] = tab
        tab.location, tab.note, tab.shown = location or tab.location, "", None
        tab.used_at, tab.exists = time.monotonic(), tab.exists or exists
        if self._follower is None or self._follower.done():
            self._follower = asyncio.create_task(self._follow())
        return tab

    async def visit(self, person: str, location: Location, trigger_id: str = "", *, on_home: bool = True) -> Visit:
        return Visit(self._registry, Actor.of(await self._people.access(person)), location, trigger_id, on_home)

    def leave(self, person: str) -> None:
        self._open.pop(person, None)

    def close(self) -> None:
        if self._follower:
            self._follower.cancel()

    async def publish_unless_throttled(self, tab: Tab) -> None:
        if self._api.is_throttled:
            self._stale[tab.person] = None
        else:
            await self.publish(tab)

    async def publish(self, tab: Tab) -> None:
        async with tab.publishing:
            try:
                await self._publish(tab)
            except (Problem, SlackUnavailable) as problem:
                if isinstance(problem, SlackUnavailable) and problem.retry_after:
                    self._stale[tab.person] = None
                else:
                    log.warning("A Home tab was not published: %s", problem)

    async def _publish(self, tab: Tab) -> None:
        try:
            visit = await self.visit(tab.person, tab.location)
        except NoAccess as refusal:
            self.leave(tab.person)
            if tab.exists:
                await send(self._api, HomeTab(tab.person), blocks.paragraph(str(refusal)))
            return
        content = await layout.draw(visit, tab.note)
        if content != tab.shown:
            await send(self._api, HomeTab(tab.person, visit.location.packed()), content)
            tab.shown, tab.exists = content, True

    async def _follow(self) -> None:
        """Polls for changes and redraws the tabs that they affect, for as long as any tab is open."""
        seen: set[Item] = set()
        while self._open:
            await asyncio.sleep(POLL_SECONDS)
            latest = list(self._open.values())[-FOLLOWED_AT_MOST:]
            self._open = {tab.person: tab for tab in latest if tab.used_at > time.monotonic() - OPEN_SECONDS}
            try:
                items = await self._db.read(partial(items_shown, people=list(self._open)))
                self._mark_stale({item.shown_to for item in items ^ seen})
                seen = items
                await self._redraw_some()
            except Outage:
                pass
            except Exception:
                log.exception("A Home tab could not be brought up to date")

    def _mark_stale(self, affected: set[str]) -> None:
        """Queues tabs for redrawing. People whose own items have changed go first."""
        others = [
            tab.person
            for tab in reversed(self._open.values())
            if EVERYBODY in affected or (ADMINS in affected and layout.page_at(tab.location).for_admins)
        ]
        self._stale = dict.fromkeys(each for each in (*affected, *self._stale, *others) if each in self._open)

    async def _redraw_some(self) -> None:
        for person in list(self._stale)[:REDRAWN_AT_ONCE]:
            del self._stale[person]
            if tab := self._open.get(person):
                await self.publish_unless_throttled(tab)
