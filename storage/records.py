"""The record of decisions, outcomes and policy changes. Triggers keep it append-only, and `storage.seal` seals it.

Its text, `why` and `facts`, names the resources of a call, and so expires. It holds no input or result.
"""

import time
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from storage.base import Base, Json, new_id
from storage.runs import Call, Run
from storage.transaction import Transaction

# A model can give any text as a tool's name, and `what` is kept for good.
NAME_CHARACTERS = 200
HOUR = 60 * 60
LISTED_AN_HOUR = 10

# These are text, since a partial index serves only a query that repeats its condition without parameters.
SEALED = sa.text("number IS NOT NULL")
UNSEALED = sa.text("number IS NULL")
EXPIRING = sa.text("number IS NOT NULL AND text_removed_at IS NULL AND run IS NOT NULL AND event <> 'share'")


class Record(Base):
    __tablename__ = "records"
    __table_args__ = (
        sa.Index("ix_records_sealed", "number", unique=True, sqlite_where=SEALED, postgresql_where=SEALED),
        sa.Index("ix_records_unsealed", "id", sqlite_where=UNSEALED, postgresql_where=UNSEALED),
        sa.Index("ix_records_expiring", "at", sqlite_where=EXPIRING, postgresql_where=EXPIRING),
    )
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=new_id)
    at: Mapped[float] = mapped_column(default_factory=time.time)
    event: Mapped[str]
    """One of request, decision, approval, outcome, share, account, automation, note, reminder and policy."""
    who: Mapped[str]
    what: Mapped[str]
    outcome: Mapped[str]
    why: Mapped[str] = mapped_column(default="")
    surface: Mapped[str | None] = mapped_column(default=None)
    channel: Mapped[str | None] = mapped_column(default=None)
    run: Mapped[str | None] = mapped_column(default=None)
    call: Mapped[str | None] = mapped_column(default=None)
    facts: Mapped[Json | None] = mapped_column(default=None)
    rule: Mapped[int | None] = mapped_column(default=None)
    agent: Mapped[str | None] = mapped_column(default=None)
    row: Mapped[int | None] = mapped_column(default=None)
    """The row of the decision table."""
    fingerprint: Mapped[str | None] = mapped_column(default=None)

    number: Mapped[int | None] = mapped_column(sa.BigInteger, default=None)
    """Its position in the chain, once it is sealed."""
    digest: Mapped[str | None] = mapped_column(default=None)
    """The digest of its text. The seal covers the digest, and so still verifies after the text is removed."""
    seal: Mapped[str | None] = mapped_column(default=None)
    text_removed_at: Mapped[float | None] = mapped_column(default=None)
    removal_seal: Mapped[str | None] = mapped_column(default=None)
    """This proves that it was retention which removed the text."""


class ChainEnd(Base):
    """The end of the chain of seals. There is one row, which must be locked in order to seal an entry."""

    __tablename__ = "record_chain"
    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    key_check: Mapped[str | None]
    """This tells the chain's key from any other. The first server to start sets it."""
    length: Mapped[int] = mapped_column(sa.BigInteger)
    link: Mapped[str]
    """The value that the next seal builds on. No entry holds it, so the chain cannot be cut without the key."""


class Refusals(Base):
    """How often one person was refused within an hour, under one kind of event."""

    __tablename__ = "refusals"
    who: Mapped[str] = mapped_column(primary_key=True)
    event: Mapped[str] = mapped_column(primary_key=True)
    since: Mapped[float]
    total: Mapped[int]
    unlisted: Mapped[Json]
    """For each `what`, the number of refusals that are not yet on the record."""


def record(
    tx: Transaction, event: str, run: Run, call: Call | None = None, *, is_refusal: bool = False, **columns: Any
) -> None:
    """Add an entry about a run or a call. `is_refusal` is for someone turned away before any decision."""
    about: Json = {"who": run.principal, "what": event, "agent": run.agent, "surface": run.surface}
    about |= {"run": run.id, "channel": run.channel}
    if call:
        about |= {"what": call.tool[:NAME_CHARACTERS], "call": call.id, "row": call.row}
        about["fingerprint"] = call.fingerprint
    entry = Record(event=event, **about | columns)
    if is_refusal:
        record_refusal(tx, entry)
    else:
        tx.insert(entry)


def refusal(who: str, what: str, why: str, channel: str | None = None) -> Record:
    """An entry for a command, a button or a control in App Home that was refused."""
    return Record(event="policy", who=who, what=what, outcome="refused", why=why, channel=channel)


def record_refusal(tx: Transaction, entry: Record, *, listed: int = LISTED_AN_HOUR) -> None:
    """Anyone can cause refusals at will, so after a person's first few in an hour, the rest are only counted."""
    theirs = (Refusals.who == entry.who, Refusals.event == entry.event)
    so_far = tx.first(Refusals, *theirs)
    if so_far and _is_over(so_far):
        _record_count(tx, so_far)
        so_far = None
    if so_far is None:
        tx.insert(so_far := Refusals(who=entry.who, event=entry.event, since=entry.at, total=0, unlisted={}))
    if so_far.total < listed:
        tx.insert(entry)
    else:
        so_far.unlisted[entry.what] = so_far.unlisted.get(entry.what, 0) + 1
    tx.update(Refusals, *theirs, total=so_far.total + 1, unlisted=so_far.unlisted)


def record_counts(tx: Transaction) -> None:
    """Put on the record all the refusals that have only been counted so far."""
    for refusals in tx.all(Refusals):
        _record_count(tx, refusals)


def _record_count(tx: Transaction, refusals: Refusals) -> None:
    theirs = (Refusals.who == refusals.who, Refusals.event == refusals.event)
    if count := sum(refusals.unlisted.values()):
        since = f"{datetime.fromtimestamp(refusals.since, UTC):%Y-%m-%d %H:%M}"
        why = f"Refused {refusals.total} times since {since} UTC. This entry stands for {count} of those."
        entry = refusal(refusals.who, "more refusals", why)
        tx.insert(replace(entry, event=refusals.event, facts={"count": count, "of": refusals.unlisted}))
        tx.update(Refusals, *theirs, unlisted={})
    if _is_over(refusals):
        tx.delete(Refusals, *theirs)


def _is_over(refusals: Refusals) -> bool:
    """Whether its hour has passed, or the clock has been set back by as much."""
    return abs(time.time() - refusals.since) >= HOUR


def has_counts(tx: Transaction) -> bool:
    return tx.first(Refusals) is not None
