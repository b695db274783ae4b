"""The record of decisions, outcomes and policy changes. It is never pruned.

It names the resources of a call, and a reason can quote a name, but it holds no input or result.
"""

import json
import time
from collections.abc import Iterator
from datetime import UTC, datetime

from sqlalchemy.orm import Mapped, mapped_column

from storage.base import Base, Json, new_id
from storage.runs import Call, Run
from storage.transaction import Transaction


class Record(Base):
    __tablename__ = "records"
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=new_id)
    at: Mapped[float] = mapped_column(default_factory=time.time)
    event: Mapped[str]
    """`request`, `decision`, `approval`, `outcome`, `share`, `account` or `policy`."""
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
            what=call.tool if call else event,
            outcome=outcome,
            why=why,
            surface=run.surface,
            channel=run.channel,
            run=run.id,
            call=call.id if call else None,
            facts=facts,
            rule=rule,
        )
    )


def export_json_lines(tx: Transaction) -> Iterator[str]:
    """Oldest first, without holding the whole record in memory."""
    query = Record.__table__.select().order_by(Record.id).execution_options(yield_per=1000)
    for row in tx.connection.execute(query).mappings():
        yield json.dumps({**row, "at": datetime.fromtimestamp(row["at"], UTC).isoformat()}) + "\n"
