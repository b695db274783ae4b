"""The sentences that people have asked Behalf to keep, for themselves or for a channel."""

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from policy.principals import Who
from policy.sources import Sources
from storage.base import Base, first_id_at, new_id
from storage.runs import Run
from storage.transaction import Transaction, select


class Note(Base):
    __tablename__ = "notes"
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=new_id)
    holder: Mapped[str] = mapped_column(index=True)
    """The person or channel that it is kept for, as a `Who`."""
    text: Mapped[str]
    sources: Mapped[Sources]
    """The sources that it was written from. A person's own words have none."""
    saved_by: Mapped[str]
    forgotten: Mapped[str | None] = mapped_column(default=None)
    """An id made when it was forgotten, which orders that moment among the runs.

    Conversations that were shown the note still hold its words, so the row stays for as long as their text does.
    """

    @property
    def tag(self) -> str:
        """The short name by which a model points at it."""
        return self.id[-6:]


_KEPT = Note.forgotten.is_(None)
_FIRST_RUN = sa.select(sa.func.min(Run.id)).where(Run.conversation == sa.bindparam("conversation")).scalar_subquery()
_KNOWN = select(Note).where(Note.holder == sa.bindparam("holder"), _KEPT | (Note.forgotten > _FIRST_RUN))
_KNOWN = _KNOWN.order_by(Note.id)


def known_to(tx: Transaction, conversation: str, holder: Who) -> list[Note]:
    """The holder's notes, with those that have been forgotten since the conversation began."""
    return tx.rows(Note, _KNOWN, conversation=conversation, holder=holder)


def with_id(tx: Transaction, note_id: str) -> Note | None:
    return tx.get(Note, note_id)


def kept_for(tx: Transaction, *holders: Who) -> list[Note]:
    return tx.all(Note, Note.holder.in_(holders), _KEPT, order_by=[Note.id])


def channels_with_any(tx: Transaction) -> list[Who]:
    return list(tx.connection.scalars(sa.select(Note.holder).where(Note.holder.like("channel:%"), _KEPT).distinct()))


def forget(tx: Transaction, note: Note) -> bool:
    """Returns False if it was forgotten already."""
    return bool(tx.update(Note, Note.id == note.id, _KEPT, forgotten=new_id()))


def remove_forgotten(tx: Transaction, older_than: float) -> None:
    tx.delete(Note, Note.forgotten < first_id_at(older_than))
