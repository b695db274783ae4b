"""The minutes that were asked of a huddle, and their action items."""

import time

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from policy.sources import Sources
from storage.base import Base, Json, new_id


class Minutes(Base):
    """A huddle has one, however many people ask."""

    __tablename__ = "minutes"
    conversation: Mapped[str] = mapped_column(primary_key=True)
    channel: Mapped[str]
    thread: Mapped[str]
    askers: Mapped[list[str]] = mapped_column(default_factory=list)
    """Those who still wait for them. They are written for the first, and for the next if that fails."""
    run: Mapped[str | None] = mapped_column(default=None)
    """The run that is writing them, or that posted them."""
    posted: Mapped[bool] = mapped_column(default=False)
    excused: Mapped[bool] = mapped_column(default=False)
    """The thread has been told that they wait for a transcript."""
    asked_at: Mapped[float] = mapped_column(default_factory=time.time)


class ActionItem(Base):
    """A task that was offered to its owner."""

    __tablename__ = "action_items"
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=new_id)
    minutes: Mapped[str] = mapped_column(sa.ForeignKey(Minutes.conversation, ondelete="CASCADE"), index=True)
    owner_name: Mapped[str]
    task: Mapped[Json]
    """The input of `tasks_create`, as its owner was shown it."""
    sources: Mapped[Sources]
    warning: Mapped[str]
    """Why the task needs approval, as its owner was told. Accept approves it for these reasons and no others."""
    answered: Mapped[bool] = mapped_column(default=False)
