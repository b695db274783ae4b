"""CSV that Excel opens, in which no text is a formula, and from which the same values can be read back.

Text that looks like a number or a date is quoted. Text that looks like a formula gets an apostrophe before it.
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
# Apostrophes that the text has of its own are matched too, so that taking one off always gives the text back.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|[\s\ufeff]*[=+\-@＝＋－＠])")
# Where the list separator is a semicolon, Excel begins a new cell at one, whatever the quotes around it.
_INNER_FORMULA = re.compile(r"(?<=[;\t])(?=['\" ]*[=+\-@])|(?<=[\r\n])(?=['\" ]*=)")
_INNER_GUARD = re.compile(r"(?<=[;\t])'(?=['\" ]*[=+\-@])|(?<=[\r\n])'(?=['\" ]*=)")
_NEEDS_CARE = re.compile(r"""[,;\t"\r\n]|^[\W\d]|^(?:true|false|id|)$""", re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')
# No bare field begins with this, since text that begins with anything but a letter is quoted.
_WAS_QUOTED = "\1"


def guarded(text: str) -> str:
    text = _INNER_FORMULA.sub("'", text)
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    if "'" not in text:
        return text
    return _INNER_GUARD.sub("", text[1:] if text[0] == "'" and _FORMULA.match(text) else text)


def field_of(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    text = str(value)
    if isinstance(value, int | float | Decimal | date | time) and LITERAL.fullmatch(text):
        return text
    return '"' + guarded(text).replace('"', '""') + '"' if _NEEDS_CARE.search(text) else text


def joined(rows: Iterable[Iterable[str]], delimiter: str = ",") -> str:
    """Takes fields as `field_of` gives them."""
    return "".join(delimiter.join(row) + "\r\n" for row in rows)


def parsed(text: str, delimiter: str = ",") -> list[Sequence[object]]:
    # The csv module does not tell which fields were quoted, so each of those gets a mark.
    marked = _QUOTED.sub(lambda field: f'"{_WAS_QUOTED}{field[0][1:]}', text.removeprefix(BOM))
    rows = csv.reader(io.StringIO(marked, newline=""), delimiter=delimiter)
    return [[_value(field) for field in row] or [None] for row in rows]


def _value(field: str) -> object:
    if field.startswith(_WAS_QUOTED):
        return unguarded(field[1:])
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
