"""Rows and schemas as text, within the limits. Each function also returns a warning if it left something out."""

from collections.abc import Iterable
from itertools import count

from bot.connections.databases.engine import Described, Limits, Outcome
from bot.reading.converter.computing import exact_csv
from bot.wording import clip, counted

# This many characters are kept free for the sentences around the rows.
MARGIN = 400

_ONE_CELL = str.maketrans({"\n": "\\n", "\r": "\\r", "|": "\\|", "\0": "\\0"})


def rows_text(outcome: Outcome, limits: Limits, *, writes: bool) -> tuple[str, str | None, int]:
    """It also returns how many rows the text shows."""

    def line(cells: Iterable[object]) -> str:
        shown = ("NULL" if cell is None else clip(str(cell), limits.cell).translate(_ONE_CELL) for cell in cells)
        return " | ".join(shown)

    rows = outcome.rows[: limits.rows]
    lines = _fitting([line(outcome.columns), *map(line, rows)], limits) if rows else []
    shown = max(len(lines) - 1, 0)
    cuts = []
    if shown < len(rows):
        cuts.append(f"Only the first {counted(shown, 'row')} fit in the limit of {limits.characters:,} characters.")
    elif shown < len(outcome.rows):
        cuts.append(f"There are more rows than the limit of {limits.rows:,}.")
    if any(len(str(cell)) > limits.cell for row in rows[:shown] for cell in row):
        cuts.append(f"Long values are cut at {limits.cell:,} characters.")
    total = f"Changed {counted(outcome.changed, 'row')}." if writes else f"{counted(shown, 'row')}."
    return "\n".join([*lines, " ".join([total, *cuts])]), " ".join(cuts) or None, shown


def as_csv(outcome: Outcome, limits: Limits) -> list[str] | None:
    """The header and each row as a line from which code reads typed values. `None` unless the result is whole."""
    cells = (cell for row in outcome.rows for cell in row)
    if outcome.is_cut or any(isinstance(cell, str) and len(cell) > limits.kept_cell for cell in cells):
        return None

    def field(at: int, cell: object) -> str:
        is_literal = at in outcome.typed_columns and isinstance(cell, str) and exact_csv.LITERAL.fullmatch(cell)
        return str(cell) if is_literal else exact_csv.field_of(cell)

    header = exact_csv.line_of(map(exact_csv.field_of, outcome.columns))
    return [header, *(exact_csv.line_of(map(field, count(), row)) for row in outcome.rows)]


def schema_text(tables: list[Described], dialect: str, limits: Limits) -> tuple[str, str | None, list[Described]]:
    """It also returns the tables that the text shows."""
    names = [f"{each.spelled}{' (view)' if each.is_view else ''}" for each in tables]
    lines = _fitting((f"{name}: {each.columns}" for name, each in zip(names, tables, strict=True)), limits)
    warning = None
    if len(lines) < len(tables):
        lines = _fitting(names, limits)
        listed = "names" if len(lines) == len(tables) else f"the first {len(lines):,} names of {len(tables):,}"
        warning = f"The schema is too large, so only {listed} are listed. Give `table` to see columns."
    heading = f"{'SQLite' if dialect == 'sqlite' else 'PostgreSQL'}, {counted(len(tables), 'table')}."
    return "\n".join([heading, *lines, *filter(None, [warning])]), warning, tables[: len(lines)]


def _fitting(lines: Iterable[str], limits: Limits) -> list[str]:
    kept, room = [], limits.characters - MARGIN
    for line in lines:
        room -= len(line) + 1
        if room < 0:
            break
        kept.append(line)
    return kept
