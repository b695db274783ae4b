"""The cells of a workbook, a delimited text or a Markdown table, and the records of JSON."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from .values import NUMBER

Line = tuple[int, list[Any]]
"""A row's number as its author sees it, and its cells. An empty cell is an empty text."""

_RULE = re.compile(r"(?m)^ *\|?(?: *:?-+:? *\|)+(?: *:?-+:? *)?$")
_SHEET = re.compile(r"(?m)^\[(?:Hidden s|S)heet: (.*?)(?:, from row \d+ and column \d+)?\]\n")
_JSON_BEGINS = re.compile(r'(?m)^[ \t]*(?=\[\s*[{\[\]]|\{\s*")')


@dataclass(frozen=True)
class Grid:
    lines: list[Line]
    delimiter: str = ""
    is_sheet: bool = False


def chosen(names: Sequence[str], wanted: object, kind: str) -> str:
    """The one that was asked for, or the only one."""
    if wanted is None and len(names) == 1:
        return names[0]
    for is_same in (lambda name: name == wanted, lambda name: name.strip().lower() == str(wanted).strip().lower()):
        if name := next(filter(is_same, names), None):
            return name
    if not names:
        raise ValueError("It has no rows.")
    raise ValueError(f"Its {kind} are {list(names[:50])}. Name one with sheet=, and read each one that matters.")


def from_workbook(data: bytes, wanted: object, notes: list[str]) -> Grid:
    from python_calamine import CalamineWorkbook, CellError, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    about = {each.name: each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet}
    visible = [name for name in about if about[name].visible == SheetVisibleEnum.Visible]
    if wanted is None and len(visible) > 1:
        visible = [name for name in visible if book.get_sheet_by_name(name, load_merged_cells=False).height]
    name = chosen(visible if wanted is None and len(visible) == 1 else list(about), wanted, "sheets")
    if others := [each for each in about if each != name]:
        notes.append(f"This is the sheet {name!r}. The others are {others[:50]}.")
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), None
    rows: list[list[Any]] = list(sheet.iter_rows(preserve_errors=True)) if sheet.height else []
    for row in rows:
        if CellError in map(type, row):
            row[:] = [cell.value if type(cell) is CellError else cell for cell in row]
    # Rows are given from the top of the sheet, but columns only from the first that is used.
    left = sheet.start[1] if sheet.start else 0
    for (top, first), (bottom, _) in merged or ():
        if top < len(rows) and 0 <= first - left < len(rows[top]) and bottom > top:
            label = rows[top][first - left]
            # A label that spans rows holds for each of them. An amount must not be counted again.
            for row in rows[top + 1 : bottom + 1] if not isinstance(label, int | float) else ():
                row[first - left] = label
    return Grid(list(enumerate(rows, 1)), is_sheet=True)


def from_sheets_as_text(text: str, wanted: object) -> Grid | None:
    """Of a workbook that came in an email or from an app, Behalf keeps only the text."""
    _, *parts = _SHEET.split(text)
    sheets = {name: cells for name, cells in zip(parts[::2], parts[1::2], strict=True) if cells.strip()}
    return from_delimited(sheets[chosen(list(sheets), wanted, "sheets")], ",") if sheets else None


def from_markdown(text: str, wanted: object) -> Grid | None:
    if not _RULE.search(text):
        return None
    tables: dict[str, list[Line]] = {}
    lines, is_inside = text.split("\n"), False
    for number, line in enumerate(lines, 1):
        if not is_inside and number > 1 and _RULE.fullmatch(line):
            tables[str(len(tables) + 1)], is_inside = [(number - 1, _markdown_cells(lines[number - 2]))], True
        elif is_inside := is_inside and "|" in line:
            tables[str(len(tables))].append((number, _markdown_cells(line)))
    return Grid(tables[chosen(list(tables), wanted, "tables")], "|")


def _markdown_cells(line: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
    return [re.sub(r"\\([^\w\s])", r"\1", re.sub(r"^\*\*(.*)\*\*$", r"\1", cell.strip())) for cell in cells]


def delimiter_of(text: str) -> str:
    """The one that splits most lines alike. It is empty for a single column."""
    sample = text[:100_000]
    first, *others = sample.strip().splitlines()[:200] or [""]
    # A column of amounts with decimal commas would split as evenly as two columns.
    if not re.search("[,;\t|]", first) and all(NUMBER.fullmatch(line.strip()) for line in others if line.strip()):
        return ""

    def lines_alike(delimiter: str) -> int:
        rows = islice(csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True), 200)
        widths = Counter(len(row) for row in rows if row)
        alike = max((count for width, count in widths.items() if width > 1), default=0)
        is_prose = delimiter not in first and not re.search(rf"\{delimiter}\S", sample) and alike <= widths[1]
        return alike if not is_prose and alike * 4 > widths[1] else 0

    best = max("\t;|,", key=lines_alike)
    return best if lines_alike(best) else ""


def from_delimited(text: str, delimiter: str | None) -> Grid:
    if stated := re.match(r'(?i)"?sep=(.)"?[,;\t]*\r?(?=\n)', text):
        text, delimiter = text[stated.end() :], delimiter or stated[1]
    delimiter = delimiter_of(text) if delimiter is None else delimiter
    reader = csv.reader(io.StringIO(f"{text}\n\1", newline=""), delimiter=delimiter or "\2", skipinitialspace=True)
    lines, number = list[Line](), 1
    for row in reader:
        lines.append((number, row))
        number = reader.line_num + 1
    # The mark at the end is a row of its own, unless an open quote has swallowed it along with the rows before.
    number, last = lines.pop()
    if last != ["\1"]:
        raise ValueError(f"Line {number} opens a quote that is never closed. Use read_text and split it yourself.")
    return Grid(lines, delimiter)


def from_json(text: str, wanted: object, notes: list[str]) -> list[dict[str, object]] | None:
    """An app may put sentences around its JSON, or give one object after another."""
    values, end, decoder = list[Any](), 0, json.JSONDecoder()
    covered = failures = 0
    while failures < 20 and (begins := _JSON_BEGINS.search(text, end)):
        try:
            value, end = decoder.raw_decode(text, begins.end())
        except json.JSONDecodeError as error:
            if values or not text[: begins.start()].strip():
                raise ValueError(f"Its JSON is broken or cut off at line {error.lineno}: {error.msg}.") from None
            end, failures = begins.end() + 1, failures + 1
        else:
            values.append(value)
            covered += end - begins.start()
    if covered * 2 <= len(text.strip()):
        return None
    if all(isinstance(each, list) for each in values):
        values = [[item for each in values for item in each]]
    top: Any = values[0] if len(values) == 1 else values
    lists = dict(_lists_in(top, ""))
    if not lists:
        if isinstance(top, dict):
            return [top]
        raise ValueError("Its JSON has no list of objects. Use json.loads(read_text(name)).")
    filled = [path for path in lists if lists[path]] or list(lists)[:1]
    path = chosen(filled if wanted is None else list(lists), wanted, "lists")
    if path:
        beside = {key: value for key, value in top.items() if not isinstance(value, list) and key != path.split(".")[0]}
        notes.append(
            f"These are the objects under {path!r}." + (f" Beside them: {str(beside)[:300]}" if beside else "")
        )
    keys = dict.fromkeys(key for record in lists[path] for key in record)
    return [keys | record for record in lists[path]]


def _lists_in(value: object, path: str) -> Iterator[tuple[str, list[dict[str, object]]]]:
    if isinstance(value, list) and all(isinstance(each, dict) for each in value):
        yield path, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            with suppress(RecursionError):
                yield from _lists_in(inner, f"{path}.{key}" if path else key)
