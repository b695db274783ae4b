"""What the HTTP API remembers: the requests that may be repeated, and the events for its webhook."""

import time

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from storage.base import Base, new_id
from storage.transaction import Transaction


class Attempt(Base):
    """A request that came with an `Idempotency-Key`."""

    __tablename__ = "api_attempts"
    __table_args__ = (sa.UniqueConstraint("owner", "idempotency_key"),)
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=new_id)
    owner: Mapped[str]
    idempotency_key: Mapped[str]
    fingerprint: Mapped[str]
    created_at: Mapped[float] = mapped_column(default_factory=time.time, index=True)


class WebhookEvent(Base):
    __tablename__ = "webhook_events"
    id: Mapped[str] = mapped_column(primary_key=True)
    """The id of the newest card that it announces."""
    run: Mapped[str] = mapped_column(index=True)
    body: Mapped[str]
    attempts: Mapped[int] = mapped_column(default=0)
    failure: Mapped[str] = mapped_column(default="")
    due_at: Mapped[float | None] = mapped_column(default=0, index=True)
    """Empty once it is delivered, or given up."""
    created_at: Mapped[float] = mapped_column(default_factory=time.time)


def delivery_state(tx: Transaction) -> tuple[int, str]:
    """How many events are still to be sent, and why the latest that was tried failed, if it did."""
    latest = tx.first(WebhookEvent, WebhookEvent.attempts > 0, order_by=[WebhookEvent.id.desc()])
    return tx.count(WebhookEvent, WebhookEvent.due_at.is_not(None)), latest.failure if latest else ""
