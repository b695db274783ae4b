"""Checks and reads the blocks that show data: tables and charts."""

import math
from typing import Any

from sandbox.content.element_kit import FLAG, ID
from sandbox.content.rich_text import read_rich_text
from sandbox.content.shapes import Misshapen, Shape, array, by_type, integer, one_of, record, string
from sandbox.content.tree import Names, Node
from sandbox.wire import Json

TABLES = ("table", "data_table")
CHART = "data_visualization"
LABEL = string(20)


def shapes(rich_text: Shape) -> dict[str, Shape]:
    cell = by_type(
        raw_text=record({"text": string()}),
        raw_number=record({"value": _number, "text": string()}),
        rich_text=rich_text,
    )
    setting = record({}, align=one_of("left", "center", "right"), is_wrapped=FLAG)
    table = record({"rows": array(array(cell, 20), 100)}, column_settings=array(setting, 20, fewest=0), block_id=ID)
    data_table = record(
        {"caption": string(), "rows": array(array(cell, 20), 201, fewest=2)},
        page_size=integer(1, 100),
        row_header_column_index=integer(0, 19),
        block_id=ID,
    )
    chart = by_type(pie=_pie, bar=_plot, area=_plot, line=_plot)
    return {
        "table": _table(table, 10_000),
        "data_table": _table(data_table, 20_000),
        CHART: record({"title": string(50), "chart": chart}, block_id=ID),
    }


def check_counts(blocks: list[Json]) -> None:
    for kinds, most in ((TABLES, 1), ((CHART,), 2)):
        if sum(block["type"] in kinds for block in blocks) > most:
            raise Misshapen(f"must have at most {most} of {' or '.join(kinds)}", "/blocks")


def text_length(value: Any) -> int:
    if isinstance(value, list):
        return sum(map(text_length, value))
    if isinstance(value, dict):
        own = value.get("text")
        return (len(own) if isinstance(own, str) else 0) + text_length(list(value.values()))
    return 0


def read_table(block: Json, names: Names) -> Node:
    settings = dict(enumerate(block.get("column_settings", ())))

    def read(kind: str, column: int, cell: Json) -> Node:
        content = read_rich_text(cell, names) if cell["type"] == "rich_text" else Node("literal", text=cell["text"])
        return Node(kind, [content], details={"value": cell.get("value"), **settings.get(column, {})})

    rows = [
        Node("row", [read("cell" if number else "column", *each) for each in enumerate(row)])
        for number, row in enumerate(block["rows"])
    ]
    paging = {"caption": block["caption"], "pageSize": block.get("page_size", 5)} if "caption" in block else {}
    return Node("table", rows, details=paging)


def read_chart(block: Json) -> Node:
    chart = block["chart"]
    series = chart.get("series") or [{"name": "", "data": chart["segments"]}]
    labels = chart["axis_config"]["categories"] if "series" in chart else _labels(chart["segments"])
    drawn = [
        {"name": each["name"], "values": [point["value"] for point in _in_order(each["data"], labels)]}
        for each in series
    ]
    return Node("chart", text=block["title"], details={"form": chart["type"], "labels": labels, "series": drawn})


def _table(shape: Shape, characters: int) -> Shape:
    def check(value: Any, pointer: str) -> None:
        shape(value, pointer)
        rows = value["rows"]
        if (size := text_length(rows)) > characters:
            raise Misshapen(f"must have at most {characters} characters, not {size}", pointer)
        if value["type"] == "data_table" and len(set(map(len, rows))) > 1:
            raise Misshapen("must have rows of one length", pointer)
        if value["type"] == "data_table" and any(cell["type"] == "rich_text" for cell in rows[0]):
            raise Misshapen("must have no rich text in its header", pointer)

    return check


def _number(value: Any, pointer: str) -> None:
    if type(value) not in (int, float) or not math.isfinite(value):
        raise Misshapen("must be a number", pointer)


POINT = record({"label": LABEL, "value": _number})
SERIES = array(record({"name": LABEL, "data": array(POINT, 20, unique="label")}), 12, unique="name")
AXIS = record({"categories": array(LABEL, 20)}, x_label=string(50), y_label=string(50))


def _pie(value: Any, pointer: str) -> None:
    record({"segments": array(POINT, 12)})(value, pointer)
    if any(each["value"] <= 0 for each in value["segments"]):
        raise Misshapen("must have only values above 0", f"{pointer}/segments")


def _plot(value: Any, pointer: str) -> None:
    record({"series": SERIES, "axis_config": AXIS})(value, pointer)
    if any(sorted(_labels(each["data"])) != sorted(value["axis_config"]["categories"]) for each in value["series"]):
        raise Misshapen("must have one point for each category", f"{pointer}/series")


def _labels(points: list[Json]) -> list[str]:
    return [point["label"] for point in points]


def _in_order(points: list[Json], labels: list[str]) -> list[Json]:
    return sorted(points, key=lambda point: labels.index(point["label"]))
