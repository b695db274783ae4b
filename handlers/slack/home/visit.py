"""One person's look at App Home, or one click on it."""

import json
from dataclasses import astuple, dataclass

from bot.access.access import Access
from bot.admin.actor import Edit
from bot.slack.api import SlackApi
from bot.slack.blocks import Block
from bot.slack.sender import Modal, send
from handlers.acting import Acting
from handlers.commands.dispatch import Dispatcher
from storage.database import Database


@dataclass(frozen=True)
class Location:
    """Which page a tab shows. It is stored in the view itself, so an old tab still works after a restart."""

    page: str = ""
    """Empty for the first page."""
    args: tuple[str, ...] = ()
    sheet: int = 0
    """Which part of a long list is shown."""
    filter: str = ""
    """What is typed in the filter."""

    def packed(self) -> str:
        return json.dumps(astuple(self), ensure_ascii=False)

    @classmethod
    def unpacked(cls, packed: str | None) -> "Location":
        if not packed:
            return cls()
        page, args, *rest = json.loads(packed)
        return cls(page, tuple(args), *rest)


@dataclass
class Visit(Acting):
    location: Location
    """An action sets this to lead somewhere else."""
    trigger_id: str = ""
    on_home: bool = True
    """False for a form that a slash command opened."""
    is_summary: bool = False
    """Only the start of a list is wanted, for the first page."""

    @property
    def access(self) -> Access:
        return self.actor.require_person()

    async def open_modal(self, title: str, content: list[Block], submit: tuple[str, str, str] | None = None) -> None:
        await send(self._registry[SlackApi], Modal(title, self.trigger_id, submit=submit), content)

    async def command(self, *words: str) -> list[Block]:
        """Runs these words as if they had been typed after `/behalf`."""
        return await self._registry[Dispatcher].run(self.actor, list(words))

    async def commit(self, *edits: Edit) -> str:
        """Commits all of them or none, and returns what to tell the person."""
        return "\n".join(await self._registry[Database].write(lambda tx: [edit(tx) for edit in edits]))
