"""A chart as Slack's own block, with whatever that block has no room for in words below it."""

from collections.abc import Sequence

from bot.slack import blocks
from bot.slack.blocks import Block
from bot.wording import clip, listed
from storage.base import Json
from storage.content import Chart

MOST_POINTS = 20
MOST_SERIES = 12
MOST_SLICES = 12
TITLE_CHARACTERS = 50
LABEL_CHARACTERS = 20


def as_blocks(chart: Chart) -> list[Block]:
    full_names = [each.name for each in chart.series]
    labels, names = _shortened(chart.labels), _shortened(full_names)
    notes = [chart.title] if len(chart.title) > TITLE_CHARACTERS else []
    notes += _in_full(chart.labels, labels)
    drawn: Json
    if chart.form == "pie":
        slices = _points(labels, chart.series[0].values)
        # Slack refuses a slice of zero.
        drawn = {"segments": [each for each in slices if each["value"]]}
        if empty := [each["label"] for each in slices if not each["value"]]:
            notes.append(f"{listed(empty)}: 0")
    else:
        series = zip(names, chart.series, strict=True)
        drawn = {
            "series": [{"name": name, "data": _points(labels, each.values)} for name, each in series],
            "axis_config": {"categories": labels},
        }
        notes += [] if full_names == [chart.title] else _in_full(full_names, names)
    title = clip(chart.title, TITLE_CHARACTERS)
    block = {"type": "data_visualization", "title": title, "chart": {"type": chart.form, **drawn}}
    return [block, *blocks.paragraph(blocks.styled("\n".join(notes), "italic"))]


def _points(labels: Sequence[str], values: Sequence[float]) -> list[Json]:
    exact = (int(value) if value == int(value) else value for value in values)
    return [{"label": label, "value": value} for label, value in zip(labels, exact, strict=True)]


def _shortened(names: Sequence[str]) -> list[str]:
    """Names that would become the same are all numbered."""
    short = [clip(name, LABEL_CHARACTERS) for name in names]
    if len(set(short)) == len(short):
        return short
    return [clip(f"{number}. {name}", LABEL_CHARACTERS) for number, name in enumerate(names, 1)]


def _in_full(names: Sequence[str], shortened: Sequence[str]) -> list[str]:
    return [f"{short} = {name}" for name, short in zip(names, shortened, strict=True) if not short.endswith(name)]
