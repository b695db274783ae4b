"""Block Kit's text objects and interactive elements, with Slack's limits and where each may stand."""

import re
from typing import Any

from sandbox.content.shapes import Misshapen, Shape, array, by_type, instance, integer, one_of, record, string

FLAG = instance(bool)
ID = string(255)
LONGEST_ENTRY = 3000
TIME = re.compile(r"([01][0-9]|2[0-3]):[0-5][0-9]")


def plain_text(longest: int) -> Shape:
    return by_type(plain_text=record({"text": string(longest)}, emoji=FLAG))


def any_text(longest: int) -> Shape:
    return by_type(plain_text=plain_text(longest), mrkdwn=record({"text": string(longest)}, verbatim=FLAG))


STYLE = one_of("primary", "danger")
CONFIRM = record(
    {"title": plain_text(100), "text": any_text(300), "confirm": plain_text(30), "deny": plain_text(30)}, style=STYLE
)
BUTTON = record(
    {"text": plain_text(75)},
    action_id=ID,
    value=string(2000),
    url=string(3000),
    style=STYLE,
    accessibility_label=string(75),
    confirm=CONFIRM,
)
TEXT_INPUT = record(
    {},
    action_id=ID,
    placeholder=plain_text(150),
    initial_value=string(LONGEST_ENTRY, shortest=0),
    multiline=FLAG,
    min_length=integer(0, LONGEST_ENTRY),
    max_length=integer(1, LONGEST_ENTRY),
    focus_on_load=FLAG,
)


def _option(text: Shape, **more_fields: Shape) -> Shape:
    return record({"text": text, "value": string(150)}, description=text, **more_fields)


MENU_OPTION = _option(plain_text(75))
LISTED_OPTION = _option(any_text(75))
OVERFLOW = record({"options": array(_option(plain_text(75), url=string(3000)), 5)}, action_id=ID, confirm=CONFIRM)

CHOICE = {"action_id": ID, "confirm": CONFIRM, "focus_on_load": FLAG}
SELECT = CHOICE | {"placeholder": plain_text(150)}
MULTI_SELECT = SELECT | {"max_selected_items": integer(1)}
MENU = {
    "options": array(MENU_OPTION, 100),
    "option_groups": array(record({"label": plain_text(75), "options": array(MENU_OPTION, 100)}), 100),
}
FILTER = record(
    {},
    include=array(one_of("im", "mpim", "private", "public")),
    exclude_external_shared_channels=FLAG,
    exclude_bot_users=FLAG,
)


def _with_options(**fields: Shape) -> Shape:
    def check(value: Any, pointer: str) -> None:
        record({}, **fields)(value, pointer)
        if ("options" in value) == ("option_groups" in value):
            raise Misshapen("must have either options or option_groups", pointer)
        options = [option for group in value.get("option_groups", [value]) for option in group["options"]]
        if "initial_option" in value and value["initial_option"] not in options:
            raise Misshapen("must be one of the options", f"{pointer}/initial_option")
        for index, option in enumerate(value.get("initial_options", [])):
            if option not in options:
                raise Misshapen("must be one of the options", f"{pointer}/initial_options/{index}")

    return check


def _time(value: Any, pointer: str) -> None:
    instance(str)(value, pointer)
    if not TIME.fullmatch(value):
        raise Misshapen("must be a time as HH:mm", pointer)


CHOICES = {
    "timepicker": record({}, **SELECT, initial_time=_time, timezone=ID),
    "static_select": _with_options(**SELECT, **MENU, initial_option=MENU_OPTION),
    "radio_buttons": _with_options(**CHOICE, options=array(LISTED_OPTION, 10), initial_option=LISTED_OPTION),
    "checkboxes": _with_options(**CHOICE, options=array(LISTED_OPTION, 10), initial_options=array(LISTED_OPTION)),
    "users_select": record({}, **SELECT, initial_user=ID),
    "channels_select": record({}, **SELECT, initial_channel=ID),
    "conversations_select": record({}, **SELECT, initial_conversation=ID, filter=FILTER),
}
IDS = array(ID, fewest=0)
MULTI_SELECTS = {
    "multi_static_select": _with_options(**MULTI_SELECT, **MENU, initial_options=array(MENU_OPTION)),
    "multi_users_select": record({}, **MULTI_SELECT, initial_users=IDS),
    "multi_channels_select": record({}, **MULTI_SELECT, initial_channels=IDS),
    "multi_conversations_select": record({}, **MULTI_SELECT, initial_conversations=IDS, filter=FILTER),
}

# Slack's documentation allows a multi-select in an actions block, but Slack answers "unsupported element".
ACTION_ELEMENT = by_type(button=BUTTON, overflow=OVERFLOW, **CHOICES)
ACCESSORY = by_type(button=BUTTON, overflow=OVERFLOW, **CHOICES, **MULTI_SELECTS)
INPUT_ELEMENT = by_type(plain_text_input=TEXT_INPUT, **CHOICES, **MULTI_SELECTS)
