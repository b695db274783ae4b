"""A modal on someone's screen."""

import secrets

from sandbox.content.blocks import button_urls, buttons, read_blocks, with_ids
from sandbox.content.tree import Names
from sandbox.content.validation import checked_modal
from sandbox.installation import APP_ID, BOT_ID
from sandbox.wire import Json
from sandbox.workspace.people import TEAM_ID, Person


class View:
    """`errors` maps a `block_id` to what is shown under that input after a refused submission."""

    def __init__(self, person: Person, definition: object, names: Names) -> None:
        self.id = f"V{secrets.token_hex(5).upper()}"
        self.person = person
        self._names = names
        self.redefine(definition)

    def redefine(self, definition: object) -> None:
        self.definition = checked_modal(definition)
        self.blocks = with_ids(self.definition["blocks"])
        self.content = read_blocks(self.blocks, self._names)
        self.hash = secrets.token_hex(8)
        self.errors: dict[str, str] = {}

    @property
    def title(self) -> str:
        return str(self.definition["title"]["text"])

    @property
    def submit_label(self) -> str | None:
        return str(self.definition["submit"]["text"]) if "submit" in self.definition else None

    @property
    def close_label(self) -> str:
        return str(self.definition["close"]["text"]) if "close" in self.definition else "Cancel"

    @property
    def plain(self) -> str:
        return self.content.plain

    @property
    def buttons(self) -> list[str]:
        return [button["text"]["text"] for _, button in buttons(self.blocks)]

    @property
    def urls(self) -> dict[str, str]:
        return button_urls(self.blocks)

    def to_wire(self, values: Json | None = None) -> Json:
        return {
            "callback_id": "",
            "private_metadata": "",
            **self.definition,
            "id": self.id,
            "team_id": TEAM_ID,
            "app_id": APP_ID,
            "bot_id": BOT_ID,
            "hash": self.hash,
            "blocks": self.blocks,
            "state": {"values": values or {}},
        }

    def __repr__(self) -> str:
        return f"<View {self.title!r} {self.plain!r}>"
