"""A modal or a Home tab on someone's screen."""

import secrets
from copy import copy, deepcopy

from sandbox.content.blocks import read_blocks, with_ids
from sandbox.content.tree import Names
from sandbox.content.validation import checked_view
from sandbox.installation import APP_ID, BOT_ID
from sandbox.wire import Json
from sandbox.workspace.entries import Entries
from sandbox.workspace.people import TEAM_ID, Person
from sandbox.workspace.shown import Shown


class View(Shown):
    """Updates change it in place. `errors` maps a `block_id` to what is shown under that input."""

    def __init__(
        self, person: Person, definition: object, names: Names, *, kind: str = "modal", previous: "View | None" = None
    ) -> None:
        self.id = f"V{secrets.token_hex(5).upper()}"
        self.person = person
        self.kind = kind
        self.previous_id: str | None = previous.id if previous else None
        self.root_id: str = previous.root_id if previous else self.id
        self.blocks = []
        self.edits = 0
        self._entries = Entries()
        self._names = names
        self._define(definition)

    def redefine(self, definition: object) -> None:
        self._define(definition)
        self.edits += 1

    def entries_of(self, person: Person) -> Entries:
        return self._entries

    @property
    def title(self) -> str:
        return self._text("title") or "Home"

    @property
    def submit_label(self) -> str | None:
        return self._text("submit")

    @property
    def close_label(self) -> str:
        return self._text("close") or "Cancel"

    @property
    def inputs(self) -> list[str]:
        return [element.label for element in self.elements if element.is_input]

    def snapshot(self) -> "View":
        """The view as a screen that has not been refreshed would still show it."""
        stale = copy(self)
        stale._entries = deepcopy(self._entries)
        return stale

    def to_wire(self) -> Json:
        return {
            "callback_id": "",
            "private_metadata": "",
            "external_id": "",
            "close": None,
            "submit": None,
            "clear_on_close": False,
            "notify_on_close": False,
            **self.definition,
            "id": self.id,
            "team_id": TEAM_ID,
            "app_id": APP_ID,
            "app_installed_team_id": TEAM_ID,
            "bot_id": BOT_ID,
            "hash": self.hash,
            "previous_view_id": self.previous_id,
            "root_view_id": self.root_id,
            "blocks": self.blocks,
            "state": self._entries.to_wire(self.blocks),
        }

    def _define(self, definition: object) -> None:
        self.definition = checked_view(definition, self.kind)
        blocks = with_ids(self.definition["blocks"])
        self._entries = self._entries.carried_over(self.blocks, blocks)
        self.blocks = blocks
        self.content = read_blocks(blocks, self._names)
        self.hash = secrets.token_hex(8)
        self.errors: dict[str, str] = {}

    def _text(self, name: str) -> str | None:
        return str(self.definition[name]["text"]) if name in self.definition else None

    def __repr__(self) -> str:
        return f"<View {self.title!r} {self.plain!r}{''.join(f' [{label}]' for label in self.buttons)}>"
