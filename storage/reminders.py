"""Reminders that are still to come. Retention leaves them alone, and one that has come for the last time is deleted."""

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from policy.sources import Sources
from storage.base import Base, new_id
from storage.transaction import Condition, Transaction, select


class Reminder(Base):
    __tablename__ = "reminders"
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=new_id)
    person: Mapped[str] = mapped_column(index=True)
    text: Mapped[str]
    sources: Mapped[Sources]
    """The sources that its text was written from. A person's own words have none."""
    link: Mapped[str]
    """The thread in which it was asked for, if any."""
    starts: Mapped[str]
    """The time that was asked for, on the person's clock. Its repeats take their day and hour from this."""
    repeat: Mapped[str]
    zone: Mapped[str]
    next_at: Mapped[float] = mapped_column(index=True)
    """It is not named `due_at`, since a restore empties those columns, and a reminder must outlive one."""
    came_at: Mapped[float | None] = mapped_column(default=None)
    in_doubt: Mapped[bool] = mapped_column(default=False)
    """Its time fell between a backup and the restore, so it may have come already. It is kept, but not sent."""

    @property
    def tag(self) -> str:
        """The short name by which a model points at it."""
        return self.id[-6:]

    @property
    def unchanged(self) -> tuple[Condition, ...]:
        """The conditions for a compare-and-set. Whatever changes a reminder that is due also moves its time."""
        return Reminder.id == self.id, Reminder.next_at == self.next_at


_DUE = select(Reminder).where(Reminder.next_at <= sa.bindparam("now"), ~Reminder.in_doubt).order_by(Reminder.next_at)


def due(tx: Transaction, now: float) -> list[Reminder]:
    return tx.rows(Reminder, _DUE, now=now)


def kept_for(tx: Transaction, person: str) -> list[Reminder]:
    return tx.all(Reminder, Reminder.person == person, order_by=[Reminder.next_at, Reminder.id])


def of_person(tx: Transaction, person: str, reminder_id: str) -> Reminder | None:
    return tx.first(Reminder, Reminder.id == reminder_id, Reminder.person == person)


def zones_of_repeats(tx: Transaction) -> list[tuple[str, str]]:
    """Each person who has a repeating reminder, with the time zone that it goes by."""
    query = sa.select(Reminder.person, Reminder.zone).where(Reminder.repeat != "").distinct()
    return [(person, zone) for person, zone in tx.connection.execute(query)]
