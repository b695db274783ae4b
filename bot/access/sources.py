"""Where a text in the model's context came from. It lasts as long as the text is there."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass

from policy.facts import Mark
from storage.base import Json


@dataclass(frozen=True, order=True)
class Source:
    """Its audience is not stored: it is whoever can read the resource at the time of asking."""

    kind: str
    """`project`, `doc`, `channel`, `dm` (one person's), `pasted` (into a DM) or `directory`."""
    value: str
    label: str
    mark: Mark = Mark.NONE


def stored(sources: Iterable[Source]) -> list[Json]:
    return [asdict(source) for source in sorted(set(sources))]


def loaded(rows: Iterable[Json]) -> frozenset[Source]:
    return frozenset(Source(row["kind"], row["value"], row["label"], Mark(row["mark"])) for row in rows)
