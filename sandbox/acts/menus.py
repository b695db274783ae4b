"""Choosing from selects, overflow menus, radio buttons and checkboxes."""

from dataclasses import dataclass

from sandbox.acts.finding import pick
from sandbox.acts.interactions import Interactions
from sandbox.content.elements import Element
from sandbox.workspace.choices import Answer, Choices
from sandbox.workspace.message import Message
from sandbox.workspace.people import Person
from sandbox.workspace.view import View


@dataclass(frozen=True)
class Menu:
    """Both are labels."""

    options: list[str]
    chosen: list[str]


class Menus:
    def __init__(self, choices: Choices, interactions: Interactions) -> None:
        self._choices = choices
        self._interactions = interactions

    async def choose(self, person: Person, target: Message | View, answer: Answer, *, near: str | None = None) -> None:
        """For checkboxes and multi-selects, `answer` is the whole selection."""
        menus = [each for each in target.elements if each.is_menu and self._offers(person, each, answer)]
        element = pick(target, menus, near, f"menu that offers {answer!r}")
        await self._interactions.use(person, target, element, self._choices.entry_for(person, element, answer))

    def menu(self, person: Person, target: Message | View, *, near: str | None = None) -> Menu:
        element = pick(target, [each for each in target.elements if each.is_menu], near, "menu")
        return Menu(
            [choice.label for choice in self._choices.offered(person, element)],
            self._choices.labels(person, element, target.entries_of(person).of(element)),
        )

    def _offers(self, person: Person, element: Element, answer: Answer) -> bool:
        try:
            return bool(self._choices.entry_for(person, element, answer)) or element.takes_many or element.is_input
        except LookupError:
            return False
