"""The record of decisions, outcomes and policy changes. Triggers keep it append-only, and `storage.seal` seals it.

Its text, `why` and `facts`, names the resources of a call, and so expires. It holds no input or result.
"""

import time

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from storage.base import Base, Json, digest, new_id
from storage.runs import Call, Run
from storage.transaction import Transaction

# A model can give any text as a tool's name, and `what` is kept for good.
NAME_CHARACTERS = 200
HOUR = 60 * 60

# As text, since a partial index serves only a query that repeats its condition without parameters.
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
    """`request`, `decision`, `approval`, `outcome`, `share`, `account`, `automation` or `policy`."""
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
    """Of the decision table."""
    fingerprint: Mapped[str | None] = mapped_column(default=None)

    number: Mapped[int | None] = mapped_column(sa.BigInteger, default=None)
    """Its place in the chain, once it is sealed."""
    digest: Mapped[str | None] = mapped_column(default=None)
    """Of its text. The seal covers this instead, and so outlives the text."""
    seal: Mapped[str | None] = mapped_column(default=None)
    text_removed_at: Mapped[float | None] = mapped_column(default=None)
    removal_seal: Mapped[str | None] = mapped_column(default=None)
    """Shows that it was retention which removed the text."""


class ChainEnd(Base):
    """One row, which whoever seals must lock."""

    __tablename__ = "record_chain"
    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    key_check: Mapped[str | None]
    """Tells the chain's key from any other. The first server to start sets it."""
    length: Mapped[int] = mapped_column(sa.BigInteger)
    link: Mapped[str]
    """What the next seal builds on. No entry holds it, so without the key the chain cannot be wound back."""


def record(
    tx: Transaction,
    event: str,
    run: Run,
    call: Call | None = None,
    *,
    outcome: str,
    why: str = "",
    who: str | None = None,
    facts: Json | None = None,
    rule: int | None = None,
) -> None:
    tx.insert(
        Record(
            event=event,
            who=who or run.principal,
            what=call.tool[:NAME_CHARACTERS] if call else event,
            outcome=outcome,
            why=why,
            surface=run.surface,
            channel=run.channel,
            run=run.id,
            call=call.id if call else None,
            facts=facts,
            rule=rule,
            agent=run.agent,
            row=call.row if call else None,
            fingerprint=call.fingerprint if call else None,
        )
    )


def refusal(who: str, what: str, why: str, channel: str | None = None) -> Record:
    """Of a command, a button, or a control in App Home."""
    return Record(event="policy", who=who, what=what, outcome="refused", why=why, channel=channel)


def record_hourly(tx: Transaction, entry: Record) -> None:
    """Unless its person has such an entry for this hour. The id says so, and sorts by time as `new_id` does."""
    entry.id = f"{int(entry.at // HOUR) * HOUR * 1_000_000:014x}{digest(entry.who)[:12]}"
    if tx.get(Record, entry.id) is None:
        tx.insert(entry)
