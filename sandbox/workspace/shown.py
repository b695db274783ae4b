"""What messages and views have in common: blocks that a person reads and uses."""

from abc import ABC, abstractmethod

from sandbox.content.elements import Element, elements_in
from sandbox.content.tree import Node
from sandbox.wire import Json
from sandbox.workspace.entries import Entries
from sandbox.workspace.people import Person


class Shown(ABC):
    blocks: list[Json]
    content: Node

    @abstractmethod
    def entries_of(self, person: Person) -> Entries: ...

    @property
    def elements(self) -> list[Element]:
        return elements_in(self.blocks)

    @property
    def plain(self) -> str:
        return self.content.plain

    @property
    def links(self) -> list[tuple[str, str]]:
        return [(link.plain, link.target) for link in self.content.find("link")]

    @property
    def buttons(self) -> list[str]:
        return [element.label for element in self.elements if element.type == "button"]

    @property
    def urls(self) -> dict[str, str]:
        """The address of each link button, by its label."""
        return {each.label: each.definition["url"] for each in self.elements if "url" in each.definition}

    @property
    def confirms(self) -> dict[str, str]:
        """What each element with a `confirm` dialog asks, by its label."""
        asking = [each for each in self.elements if "confirm" in each.definition]
        return {each.label: each.definition["confirm"]["text"]["text"] for each in asking}
