"""Automations, and each time that one is set off."""

import time
from enum import StrEnum

import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy.orm import Mapped, mapped_column

from policy.sources import Sources
from storage.base import Base, Json, TypedJson, new_id
from storage.origins import FromStep
from storage.runs import Run
from storage.transaction import Transaction


class PreviewedStep(BaseModel):
    targets: list[str] | None
    flows: list[str]
    pinned: str


class Approved(BaseModel):
    """What the preview showed, and its author approved with Turn on."""

    steps: list[PreviewedStep]
    reply: list[str]
    """The flows into its answer."""
    readers: list[str] | None = None
    """The kinds of people in the channel that gets its answer. Older previews did not name them."""


class Automation(Base):
    """Its program, its author and whether it is on are policy, so changing them moves the policy's version."""

    __tablename__ = "automations"
    name: Mapped[str] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(unique=True, default_factory=new_id)
    author: Mapped[str]
    program: Mapped[Json]
    version: Mapped[str] = mapped_column(default_factory=new_id)
    """It changes with each edit, and each time that the automation is turned off."""
    approved: Mapped[Approved | None] = mapped_column(TypedJson(Approved), default=None)
    """It is `None` while the automation is off."""
    off_because: Mapped[str] = mapped_column(default="")

    next_at: Mapped[float | None] = mapped_column(default=None, index=True)
    zone: Mapped[str] = mapped_column(default="UTC")
    """The time zone in which `next_at` was worked out."""
    told_at: Mapped[float] = mapped_column(default=0)
    """When its author last heard of a failure."""
    untold: Mapped[int] = mapped_column(default=0)
    """How often it has failed since `told_at`."""
    untold_links: Mapped[list[str]] = mapped_column(default_factory=list)
    """Links to the messages that set those failed firings off."""

    @property
    def is_on(self) -> bool:
        return self.approved is not None

    @property
    def trigger_kind(self) -> str:
        """The same as `When.kind`, without the cost of validating the program."""
        return next(iter(self.program.get("when", ())), "")


class FiringStatus(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    STOPPED = "stopped"


class Firing(Base):
    """One time that an automation was set off. Each of its steps is a run."""

    __tablename__ = "firings"
    __table_args__ = (sa.Index(None, "automation", "started_at"), sa.Index(None, "automation", "status"))
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=new_id)
    key: Mapped[str] = mapped_column(unique=True)
    """It is unique, so that a trigger which arrives twice fires once."""
    automation: Mapped[str] = mapped_column(sa.ForeignKey(Automation.id, ondelete="CASCADE"))
    version: Mapped[str]
    depth: Mapped[int]
    """How many automations set each other off in a row to start this one."""
    event: Mapped[Json]
    """The trigger's payload, as it was received."""
    values: Mapped[Json] = mapped_column(default_factory=dict)
    sources: Mapped[Sources] = mapped_column(default=frozenset())
    """The sources of `values`, which is the trigger's text that steps can use."""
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
