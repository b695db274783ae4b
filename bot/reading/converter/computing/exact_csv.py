"""CSV from which the same values can be read back: text that looks like a number or a date is quoted.

Text that looks like a formula is kept as it is. `bot.slack.formulas` guards it whenever a file leaves Behalf.
"""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal

BOM = "\ufeff"
LITERAL = re.compile(
    r"(?P<whole>-?\d{1,300})|(?P<fraction>-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)|(?P<truth>TRUE|FALSE|true|false)"
    r"|(?P<day>\d{4}-\d\d-\d\d)|(?P<moment>\d{4}-\d\d-\d\d [\d:.+-]+)|(?P<clock>\d\d:\d\d:\d\d[\d.]*)",
    re.ASCII,
)
# Excel takes a file that begins with a bare ID for another format.
_NEEDS_CARE = re.compile(r"""[,;\t"\r\n]|^[\W\d]|^(?:true|false|id|)$""", re.IGNORECASE)
_TYPED = (int, float, Decimal, date, time)
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')
# No bare field begins with this, since text that begins with anything but a letter is quoted.
_WAS_QUOTED = "\1"


def field_of(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    text = str(value)
    if isinstance(value, _TYPED) and LITERAL.fullmatch(text):
        return text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_CARE.search(text) else text


def line_of(fields: Iterable[str], delimiter: str = ",") -> str:
    """Takes fields as `field_of` gives them."""
    return delimiter.join(fields) + "\r\n"


def parsed(text: str, delimiter: str = ",") -> list[Sequence[object]]:
    # The csv module does not tell which fields were quoted, so each of those gets a mark.
    marked = _QUOTED.sub(lambda field: f'"{_WAS_QUOTED}{field[0][1:]}', text.removeprefix(BOM))
    rows = csv.reader(io.StringIO(marked, newline=""), delimiter=delimiter)
    return [[_value(field) for field in row] or [None] for row in rows]


def _value(field: str) -> object:
    if field.startswith(_WAS_QUOTED):
        return field[1:]
    if literal := LITERAL.fullmatch(field):
        with suppress(ValueError):
            match literal.lastgroup:
                case "whole":
                    return int(field)
                case "fraction":
                    return float(field)
                case "truth":
                    return field.lower() == "true"
                case "day":
                    return date.fromisoformat(field)
                case "moment":
                    return datetime.fromisoformat(field)
                case "clock":
                    return time.fromisoformat(field)
    return field or None
