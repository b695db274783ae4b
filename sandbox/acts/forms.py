"""Fills in a modal's inputs, and makes the checks that Slack's client makes before it submits."""

from collections.abc import Mapping

from sandbox.content.blocks import initial_value
from sandbox.wire import Json
from sandbox.workspace.view import View


def fill_in(view: View, values: Mapping[str, str]) -> tuple[Json, dict[str, str]]:
    """The view's `state.values`, and what is wrong by `block_id`.

    A key of `values` is an input's label, `block_id` or `action_id`. An option goes by its value or label.
    """
    unused = dict(values)
    state, errors = {}, {}
    for block in view.blocks:
        if block["type"] != "input":
            continue
        element = block["element"]
        names = (block["block_id"], element["action_id"], block["label"]["text"])
        entry = next((unused.pop(name) for name in names if name in unused), initial_value(element))
        state[block["block_id"]] = {element["action_id"]: _state(element, entry)}
        if problem := _problem(block, entry):
            errors[block["block_id"]] = problem
    if unused:
        raise LookupError(f"{view!r} has no input called {min(unused)!r}.")
    return state, errors


def _state(element: Json, entry: str) -> Json:
    if element["type"] == "plain_text_input":
        return {"type": "plain_text_input", "value": entry or None}
    chosen = next((each for each in element["options"] if entry in (each["value"], each["text"]["text"])), None)
    if entry and chosen is None:
        raise LookupError(f"There is no option {entry!r}.")
    return {"type": element["type"], "selected_option": chosen}


def _problem(block: Json, entry: str) -> str | None:
    shortest, longest = block["element"].get("min_length", 0), block["element"].get("max_length", 3000)
    if not entry:
        return None if block.get("optional") else "Please complete this required field."
    if not shortest <= len(entry) <= longest:
        return f"Enter between {shortest} and {longest} characters."
    return None
