"""The files that code makes. Every error is a `ValueError` or a `TypeError` for the code's author."""

import io
import json
import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal

from ..result import counted
from . import exact_csv
from .values import CODE

NAME_CHARACTERS = 80
SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS, EXCEL_DIGITS = 1_048_576, 16_384, 32_767, 15
DELIMITERS = {"csv": ",", "tsv": "\t"}
DIGITS_AT_RISK = (
    "It holds codes with leading zeros or over 15 digits. They are whole in the file, but Excel changes them as it "
    "opens any CSV. Make an .xlsx, unless the person wants CSV; then tell them so."
)

# Text under these names would be a damaged file, or one that a spreadsheet opens with its formulas.
_NOT_TEXT = re.compile(r"xl[a-z]{1,2}|f?od[stp]|do[ct][xm]?|pp[ts][xm]?|pdf|png|jpe?g|gif|zip|sy?lk|dif|prn|iqy")

Rows = list[Sequence[object]]


@dataclass(frozen=True)
class Made:
    text: str
    shape: str
    data: bytes | None = None
    """Only a table has bytes of its own. They keep the types of its values."""
    advice: str = ""


def extension_of(name: str) -> str:
    return name.rpartition(".")[2].lower() if "." in name else ""


def safe_name(wanted: str, default_extension: str) -> str:
    """A name with no folder, no invisible character, and nothing that Windows or Slack's markup takes for its own."""
    visible = "".join(each for each in wanted[-1000:] if not unicodedata.category(each).startswith("C"))
    name = re.sub(r'[<>:"|?*`]', "_", " ".join(re.split(r"[/\\]", visible)[-1].split())).rstrip(". ")
    stem, extension = name.rsplit(".", 1) if re.search(r"\.[^\W\d]\w{0,9}$", name) else (name, default_extension)
    return f"{stem.lstrip('. ')[: NAME_CHARACTERS - len(extension) - 1] or 'file'}.{extension}"


def text_file(name: str, text: str) -> Made:
    extension = extension_of(name)
    if _NOT_TEXT.fullmatch(extension):
        raise ValueError(f"write_text can't make a .{extension} file. Use .md or .txt, or write_table for .xlsx.")
    return Made(text, f"a text of {counted(len(text.splitlines()), 'line')}")


def table_file(name: str, given: object) -> Made:
    extension = extension_of(name)
    if extension == "xlsx":
        named = given if isinstance(given, dict) else {"Sheet1": given}
        sheets = {str(title): _rows(rows) for title, rows in named.items()}
        text = "\n".join(f"[Sheet: {title}]\n{_csv(rows, ',')}" for title, rows in sheets.items())
        count = sum(len(rows) - 1 for rows in sheets.values())
        return Made(text, f"a workbook of {counted(count, 'row')}", _workbook(sheets))
    if extension not in DELIMITERS:
        raise ValueError("write_table makes .csv, .tsv and .xlsx files. Use write_text for others.")
    rows = _rows(given)
    text = _csv(rows, DELIMITERS[extension])
    has_codes = any(type(cell) in (str, int) and CODE.fullmatch(str(cell)) for row in rows for cell in row)
    shape = f"a table of {counted(len(rows) - 1, 'row')}"
    return Made(text, shape, (exact_csv.BOM + text).encode(), DIGITS_AT_RISK if has_codes else "")


def _csv(rows: Rows, delimiter: str) -> str:
    return "".join(exact_csv.line_of(map(exact_csv.field_of, row), delimiter) for row in rows)


def _rows(given: object) -> Rows:
    """The header, and then the rows."""
    if isinstance(given, list | tuple) and not given:
        raise ValueError("There are no rows to write. For a header alone, give [[name, ...]].")
    if isinstance(given, list | tuple) and all(isinstance(row, dict) for row in given):
        header = list(dict.fromkeys(key for row in given for key in row))
        given = [header, *([row.get(key) for key in header] for row in given)]
    if not isinstance(given, list | tuple) or not all(isinstance(row, list | tuple) for row in given):
        raise TypeError("rows must be a list of dicts, or a list of lists of which the first is the header.")
    if max(map(len, given)) > len(given[0]):
        raise ValueError("A row has more values than the header, which is the first row.")
    return [[cell if type(cell) in (str, int) else _plain(cell) for cell in row] for row in given]


def _plain(cell: object) -> object:
    if isinstance(cell, (float, Decimal)) and not math.isfinite(cell):
        return str(cell)
    if isinstance(cell, (dict, list, tuple)):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return cell


def _workbook(sheets: dict[str, Rows]) -> bytes:
    from xlsxwriter import Workbook  # type: ignore[import-untyped]
    from xlsxwriter.exceptions import XlsxWriterException  # type: ignore[import-untyped]

    book = Workbook(data := io.BytesIO(), {"in_memory": True})
    bold = book.add_format({"bold": True})
    patterns = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss", int: "0"}
    formats = {kind: book.add_format({"num_format": pattern}) for kind, pattern in patterns.items()}
    for title, rows in sheets.items():
        if len(rows) > SHEET_ROWS or len(rows[0]) > SHEET_COLUMNS:
            raise ValueError(f"A sheet holds {SHEET_ROWS:,} rows and {SHEET_COLUMNS:,} columns. Write a .csv.")
        try:
            sheet = book.add_worksheet(title)
        except XlsxWriterException as error:
            raise ValueError(str(error)) from None
        sheet.freeze_panes(1, 0)
        for across in range(len(rows[0])):
            longest = max(len(str(row[across])) for row in rows[:1000] if across < len(row))
            sheet.set_column(across, across, min(max(longest + 2, 8), 60))
        for down, row in enumerate(rows):
            for across, cell in enumerate(row):
                style = formats.get(type(cell)) if down else bold
                if cell is None:
                    continue
                if isinstance(cell, bool):
                    sheet.write_boolean(down, across, cell, style)
                elif isinstance(cell, float | Decimal) or (isinstance(cell, int) and abs(cell) < 10**EXCEL_DIGITS):
                    sheet.write_number(down, across, cell, style)
                elif down and _fits_excels_calendar(cell):
                    sheet.write_datetime(down, across, cell, style)
                elif len(text := str(cell)) > CELL_CHARACTERS:
                    raise ValueError(
                        f"Row {down + 1} has a value of over {CELL_CHARACTERS:,} characters. Write a .csv."
                    )
                elif text.startswith("<r>"):
                    # XlsxWriter would take this for XML of its own making, and leave it unescaped.
                    sheet.write_rich_string(down, across, text[0], text[1], text[2:])
                else:
                    sheet.write_string(down, across, text, None if down else bold)
    book.close()
    return data.getvalue()


def _fits_excels_calendar(cell: object) -> bool:
    return isinstance(cell, date | time) and not getattr(cell, "tzinfo", None) and getattr(cell, "year", 2000) > 1900
