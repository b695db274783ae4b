"""Each person's stack of modals, and the triggers that let an app add to it."""

import secrets
import time
from collections import defaultdict
from dataclasses import dataclass, field

from sandbox.changes import ChangeSignal
from sandbox.content.tree import Names
from sandbox.settings import Settings
from sandbox.wire import Refusal, Violation
from sandbox.workspace.people import Person
from sandbox.workspace.view import View

TALLEST_STACK = 3


@dataclass
class Trigger:
    person: Person
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    issued_at: float = field(default_factory=time.monotonic)
    used: bool = False


class Modals:
    def __init__(self, names: Names, settings: Settings, changes: ChangeSignal) -> None:
        self._names = names
        self._settings = settings
        self._changes = changes
        self._stacks: defaultdict[Person, list[View]] = defaultdict(list)
        self._triggers: dict[str, Trigger] = {}

    def issue_trigger(self, person: Person) -> Trigger:
        trigger = Trigger(person)
        self._triggers[trigger.id] = trigger
        return trigger

    def redeem_trigger(self, trigger_id: str) -> Person:
        trigger = self._triggers.get(trigger_id)
        if trigger is None:
            raise Violation("invalid_trigger_id")
        if trigger.used:
            raise Violation("exchanged_trigger_id")
        if time.monotonic() - trigger.issued_at >= self._settings.trigger_lifetime:
            raise Violation("expired_trigger_id")
        trigger.used = True
        return trigger.person

    def views(self, person: Person) -> list[View]:
        """The person's open modals, the top one last."""
        return list(self._stacks[person])

    def all_open(self) -> list[View]:
        return [view for stack in self._stacks.values() for view in stack]

    def open(self, person: Person, definition: object) -> View:
        view = View(person, definition, self._names)
        self._stacks[person] = [view]
        self._changes.announce()
        return view

    def push(self, person: Person, definition: object) -> View:
        stack = self._stacks[person]
        if not stack:
            raise Refusal("not_found")
        if len(stack) == TALLEST_STACK:
            raise Violation("push_limit_reached")
        stack.append(View(person, definition, self._names, previous=stack[-1]))
        self._changes.announce()
        return stack[-1]

    def update(self, view: View, definition: object) -> None:
        view.redefine(definition)
        self._changes.announce()

    def show_errors(self, view: View, errors: dict[str, str]) -> None:
        view.errors = errors
        self._changes.announce()

    def close(self, view: View, *, whole_stack: bool = False) -> None:
        stack = self._stacks[view.person]
        stack[:] = [] if whole_stack else [each for each in stack if each is not view]
        self._changes.announce()
