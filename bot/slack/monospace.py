"""Tables and charts as lines of text, for a font whose letters are equally wide."""

import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal

WIDEST_COLUMN = 60
LONGEST_BAR = 12
MOST_BARS = 60
SEPARATOR = " | "


def table(rows: Sequence[Sequence[str]], room: int | None = None) -> str:
    """The first row is the header. If padding would take more than `room` characters, bars part the cells."""
    rows = [[cell.replace("\n", " ") for cell in row] for row in rows]
    widths = [min(max(map(_width, column)), WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    ruled = [rows[0], ["─" * width for width in widths], *rows[1:]]
    aligned = "\n".join("  ".join(map(_padded, row, widths)).rstrip() for row in ruled)
    return aligned if room is None or len(aligned) <= room else "\n".join(map(SEPARATOR.join, rows))


def values(labels: Sequence[str], series: Mapping[str, Sequence[float]]) -> str:
    points = zip(labels, *series.values(), strict=True)
    return table([["", *series], *([label, *map(_figure, row)] for label, *row in points)])


def bars(labels: Sequence[str], series: Mapping[str, Sequence[float]]) -> str:
    """Every series has the same scale, and a value below zero has a hollow bar."""
    numbers = [value for each in series.values() for value in each]
    if len(numbers) > MOST_BARS:
        return values(labels, series)
    largest = max(map(abs, numbers)) or 1
    label_width, figure_width = max(map(_width, labels)), max(len(_figure(value)) for value in numbers)

    def line(label: str, value: float) -> str:
        length = max(round(abs(value) / largest * LONGEST_BAR), 1) if value else 0
        bar = ("█" if value > 0 else "░") * length
        return f"{_padded(label, label_width)}  {_figure(value):>{figure_width}} {bar}".rstrip()

    return "\n\n".join("\n".join([*filter(None, [name]), *map(line, labels, each)]) for name, each in series.items())


def _figure(value: float) -> str:
    """Fifteen digits are all that a float holds, so 0.1 + 0.2 reads 0.3."""
    short = f"{value:.15g}"
    return f"{Decimal(short):f}" if 1e-9 < abs(value) < 1e18 else short


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


def _width(text: str) -> int:
    """Chinese, Japanese and Korean letters and emoji take two places, and accents take none."""
    if text.isascii():
        return len(text)
    spacing = (char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)
