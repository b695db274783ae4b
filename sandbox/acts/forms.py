"""Filling in, submitting and closing modals, with the checks that Slack's client makes first."""

from collections.abc import Mapping

from sandbox.acts.finding import pick
from sandbox.acts.interactions import Interactions
from sandbox.content.element_kit import LONGEST_ENTRY
from sandbox.content.elements import Element, Entry
from sandbox.wire import Json, Refusal, Violation
from sandbox.workspace.choices import Answer
from sandbox.workspace.people import Person
from sandbox.workspace.state import Workspace
from sandbox.workspace.view import View


class Forms:
    def __init__(self, workspace: Workspace, interactions: Interactions) -> None:
        self._workspace = workspace
        self._interactions = interactions

    async def fill(self, person: Person, view: View, values: Mapping[str, Answer]) -> None:
        """A key is an input's label, `block_id` or `action_id`."""
        for name, answer in values.items():
            named = [each for each in _inputs(view) if name in (each.label, *each.key)]
            element = pick(view, named, None, f"input called {name!r}")
            entry = self._workspace.choices.entry_for(person, element, answer)
            await self._interactions.use(person, view, element, entry)

    def values(self, view: View) -> dict[str, str | list[str]]:
        """What each input shows, by its label: a text, a choice's label, or a list of labels."""
        shown: dict[str, str | list[str]] = {}
        for element in _inputs(view):
            labels = self._workspace.choices.labels(view.person, element, view.entries_of(view.person).of(element))
            shown[element.label] = labels if element.takes_many else "".join(labels)
        return shown

    async def submit(self, person: Person, view: View, values: Mapping[str, Answer] | None = None) -> dict[str, str]:
        """If Slack's client or the app objects, the modal stays open, and the result has each error by label."""
        if view.submit_label is None:
            raise LookupError(f"{view!r} has no submit button.")
        await self.fill(person, view, values or {})
        entries = view.entries_of(person)
        problems = {each.key[0]: problem for each in _inputs(view) if (problem := _problem(each, entries.of(each)))}
        self._workspace.modals.show_errors(view, problems)
        if not problems:
            submission = {"type": "view_submission", "view": view.to_wire(), "response_urls": []}
            ack = await self._interactions.send(person, submission)
            try:
                self._obey(view, ack)
            except Refusal as refusal:
                self._workspace.record_violation("view_submission", refusal)
        return {each.label: view.errors[each.key[0]] for each in _inputs(view) if each.key[0] in view.errors}

    async def dismiss(self, person: Person, view: View, *, whole_stack: bool = False) -> None:
        """Press the close button or, with `whole_stack`, the cross, for which Slack names the first modal."""
        closed = next(iter(self._workspace.modals.views(person)), view) if whole_stack else view
        cleared = whole_stack or view.definition.get("clear_on_close", False)
        self._workspace.modals.close(view, whole_stack=cleared)
        if closed.definition.get("notify_on_close"):
            payload = {"type": "view_closed", "view": closed.to_wire(), "is_cleared": cleared}
            await self._interactions.send(person, payload, with_trigger=False)

    def _obey(self, view: View, ack: Json) -> None:
        modals = self._workspace.modals
        match ack.get("response_action"):
            case "errors":
                modals.show_errors(view, _checked_errors(view, ack.get("errors")))
            case "update":
                modals.update(view, ack.get("view"))
            case "push":
                modals.push(view.person, ack.get("view"))
            case "clear" | None as action:
                modals.close(view, whole_stack=action == "clear")
            case action:
                raise Violation("invalid_response_action", repr(action))


def _inputs(view: View) -> list[Element]:
    return [element for element in view.elements if element.is_input]


def _problem(element: Element, entry: Entry) -> str | None:
    limits = element.definition
    if not entry:
        return None if element.block.get("optional") else "Please complete this required field."
    if len(entry) > (most := limits.get("max_selected_items", len(entry))):
        return f"Select no more than {most}."
    shortest, longest = limits.get("min_length", 0), limits.get("max_length", LONGEST_ENTRY)
    if element.is_text and not shortest <= len(entry[0]) <= longest:
        return f"Enter between {shortest} and {longest} characters."
    return None


def _checked_errors(view: View, errors: object) -> dict[str, str]:
    """An error for anything but an input would be shown to nobody."""
    block_ids = {element.key[0] for element in _inputs(view)}
    if not isinstance(errors, dict) or not errors or not all(isinstance(text, str) for text in errors.values()):
        raise Violation("invalid_errors", "errors must map block ids to text")
    if strays := errors.keys() - block_ids:
        raise Violation("invalid_errors", f"no input has the block_id {min(strays)!r}")
    return errors
