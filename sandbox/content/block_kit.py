"""The part of Block Kit that the sandbox knows, with Slack's limits."""

from typing import Any

from sandbox.content.references import BROADCASTS
from sandbox.content.shapes import Misshapen, Shape, array, by_type, instance, one_of, record, string

FLAG = instance(bool)
NUMBER = instance(int)
ID = string(255)


def _plain(longest: int) -> Shape:
    return by_type(plain_text=record({"text": string(longest)}, emoji=FLAG))


def _text(longest: int) -> Shape:
    return by_type(plain_text=_plain(longest), mrkdwn=record({"text": string(longest)}, verbatim=FLAG))


BUTTON_STYLE = one_of("primary", "danger")
BUTTON = by_type(
    button=record(
        {"text": _plain(75)},
        action_id=ID,
        value=string(2000),
        url=string(3000),
        style=BUTTON_STYLE,
        accessibility_label=string(75),
        confirm=record(
            {"title": _plain(100), "text": _text(300), "confirm": _plain(30), "deny": _plain(30)},
            style=BUTTON_STYLE,
        ),
    )
)

OPTION = record({"text": _plain(75), "value": string(150)}, description=_plain(75))


def _choice(most: int, **more_fields: Shape) -> Shape:
    fields = record(
        {"options": array(OPTION, most)}, action_id=ID, initial_option=OPTION, focus_on_load=FLAG, **more_fields
    )

    def check(value: Any, pointer: str) -> None:
        fields(value, pointer)
        if "initial_option" in value and value["initial_option"] not in value["options"]:
            raise Misshapen("must be one of the options", f"{pointer}/initial_option")

    return check


INPUT_ELEMENT = by_type(
    plain_text_input=record(
        {},
        action_id=ID,
        placeholder=_plain(150),
        initial_value=string(3000, shortest=0),
        multiline=FLAG,
        min_length=NUMBER,
        max_length=NUMBER,
        focus_on_load=FLAG,
    ),
    static_select=_choice(100, placeholder=_plain(150)),
    radio_buttons=_choice(10),
)

SPAN_STYLE = record({}, bold=FLAG, italic=FLAG, strike=FLAG, code=FLAG)
SPANS = array(
    by_type(
        text=record({"text": string()}, style=SPAN_STYLE),
        link=record({"url": string()}, text=string(), unsafe=FLAG, style=SPAN_STYLE),
        user=record({"user_id": ID}, style=SPAN_STYLE),
        channel=record({"channel_id": ID}, style=SPAN_STYLE),
        usergroup=record({"usergroup_id": ID}, style=SPAN_STYLE),
        broadcast=record({"range": one_of(*BROADCASTS)}, style=SPAN_STYLE),
        emoji=record({"name": string()}, unicode=string()),
    )
)
RICH_SECTION = record({"elements": SPANS})
RICH_PART = by_type(
    rich_text_section=RICH_SECTION,
    rich_text_quote=record({"elements": SPANS}, border=NUMBER),
    rich_text_preformatted=record({"elements": SPANS}, border=NUMBER, language=string()),
    rich_text_list=record(
        {"style": one_of("bullet", "ordered"), "elements": array(by_type(rich_text_section=RICH_SECTION))},
        indent=NUMBER,
        offset=NUMBER,
        border=NUMBER,
    ),
)

SECTION = record({}, block_id=ID, text=_text(3000), fields=array(_text(2000), 10), accessory=BUTTON, expand=FLAG)


def _section(value: Any, pointer: str) -> None:
    SECTION(value, pointer)
    if "text" not in value and "fields" not in value:
        raise Misshapen("must have text or fields", pointer)


SHARED_BLOCKS = {
    "header": record({"text": _plain(150)}, block_id=ID),
    "section": _section,
    "context": record({"elements": array(_text(3000), 10)}, block_id=ID),
    "divider": record({}, block_id=ID),
    "actions": record({"elements": array(BUTTON, 25, unique="action_id")}, block_id=ID),
    "rich_text": record({"elements": array(RICH_PART)}, block_id=ID),
}
MARKDOWN_BLOCK = record({"text": string()}, block_id=ID)
INPUT_BLOCK = record({"label": _plain(2000), "element": INPUT_ELEMENT}, block_id=ID, hint=_plain(2000), optional=FLAG)

MESSAGE_BLOCKS = array(by_type(**SHARED_BLOCKS, markdown=MARKDOWN_BLOCK), 50, fewest=0, unique="block_id")
MODAL = by_type(
    modal=record(
        {
            "title": _plain(24),
            "blocks": array(by_type(**SHARED_BLOCKS, input=INPUT_BLOCK), 100, fewest=0, unique="block_id"),
        },
        submit=_plain(24),
        close=_plain(24),
        callback_id=ID,
        external_id=ID,
        private_metadata=string(3000, shortest=0),
        clear_on_close=FLAG,
        notify_on_close=FLAG,
    )
)
