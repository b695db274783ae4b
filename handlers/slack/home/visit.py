"""One person's look at App Home, or one click on it."""

import json
from collections.abc import Callable
from dataclasses import astuple, dataclass
from typing import TypeVar

from bot.access.access import Access
from bot.access.policies import Policy
from bot.admin.actor import Actor, Edit
from bot.connections.toolbox import Toolbox
from bot.slack.api import SlackApi
from bot.slack.blocks import Block
from bot.slack.directory import Directory
from bot.slack.sender import Modal, send
from bot.tools.catalog import Catalog
from handlers.commands.dispatch import Dispatcher
from handlers.parts import Parts
from storage.database import Database

T = TypeVar("T")


@dataclass(frozen=True)
class Place:
    """It travels in the view itself, so an old Home tab still works after a restart."""

    page: str = ""
    """Empty for the first page."""
    args: tuple[str, ...] = ()
    sheet: int = 0
    """Which part of a long list."""
    wanted: str = ""
    """What is typed in the filter."""

    def packed(self) -> str:
        return json.dumps(astuple(self), ensure_ascii=False)

    @classmethod
    def unpacked(cls, packed: str | None) -> "Place":
        if not packed:
            return cls()
        page, args, sheet, wanted = json.loads(packed)
        return cls(page, tuple(args), sheet, wanted)


@dataclass
class Visit:
    _parts: Parts
    access: Access
    place: Place
    """An action sets this to lead somewhere else."""
    trigger_id: str = ""
    on_home: bool = True
    """False for a form that a slash command opened."""
    is_glance: bool = False
    """Only the start of a list is wanted, for the first page."""

    @property
    def actor(self) -> Actor:
        return Actor.of(self.access)

    @property
    def policy(self) -> Policy:
        return self.access.policy

    @property
    def catalog(self) -> Catalog:
        return self._parts[Toolbox].catalog(self.policy)

    @property
    def directory(self) -> Directory:
        return self.access.directory

    def call(self, function: Callable[..., T], *args: object) -> T:
        """Calls it with this visit, these arguments, and the parts that its other parameters name by type."""
        return self._parts.call(function, self, *args)

    async def open_modal(self, title: str, content: list[Block], submit: tuple[str, str, str] | None = None) -> None:
        await send(self._parts[SlackApi], Modal(title, self.trigger_id, submit=submit), content)

    async def command(self, *words: str) -> list[Block]:
        """The same as typing them after `/behalf`."""
        return await self._parts[Dispatcher].run(self.actor, list(words))

    async def commit(self, *edits: Edit) -> str:
        """All of them or none. Returns what to tell the person."""
        return "\n".join(await self._parts[Database].write(lambda tx: [edit(tx) for edit in edits]))
