"""The blocks and views that the sandbox knows, with Slack's limits."""

from typing import Any

from sandbox.content import data_blocks
from sandbox.content.element_kit import ACCESSORY, ACTION_ELEMENT, FLAG, ID, INPUT_ELEMENT, any_text, plain_text
from sandbox.content.references import BROADCASTS
from sandbox.content.shapes import Misshapen, array, by_type, instance, one_of, record, string

NUMBER = instance(int)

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

SECTION = record(
    {}, block_id=ID, text=any_text(3000), fields=array(any_text(2000), 10), accessory=ACCESSORY, expand=FLAG
)


def _section(value: Any, pointer: str) -> None:
    SECTION(value, pointer)
    if "text" not in value and "fields" not in value:
        raise Misshapen("must have text or fields", pointer)


SHARED_BLOCKS = {
    "header": record({"text": plain_text(150)}, block_id=ID),
    "section": _section,
    "context": record({"elements": array(any_text(3000), 10)}, block_id=ID),
    "divider": record({}, block_id=ID),
    "actions": record({"elements": array(ACTION_ELEMENT, 25, unique="action_id")}, block_id=ID),
    "rich_text": record({"elements": array(RICH_PART)}, block_id=ID),
    "input": record(
        {"label": plain_text(2000), "element": INPUT_ELEMENT},
        block_id=ID,
        hint=plain_text(2000),
        optional=FLAG,
        dispatch_action=FLAG,
    ),
}
MARKDOWN_BLOCK = record({"text": string()}, block_id=ID)
DATA_BLOCKS = data_blocks.shapes(SHARED_BLOCKS["rich_text"])

MESSAGE_BLOCKS = array(
    by_type(**SHARED_BLOCKS, **DATA_BLOCKS, markdown=MARKDOWN_BLOCK), 50, fewest=0, unique="block_id"
)
VIEW_BLOCKS = array(by_type(**SHARED_BLOCKS), 100, fewest=0, unique="block_id")
VIEW_FIELDS = {"callback_id": ID, "external_id": ID, "private_metadata": string(3000, shortest=0)}
VIEWS = {
    "home": by_type(home=record({"blocks": VIEW_BLOCKS}, **VIEW_FIELDS)),
    "modal": by_type(
        modal=record(
            {"title": plain_text(24), "blocks": VIEW_BLOCKS},
            submit=plain_text(24),
            close=plain_text(24),
            clear_on_close=FLAG,
            notify_on_close=FLAG,
            **VIEW_FIELDS,
        )
    ),
}
