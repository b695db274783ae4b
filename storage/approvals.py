"""A card: exactly what people were shown, and what was decided."""

from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from policy import principals
from policy.sources import Sources
from storage.base import Base, Json, TypedJson, new_id
from storage.faces import Face
from storage.notices import Notice
from storage.runs import Call, Run
from storage.telling import Telling
from storage.transaction import Condition, Transaction


class CardState(StrEnum):
    WAITING = "waiting"
    APPROVED = "approved"
    DENIED = "denied"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"
    UNKNOWN = "unknown"
    """It was waiting in a backup that was restored, and may have been decided since."""


class Control(StrEnum):
    APPROVE = "approve"
    DENY = "deny"
    DENY_WITH_NOTE = "deny_with_note"
    APPROVE_ALL = "approve_all"
    ALLOW_FOR_TASK = "allow_for_task"
    ALWAYS_ALLOW = "always_allow"
    START_FRESH = "start_fresh"
    SEND = "send_to_approvers"


class Card(Base):
    __tablename__ = "approvals"
    __table_args__ = (
        sa.Index(None, "state", "expires_at"),
        sa.Index(None, "state", "remind_at"),
        sa.Index(None, "principal", "state"),
    )
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=new_id)
    call: Mapped[str] = mapped_column(sa.ForeignKey(Call.id))
    run: Mapped[str] = mapped_column(sa.ForeignKey(Run.id), index=True)
    principal: Mapped[str]
    conversation: Mapped[str]
    notice: Mapped[str] = mapped_column(default_factory=new_id, index=True)
    """The message that shows the card to the asker. The cards of one turn share it."""

    fingerprint: Mapped[str]
    topic: Mapped[str]
    """A newer card on the same topic, in the same conversation, replaces this one."""
    scope: Mapped[str]
    """Allow for this task would cover the run's calls that have this same scope."""
    targets: Mapped[list[Json]]
    """The `kind`, `value` and `label` of each resource that Allow for this task or Always allow would cover."""
    asker: Mapped[str]
    summary: Mapped[str]
    fields: Mapped[Json]
    changes: Mapped[str]
    """The before and after of an edit."""
    face: Mapped[Face | None] = mapped_column(TypedJson(Face), default=None)
    """The input as people are shown it. A card from an earlier release has none, and shows its `fields`."""
    sources: Mapped[Sources]
    reason: Mapped[str]
    row: Mapped[int]
    rule: Mapped[int | None]
    widens_audience: Mapped[bool]
    telling: Mapped[Telling | None] = mapped_column(TypedJson(Telling), default=None)
    """What it offers to tell the thread in which its request was made."""
    destroys: Mapped[bool] = mapped_column(default=False)
    controls: Mapped[list[str]]
    """The buttons that it may have beyond Approve and Deny."""
    batch: Mapped[list[str]] = mapped_column(default_factory=list)
    """What its Approve all covers, if it was posted when each card had a message of its own. Nothing sets it now."""
    seen_by: Mapped[list[str]] = mapped_column(default_factory=list)
    """The people and keys that have opened all of an input that is too long for the card."""

    required: Mapped[list[Json]]
    """The approval rules that it was raised under. With none, only the asker decides."""
    approvers: Mapped[str]
    """The approvers that those rules name, in words."""
    unsent: Mapped[list[str]]
    """The people and channels that get a copy only once the asker agrees."""
    agreed: Mapped[bool] = mapped_column(default=False)

    expires_at: Mapped[float] = mapped_column(default=0)
    remind_at: Mapped[float | None] = mapped_column(default=None)
    state: Mapped[CardState] = mapped_column(default=CardState.WAITING)
    decided_by: Mapped[str | None] = mapped_column(default=None)
    decider: Mapped[str] = mapped_column(default="")
    """The name of whoever decided it, unless that was the asker."""
    note: Mapped[str] = mapped_column(default="")
    lasts: Mapped[bool] = mapped_column(default=False)
    """It was approved with Allow for this task."""

    @property
    def widened_by_asker(self) -> bool:
        """Whether the asker agreed to its wider audience, which nobody else can do."""
        return self.widens_audience and (self.decided_by == self.principal or self.agreed)

    @property
    def needs_second_person(self) -> bool:
        return any(each["second_person"] for each in self.required)


class Copy(Base):
    """A card as it was sent to an approver, or to the approvals channel."""

    __tablename__ = "approval_copies"
    notice: Mapped[str] = mapped_column(primary_key=True)
    card: Mapped[str] = mapped_column(sa.ForeignKey(Card.id), primary_key=True, index=True)
    recipient: Mapped[str]


def _shown_in(notice: str) -> Condition:
    return (Card.notice == notice) | Card.id.in_(sa.select(Copy.card).where(Copy.notice == notice))


def cards_in(tx: Transaction, notice: str) -> list[Card]:
    """The cards that a message shows, to their asker or as a copy."""
    return tx.all(Card, _shown_in(notice), order_by=[Card.call])


def run_of_card(tx: Transaction, card_or_notice: str) -> str | None:
    return tx.connection.scalar(sa.select(Card.run).where((Card.id == card_or_notice) | _shown_in(card_or_notice)))


def batch_for(tx: Transaction, card: Card, person: str) -> list[str]:
    """The cards of its batch that this person was shown beside it."""
    if person == card.principal:
        return card.batch
    places = sa.select(Copy.recipient).where(*_copies_for(card, person))
    return [copy.card for copy in tx.all(Copy, Copy.card.in_(card.batch), Copy.recipient.in_(places))]


def notice_for(tx: Transaction, card: Card, person: str) -> Notice | None:
    """The message in which this person finds the card."""
    if person == card.principal:
        return tx.get(Notice, card.notice)
    copy = tx.first(Copy, *_copies_for(card, person))
    return tx.get(Notice, copy.notice) if copy else None


def _copies_for(card: Card, person: str) -> list[Condition]:
    return [Copy.card == card.id, (Copy.recipient == principals.user(person)) | Copy.recipient.startswith("channel:")]


def call_of(tx: Transaction, card: Card) -> Call:
    return tx.one(Call, card.call)


def waiting_cards(tx: Transaction, *where: Condition) -> list[Card]:
    return tx.all(Card, Card.state == CardState.WAITING, *where, order_by=[Card.id])


def runs_with_waiting_cards(tx: Transaction, run_ids: list[str]) -> set[str]:
    query = sa.select(Card.run).where(Card.run.in_(run_ids), Card.state == CardState.WAITING)
    return set(tx.connection.scalars(query))
