"""What each person's requests have cost, by the day."""

from datetime import UTC, date, datetime, timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from storage.base import Base
from storage.transaction import Transaction


class Charge(Base):
    """The cost of one model turn. Each has a row, so that no two writers contend for a total."""

    __tablename__ = "charges"
    __table_args__ = (sa.Index(None, "person", "day"),)
    id: Mapped[str] = mapped_column(primary_key=True)
    person: Mapped[str]
    day: Mapped[date]
    cost: Mapped[float]


def add(tx: Transaction, charge_id: str, person: str, cost: float) -> None:
    """Safe to repeat, as after a commit whose answer was lost."""
    if not tx.get(Charge, charge_id):
        tx.insert(Charge(id=charge_id, person=person, day=_today(), cost=cost))


def today(tx: Transaction, person: str) -> float:
    total = sa.select(sa.func.sum(Charge.cost)).where(Charge.person == person, Charge.day == _today())
    return float(tx.connection.scalar(total) or 0)


def forget_earlier_days(tx: Transaction) -> None:
    """Yesterday's charges are kept, since a clock that is ahead may be set back to that day."""
    tx.delete(Charge, Charge.day < _today() - timedelta(days=1))


def _today() -> date:
    """The day is UTC's, since a person could reset their limit by changing their time zone."""
    return datetime.now(UTC).date()
