"""A card: exactly what a person was shown, and what they decided."""

from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from storage.base import Base, Json, new_id
from storage.runs import Call, Run


class CardState(StrEnum):
    WAITING = "waiting"
    APPROVED = "approved"
    DENIED = "denied"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"


class Card(Base):
    __tablename__ = "approvals"
    __table_args__ = (sa.Index(None, "state", "expires_at"), sa.Index(None, "principal", "state"))
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=new_id)
    call: Mapped[str] = mapped_column(sa.ForeignKey(Call.id))
    run: Mapped[str] = mapped_column(sa.ForeignKey(Run.id), index=True)
    principal: Mapped[str]
    conversation: Mapped[str]
    notice: Mapped[str] = mapped_column(default_factory=new_id)

    fingerprint: Mapped[str]
    topic: Mapped[str]
    """A newer card on the same topic, in the same conversation, replaces this one."""
    asker: Mapped[str]
    summary: Mapped[str]
    fields: Mapped[Json]
    reason: Mapped[str]
    widens_audience: Mapped[bool]
    seen_whole: Mapped[bool]

    expires_at: Mapped[float]
    state: Mapped[CardState] = mapped_column(default=CardState.WAITING)
    decided_by: Mapped[str | None] = mapped_column(default=None)
