"""A table as Slack's own blocks, each of which fits a message in its plain form too."""

import re
from collections.abc import Sequence
from typing import TypeAlias

from bot.slack import blocks, monospace
from bot.slack.blocks import TABLE_CHARACTERS, Block
from storage.base import Json

Cell: TypeAlias = Sequence[Json]
"""The spans of rich text in one cell."""

MOST_COLUMNS = 20
# Both count the header.
TABLE_ROWS = 100
DATA_TABLE_ROWS = 200
PAGE_ROWS = 20

# Digits after a leading zero are a code, and more than fifteen would not survive as a number.
_NUMBER = re.compile(r"([-+−]?)[$€£¥₹]?((?:0|[1-9][0-9]{0,2}(?:,[0-9]{3})+|[1-9][0-9]*)(?:\.[0-9]+)?)\s?[%$€£¥₹]?")
_MOST_DIGITS = 15
_DECIMAL_COMMA = re.compile(r"[0-9],(?:[0-9]{1,2}|[0-9]{4,})(?![0-9,])|\.[0-9]{3}[.,][0-9]|(?<![0-9])0,[0-9]")
_MARKS_SWAPPED = str.maketrans(",.", ".,")


def as_blocks(rows: Sequence[Sequence[Cell]]) -> list[Block]:
    """The first row is the header, which each block repeats. There are none if Slack's blocks cannot hold the table."""
    if len(rows) < 2 or len(rows[0]) > MOST_COLUMNS:
        return []
    header = [_raw_text(_text(cell)) for cell in rows[0]]
    columns = [_column(cells) for cells in zip(*rows[1:], strict=True)]
    body = [list(row) for row in zip(*columns, strict=True)]
    room = TABLE_CHARACTERS - _size(header)
    if max(map(_size, body)) > room:
        return []
    pieces = _pieces(body, room)
    if len(rows) <= TABLE_ROWS:
        settings = [{"align": "right"} if _is_numeric(column) else {"is_wrapped": True} for column in columns]
        return [{"type": "table", "column_settings": settings, "rows": [header, *body[a:b]]} for a, b in pieces]
    return [
        {
            "type": "data_table",
            "caption": f"Rows {start + 1:,} to {end:,} of {len(body):,}",
            "page_size": PAGE_ROWS,
            "rows": [header, *body[start:end]],
        }
        for start, end in pieces
    ]


def as_text(rows: Sequence[Sequence[Cell]]) -> str:
    return monospace.table([[_text(cell) for cell in row] for row in rows])


def _pieces(body: list[list[Json]], room: int) -> list[tuple[int, int]]:
    """Where each block's rows start and end."""
    starts, left = [0], room
    for number, size in enumerate(map(_size, body)):
        if size > left or number - starts[-1] == DATA_TABLE_ROWS - 1:
            starts.append(number)
            left = room
        left -= size
    return list(zip(starts, [*starts[1:], len(body)], strict=True))


def _size(row: list[Json]) -> int:
    return sum(len(blocks.text_of(cell)) + len(monospace.SEPARATOR) for cell in row)


def _column(cells: Sequence[Cell]) -> list[Json]:
    """One cell such as 12,5 shows how the whole column writes its numbers."""
    has_decimal_commas = any(_DECIMAL_COMMA.search(_text(cell)) for cell in cells)
    return [_cell(cell, has_decimal_commas=has_decimal_commas) for cell in cells]


def _cell(spans: Cell, *, has_decimal_commas: bool) -> Json:
    text, styles = _text(spans), {style for span in spans for style in span.get("style", ())}
    number = _NUMBER.fullmatch(text.translate(_MARKS_SWAPPED) if has_decimal_commas else text)
    # A number that is struck out or set as code means something else than the number.
    if number and sum(map(str.isdigit, text)) <= _MOST_DIGITS and not styles & {"strike", "code"}:
        digits = ("-" if number[1] in ("-", "−") else "") + number[2].replace(",", "")
        return {"type": "raw_number", "value": float(digits) if "." in digits else int(digits), "text": text}
    if text and (styles or any(span["type"] == "link" for span in spans)):
        return blocks.rich_text({"type": "rich_text_section", "elements": list(filter(blocks.text_of, spans))})
    return _raw_text(text)


def _raw_text(text: str) -> Json:
    # Slack rejects empty text.
    return {"type": "raw_text", "text": text or " "}


def _is_numeric(column: list[Json]) -> bool:
    return 2 * sum(cell["type"] == "raw_number" for cell in column) > len(column)


def _text(spans: Cell) -> str:
    return "".join(map(blocks.text_of, spans))
