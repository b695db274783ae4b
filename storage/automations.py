"""Automations, and each time that one is set off."""

import time
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from policy.sources import Sources
from storage.base import Base, Json, new_id
from storage.origins import FromStep
from storage.runs import Run
from storage.transaction import Transaction


class Automation(Base):
    """Its program, author and switch are policy: a change of them moves the policy's version."""

    __tablename__ = "automations"
    name: Mapped[str] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(unique=True, default_factory=new_id)
    author: Mapped[str]
    program: Mapped[Json]
    version: Mapped[str] = mapped_column(default_factory=new_id)
    """New with each edit, and each time that it is turned off."""
    approved: Mapped[Json | None] = mapped_column(default=None)
    """What its author approved with Turn on. Empty while it is off."""
    off_because: Mapped[str] = mapped_column(default="")

    next_at: Mapped[float | None] = mapped_column(default=None, index=True)
    zone: Mapped[str] = mapped_column(default="UTC")
    """The time zone in which `next_at` was worked out."""
    told_at: Mapped[float] = mapped_column(default=0)
    """When its author last heard of a failure."""
    untold: Mapped[int] = mapped_column(default=0)
    """How often it has failed since."""
    untold_links: Mapped[list[str]] = mapped_column(default_factory=list)
    """The messages that set those failures off."""

    @property
    def is_on(self) -> bool:
        return self.approved is not None


class FiringStatus(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    STOPPED = "stopped"


class Firing(Base):
    """Each of its steps is a run."""

    __tablename__ = "firings"
    __table_args__ = (sa.Index(None, "automation", "started_at"), sa.Index(None, "automation", "status"))
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=new_id)
    key: Mapped[str] = mapped_column(unique=True)
    """A second trigger with this key is the same one."""
    automation: Mapped[str] = mapped_column(sa.ForeignKey(Automation.id, ondelete="CASCADE"))
    version: Mapped[str]
    depth: Mapped[int]
    """How many automations lie between it and a person, a clock or a webhook."""
    event: Mapped[Json]
    """The trigger as it came."""
    values: Mapped[Json] = mapped_column(default_factory=dict)
    sources: Mapped[Sources] = mapped_column(default=frozenset())
    """Those of `values`."""
    runs: Mapped[list[str]] = mapped_column(default_factory=list)
    status: Mapped[FiringStatus] = mapped_column(default=FiringStatus.RUNNING)
    why: Mapped[str] = mapped_column(default="")
    started_at: Mapped[float] = mapped_column(default_factory=time.time)

    @property
    def conversation(self) -> str:
        return f"automation:{self.id}"


def firing_of(tx: Transaction, run: Run) -> Firing | None:
    return tx.get(Firing, run.origin.firing) if isinstance(run.origin, FromStep) else None


def automation_of(tx: Transaction, run: Run) -> Automation | None:
    firing = firing_of(tx, run)
    return tx.first(Automation, Automation.id == firing.automation) if firing else None


def automation_named(tx: Transaction, name: str) -> Automation | None:
    return tx.get(Automation, name)


def latest_firings(tx: Transaction, automation: Automation, count: int) -> list[Firing]:
    return tx.all(Firing, Firing.automation == automation.id, order_by=[Firing.started_at.desc()], limit=count)
