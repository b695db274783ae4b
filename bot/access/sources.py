"""Where a text in the model's context came from. It lasts as long as the text is there."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass

from policy.facts import Mark
from storage.base import Json


@dataclass(frozen=True, order=True)
class Source:
    """Its audience is not stored: it is whoever can read the resource at the time of asking."""

    kind: str
    """A resource's kind, or `dm` (one person's), `pasted` (into a DM) or `directory`."""
    value: str
    label: str
    mark: Mark = Mark.NONE
    connection: str = ""
    """The app, database or web that it came through."""
    account: str = ""
    """The person whose own account read it, and who alone may read it."""
    lent_by: str = ""
    """Or the grant, as `AGENT/TOOL`, that lent the access. Its holders may read it."""


def stored(sources: Iterable[Source]) -> list[Json]:
    return [asdict(source) for source in sorted(set(sources))]


def loaded(rows: Iterable[Json]) -> frozenset[Source]:
    return frozenset(Source(**row | {"mark": Mark(row["mark"])}) for row in rows)
