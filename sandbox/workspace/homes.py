"""Each person's Home tab."""

from sandbox.changes import ChangeSignal
from sandbox.content.tree import Names
from sandbox.workspace.people import Person
from sandbox.workspace.view import View


class Homes:
    def __init__(self, names: Names, changes: ChangeSignal) -> None:
        self._names = names
        self._changes = changes
        self._views: dict[Person, View] = {}

    def of(self, person: Person) -> View | None:
        """None until the app has published one."""
        return self._views.get(person)

    def all(self) -> list[View]:
        return list(self._views.values())

    def publish(self, person: Person, definition: object) -> View:
        if view := self.of(person):
            view.redefine(definition)
        else:
            view = self._views[person] = View(person, definition, self._names, kind="home")
        self._changes.announce()
        return view
