"""Which values of documents and tasks each call showed or set, so that a later write knows what its author saw."""

from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from storage.base import Base, Json, digest, new_id
from storage.runs import Call, Run
from storage.transaction import Transaction

REMEMBERED = 50
"""How many of the latest sightings of one thing count."""


class Sighting(Base):
    __tablename__ = "sightings"
    __table_args__ = (sa.Index(None, "person", "conversation"),)
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=new_id)
    run: Mapped[str] = mapped_column(sa.ForeignKey(Run.id, ondelete="CASCADE"), index=True)
    person: Mapped[str]
    conversation: Mapped[str]
    turn: Mapped[str]
    is_write: Mapped[bool]
    things: Mapped[Json]
    """The fields of each document or task. Names and values are stored as digests, so that no text is kept twice."""


class Seen(NamedTuple):
    field: str
    is_current: bool
    is_write: bool
    run: str | None
    """It is `None` once the turn's long results have left that run's context."""


def add(tx: Transaction, run: Run, call: Call, things: dict[str, Json]) -> None:
    tx.insert(
        Sighting(
            run=run.id,
            person=run.principal,
            conversation=run.conversation,
            turn=call.turn,
            is_write=call.is_change,
            things={_short(thing): _digests(fields) for thing, fields in things.items()},
        )
    )


def compare(tx: Transaction, person: str, within: Run | None, call: Call | None, thing: str, now: Json) -> list[Seen]:
    """The person's sightings of these fields that came before the call: anywhere, or `within` a run's conversation."""
    fields = Sighting.things[_short(thing)]
    where = [Sighting.person == person, fields.as_string().is_not(None)]
    if within:
        where.append((Sighting.conversation == within.conversation) | Sighting.run.in_(within.lineage))
    if call:
        # The model sees a read's result only after its whole turn, so reads of the same turn do not count.
        where.append((Sighting.turn < call.turn) | ((Sighting.turn == call.turn) & Sighting.is_write))
    has_left = sa.exists().where(
        Call.run.in_(within.lineage if within else []), Call.turn == Sighting.turn, Call.set_aside
    )
    columns = sa.select(fields, Sighting.is_write, sa.case((~has_left, Sighting.run)))
    latest = columns.where(*where).order_by(Sighting.id.desc()).limit(REMEMBERED)
    current = _digests(now)
    return [
        Seen(name, seen[name] == current[name], is_write, run)
        for seen, is_write, run in tx.connection.execute(latest)
        for name in seen.keys() & current.keys()
    ]


def _digests(fields: Json) -> dict[str, str]:
    return {name: _short(str(value)) for name, value in fields.items()}


def _short(text: str) -> str:
    return digest(text)[:12]
