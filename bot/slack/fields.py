"""The inputs of a form, and menus. An input's name is both its `block_id` and its `action_id`."""

from collections.abc import Mapping, Sequence

from bot.slack.blocks import Block, plain_text
from storage.base import Json

TEXT_CHARACTERS = 3000
OPTIONS_IN_GROUP = 100
CHECKBOXES = 10
# With more options than this, a form with several menus could outgrow a view.
OPTIONS_AT_MOST = 500
CHANNELS = ["public", "private"]

Options = Mapping[str, str]
"""Labels, by value."""


def labelled(label: str, element: Json, *, hint: str = "", optional: bool = False) -> Block:
    block = {"type": "input", "block_id": element["action_id"], "label": plain_text(label, 2000), "element": element}
    return block | {"optional": optional} | ({"hint": plain_text(hint, 2000)} if hint else {})


def text(
    name: str, initial: str = "", *, example: str = "", multiline: bool = False, limit: int = TEXT_CHARACTERS
) -> Json:
    element = {"type": "plain_text_input", "action_id": name, "multiline": multiline, "max_length": limit}
    return element | _present(initial_value=initial[:limit], placeholder=example and plain_text(example, 150))


def select(name: str, options: Options, chosen: str = "", *, placeholder: str = "Choose") -> Json:
    element = {"type": "static_select", "action_id": name, "placeholder": plain_text(placeholder, 150)}
    initial = _option(chosen, options[chosen]) if chosen in options else None
    return element | _menu(options, [chosen]) | _present(initial_option=initial)


def multi_select(name: str, options: Options, chosen: Sequence[str]) -> Json:
    element = {"type": "multi_static_select", "action_id": name, "placeholder": plain_text("Choose", 150)}
    initial = [_option(value, options[value]) for value in chosen]
    return element | _menu(options, chosen) | _present(initial_options=initial)


def radio_buttons(name: str, options: Mapping[str, tuple[str, str]], chosen: str) -> Json:
    """Each option has a label and a line that explains it."""
    listed = {value: _option(value, *words) for value, words in options.items()}
    return {"type": "radio_buttons", "action_id": name, "options": [*listed.values()], "initial_option": listed[chosen]}


def checkbox(name: str, label: str, explained: str, *, checked: bool) -> Json:
    option = _option(name, label, explained)
    return {"type": "checkboxes", "action_id": name, "options": [option]} | _present(initial_options=[option] * checked)


def checkboxes(name: str, options: Options, ticked: Sequence[str] | None = None) -> Json:
    """By default all are ticked to begin with. Slack takes at most `CHECKBOXES` in one element."""
    listed = [_option(value, label) for value, label in options.items()]
    initial = [each for each in listed if ticked is None or each["value"] in ticked]
    return {"type": "checkboxes", "action_id": name, "options": listed} | _present(initial_options=initial)


def time(name: str, chosen: str) -> Json:
    """The time is written as 09:30."""
    return {"type": "timepicker", "action_id": name} | _present(initial_time=chosen)


def conversation(name: str, chosen: str | None = None, *, people: bool = False) -> Json:
    """Slack gives a person as their user id."""
    return _picker("conversations_select", name, people) | _present(initial_conversation=chosen)


def conversations(name: str, chosen: Sequence[str], *, people: bool = False) -> Json:
    return _picker("multi_conversations_select", name, people) | _present(initial_conversations=list(chosen))


def _picker(kind: str, name: str, people: bool) -> Json:
    offered = {"include": [*CHANNELS, "im"] if people else CHANNELS, "exclude_bot_users": True}
    return {"type": kind, "action_id": name, "placeholder": plain_text("Choose", 150), "filter": offered}


def _menu(options: Options, chosen: Sequence[str]) -> Json:
    values = [value for at, value in enumerate(options) if at < OPTIONS_AT_MOST or value in chosen]
    listed = [_option(value, options[value]) for value in values]
    if len(listed) <= OPTIONS_IN_GROUP:
        return {"options": listed}
    groups = [listed[start : start + OPTIONS_IN_GROUP] for start in range(0, len(listed), OPTIONS_IN_GROUP)]
    return {
        "option_groups": [
            {"label": plain_text(f"From {group[0]['text']['text']}", 75), "options": group} for group in groups
        ]
    }


def _option(value: str, label: str, explained: str = "") -> Json:
    option = {"text": plain_text(label, 75), "value": value}
    return option | _present(description=explained and plain_text(explained, 75))


def _present(**optional: object) -> Json:
    """Slack rejects a key whose value is empty."""
    return {key: value for key, value in optional.items() if value}
