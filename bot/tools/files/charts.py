"""Adds a chart to the answer."""

import json
import re
from collections import Counter
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema

from bot.errors import Problem
from bot.slack.blocks import styled
from bot.slack.charts import LABEL_CHARACTERS, MOST_POINTS, MOST_SERIES, MOST_SLICES
from bot.tools.tool import Caller, Input, Plan, Result, ready, tool
from bot.wording import counted, one_line, quoted
from policy.facts import WORKSPACE, Kind
from policy.sources import Sources
from storage.content import Chart, ChartForm, Series

LONGEST_NAME = 200
LARGEST_VALUE = 1e18
# A comma is taken only where it cannot be a decimal comma.
_NUMBER = re.compile(r"[-+]?(?:\d*\.?\d+(?:[eE][-+]?\d+)?|\d{1,3}(?:,\d{3})+\.\d+|\d{1,3}(?:,\d{3}){2,})")
_SERIES_SCHEMA = {
    "type": "array",
    "items": {
        "type": "object",
        "properties": {"name": {"type": "string"}, "values": {"type": "array", "items": {"type": "number"}}},
        "required": ["name", "values"],
    },
}
_EXAMPLE = 'Give series as [{"name": "Sales", "values": [1, 2]}].'


def _decoded(given: object) -> object:
    """A typed command gives a list as JSON or with commas, and so do some models."""
    if not isinstance(given, str):
        return given
    with suppress(ValueError, RecursionError):
        if isinstance(decoded := json.loads(given), list | dict):
            return decoded
    # A typed command loses its inner quotes, and only a flat list can still be read without them.
    flat = given.strip().removeprefix("[").removesuffix("]") if given.lstrip().startswith("[") else given
    return given if any(sign in flat for sign in "[{") else flat.split(",")


class Charting(Input):
    kind: Annotated[ChartForm, BeforeValidator(lambda given: str(given).strip().lower())]
    title: str = Field(min_length=1, max_length=LONGEST_NAME, description="Up to 50 characters. Name the unit.")
    labels: Annotated[list[str], BeforeValidator(_decoded)] = Field(
        description=f"The x axis or the slices: up to {MOST_POINTS} ({MOST_SLICES} for a pie), each short."
    )
    series: Annotated[Any, BeforeValidator(_decoded), WithJsonSchema(_SERIES_SCHEMA)] = Field(
        description="Each has one value for each label. A pie has one series."
    )


@tool(WORKSPACE, Kind.READ)
async def chart_show(caller: Caller, args: Charting) -> Plan:
    """Show a chart below the answer. For a table, write Markdown in the answer instead."""
    chart = chart_from(args, caller.situation.sources)
    told = "This chart goes with the answer."
    if any(len(name) > LABEL_CHARACTERS for name in {*chart.labels, *(it.name for it in chart.series)} - {chart.title}):
        told += f" Names of over {LABEL_CHARACTERS} characters are shortened in it, and given in full below it."
    series = [{"name": each.name, "values": list(each.values)} for each in chart.series]
    given = {"kind": chart.form, "title": chart.title, "labels": list(chart.labels), "series": series}
    return Plan("Show a chart", ready(Result(told, chart.sources, more=(chart,))), given)


def chart_from(args: Charting, sources: Sources) -> Chart:
    """Raises a `Problem` that says what to change."""
    most = MOST_SLICES if args.kind == "pie" else MOST_POINTS
    if not 0 < len(args.labels) <= most:
        raise Problem(
            f"This kind of chart takes 1 to {most} labels, not {len(args.labels):,}. "
            "Group them (by week, say, or the smallest as Other), make several charts, or write a table."
        )
    labels, named = _names(args.labels, "label"), _named(args.series)
    if args.kind == "pie" and len(named) > 1:
        raise Problem(f"A pie takes one series, with a value for each label. {_EXAMPLE}")
    if len(named) > MOST_SERIES:
        raise Problem(f"A chart takes up to {MOST_SERIES} series, not {len(named):,}. Make several charts.")
    title = _names([args.title], "title")[0]
    unnamed = [title] if len(named) == 1 else [f"Series {number}" for number in range(1, len(named) + 1)]
    names = _names([name or otherwise for (name, _), otherwise in zip(named, unnamed, strict=True)], "series name")
    series = tuple(Series(name, _values(name, given, labels)) for name, (_, given) in zip(names, named, strict=True))
    if args.kind == "pie" and (min(series[0].values) < 0 or not any(series[0].values)):
        raise Problem("A pie takes no negative value, and needs one above zero. Use a bar chart.")
    return Chart(args.kind, title, labels, series, sources)


def _named(series: Any) -> list[tuple[Any, Any]]:
    """The name and the values of each series, from any of the ways in which models write them."""
    if isinstance(series, dict):
        if not any(isinstance(each, list | dict) for each in series.values()):
            return [(None, series)]
        return [_one(series)] if series.keys() & {"values", "data"} and _is_one(series) else list(series.items())
    if not isinstance(series, list) or not series:
        raise Problem(_EXAMPLE)
    if not any(isinstance(each, list) or (isinstance(each, dict) and "value" not in each) for each in series):
        return [(None, series)]
    return [_one(each) if isinstance(each, dict) else (None, each) for each in series]


def _is_one(series: dict[str, Any]) -> bool:
    return sum(isinstance(each, list | dict) for each in series.values()) == 1


def _one(series: dict[str, Any]) -> tuple[Any, Any]:
    return series.get("name") or series.get("label"), series.get("values", series.get("data"))


def _names(given: list[Any], what: str) -> tuple[str, ...]:
    names = tuple(styled(one_line(str(each).replace("\0", "")))["text"] for each in given)
    if not all(0 < len(name) <= LONGEST_NAME for name in names):
        raise Problem(f"Each {what} needs 1 to {LONGEST_NAME} characters.")
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise Problem(f"The {what} {quoted(name)} comes {times} times. Make each different, or add up their values.")
    return names


def _values(name: str, given: Any, labels: tuple[str, ...]) -> tuple[float, ...]:
    if not isinstance(given, list | dict):
        raise Problem(f"The series {quoted(name)} has no list of values. {_EXAMPLE}")
    if len(given) != len(labels):
        counts = f"{counted(len(given), 'value')} for {counted(len(labels), 'label')}"
        raise Problem(f"The series {quoted(name)} has {counts}. Give one for each label.")
    if isinstance(given, list) and all(isinstance(each, dict) for each in given):
        given = {str(each.get("label", each.get("name"))): each.get("value") for each in given}
    if isinstance(given, dict):
        given = [given.get(label) for label in labels]
    return tuple(_number(value, name, label) for value, label in zip(given, labels, strict=True))


def _number(given: object, name: str, label: str) -> float:
    text = str(given).strip()
    if len(text) < 100 and _NUMBER.fullmatch(text) and abs(value := float(text.replace(",", ""))) < LARGEST_VALUE:
        return value
    raise Problem(
        f"In the series {quoted(name)}, {quoted(label)} has {quoted(text)}. "
        "Give a plain number of up to 18 digits, such as 1234.5, or leave that label out."
    )
