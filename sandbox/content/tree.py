"""The tree that every format is read into. Tests query it and the page draws it, so the two agree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from sandbox.wire import Json

STACKED = {"blocks", "quote", "item", "fields", "table"}
SEPARATORS = {"context": " ", "row": " | "} | dict.fromkeys(STACKED, "\n")


class Names(Protocol):
    def name_of(self, slack_id: str) -> str | None:
        """The name of the person, channel or group with this id."""

    def id_of(self, sigil: str, name: str) -> str | None:
        """The id of the person or group (sigil `@`) or channel (sigil `#`) with this name."""


@dataclass(frozen=True)
class Node:
    """`target` is a link's address or the id of whoever is mentioned; `details` is for drawing only."""

    kind: str
    children: Sequence["Node"] = ()
    text: str = ""
    target: str = ""
    details: Json = field(default_factory=dict)

    def find(self, kind: str) -> Iterator["Node"]:
        if self.kind == kind:
            yield self
        for child in self.children:
            yield from child.find(kind)

    @property
    def plain(self) -> str:
        """What a person reads, leaving out the labels of buttons and menus."""
        parts = [plain for child in self.children if (plain := child.plain)]
        if self.kind == "bullets":
            return "\n".join(f"• {part}" for part in parts)
        if self.kind == "numbers":
            return "\n".join(f"{number}. {part}" for number, part in enumerate(parts, self.details["start"]))
        return self.text + SEPARATORS.get(self.kind, "").join(parts)


def words(text: str) -> Node:
    return Node("text", text=text)


def link(label: str, address: str) -> Node:
    return Node("link", [words(label)], target=address)


def mention(target: str, names: Names) -> Node:
    """A person, a group, or one of `here`, `channel` and `everyone`."""
    return Node("mention", text=f"@{names.name_of(target) or target}", target=target)


def channel_link(channel_id: str, names: Names) -> Node:
    return Node("channel", text=f"#{names.name_of(channel_id) or channel_id}", target=channel_id)
