"""An interactive element in its block, and how Slack words what a person has entered in it."""

from collections.abc import Iterable
from dataclasses import dataclass

from sandbox.wire import Json

Entry = list[str]
"""What an element holds, whatever its type: a text, options' values, or ids. Empty if it holds nothing."""

# The noun in `initial_…` and `selected_…`.
NOUNS = {
    "overflow": "option",
    "radio_buttons": "option",
    "checkboxes": "options",
    "static_select": "option",
    "multi_static_select": "options",
    "users_select": "user",
    "multi_users_select": "users",
    "channels_select": "channel",
    "multi_channels_select": "channels",
    "conversations_select": "conversation",
    "multi_conversations_select": "conversations",
    "timepicker": "time",
    "plain_text_input": "value",
}


@dataclass(frozen=True)
class Element:
    block: Json
    definition: Json

    @property
    def type(self) -> str:
        return str(self.definition["type"])

    @property
    def key(self) -> tuple[str, str]:
        return self.block["block_id"], self.definition["action_id"]

    @property
    def label(self) -> str:
        """A button's text, an input's label, or else the placeholder."""
        text = self.definition.get("text") or self.block.get("label") or self.definition.get("placeholder", {})
        return str(text.get("text", ""))

    @property
    def is_input(self) -> bool:
        return bool(self.block["type"] == "input")

    @property
    def is_text(self) -> bool:
        return self.type == "plain_text_input"

    @property
    def is_menu(self) -> bool:
        return self.type != "button" and not self.is_text

    @property
    def has_state(self) -> bool:
        return self.type not in ("button", "overflow")

    @property
    def takes_many(self) -> bool:
        return NOUNS[self.type].endswith("s")

    @property
    def offers(self) -> str:
        """`option`, `user`, `channel`, `conversation` or `time`."""
        return NOUNS[self.type].removesuffix("s")

    @property
    def dispatches(self) -> bool:
        """Whether using it sends `block_actions`."""
        return not self.is_input or self.block.get("dispatch_action", False)

    @property
    def options(self) -> dict[str, Json]:
        """By value."""
        groups = self.definition.get("option_groups", [self.definition])
        return {option["value"]: option for group in groups for option in group.get("options", [])}

    @property
    def initial(self) -> Entry:
        given = self.definition.get(f"initial_{NOUNS[self.type]}") or []
        items = given if isinstance(given, list) else [given]
        return [item["value"] if isinstance(item, dict) else item for item in items]

    def to_state(self, entry: Entry) -> Json:
        """Its part of `state.values`."""
        items = [self.options[value] for value in entry] if self.offers == "option" else list(entry)
        name = "value" if self.is_text else f"selected_{NOUNS[self.type]}"
        return {"type": self.type, name: items if self.takes_many else next(iter(items), None)}

    def to_action(self, entry: Entry) -> Json:
        """Its item in a `block_actions` payload."""
        echoed = ("type", "action_id", "text", "value", "style", "url", "placeholder", "confirm")
        action = {name: value for name, value in self.definition.items() if name.startswith(("initial_", *echoed))}
        return action | {"block_id": self.block["block_id"]} | ({} if self.type == "button" else self.to_state(entry))


def elements_in(blocks: Iterable[Json]) -> list[Element]:
    return [Element(block, definition) for block in blocks for definition in _definitions(block)]


def _definitions(block: Json) -> list[Json]:
    if block["type"] == "actions":
        return list(block["elements"])
    return [block[key] for key in ("accessory", "element") if key in block]
