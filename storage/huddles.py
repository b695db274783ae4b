"""Huddles that Behalf attends, the lines of a live feed, and the requests heard in any talk."""

import time
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from storage.base import Base, TypedJson, new_id
from storage.content import Quote


class HuddleChannel(Base):
    """A channel in which Behalf attends every huddle."""

    __tablename__ = "huddle_channels"
    channel: Mapped[str] = mapped_column(primary_key=True)
    since: Mapped[float] = mapped_column(default_factory=time.time)
    minutes_for: Mapped[str | None] = mapped_column(default=None)
    """The person who turned minutes on, if they are. Every huddle's are written with that person's access."""


class Huddle(Base):
    __tablename__ = "huddles"
    conversation: Mapped[str] = mapped_column(primary_key=True)
    channel: Mapped[str]
    thread: Mapped[str]
    contact: Mapped[str]
    """The person who gets a notice by DM if it cannot be posted in the thread. Their access is not used."""
    invited: Mapped[bool]
    attended_at: Mapped[float] = mapped_column(default_factory=time.time)
    ended_at: Mapped[float | None] = mapped_column(default=None)
    """When Behalf first saw that it had ended."""
    excused: Mapped[bool] = mapped_column(default=False)
    """The thread has been told that there is no transcript."""
    transcribed: Mapped[bool] = mapped_column(default=False)
    poll_at: Mapped[float | None] = mapped_column(default=None, index=True)
    listen_at: Mapped[float | None] = mapped_column(default=None, index=True)
    """When the live feed is next looked at."""


class LiveLine(Base):
    __tablename__ = "live_lines"
    __table_args__ = (sa.Index(None, "huddle", "received_at"),)
    delivery: Mapped[str] = mapped_column(primary_key=True)
    """The id of the webhook's delivery, so that one which is sent again is recognised."""
    huddle: Mapped[str] = mapped_column(sa.ForeignKey(Huddle.conversation, ondelete="CASCADE"))
    user: Mapped[str | None]
    name: Mapped[str]
    text: Mapped[str]
    at: Mapped[float]
    received_at: Mapped[float] = mapped_column(default_factory=time.time)


class TranscriptKind(StrEnum):
    SLACK = "slack"
    LIVE = "live"
    PASTED = "pasted"


class Attribution(StrEnum):
    RUN = "run"
    UNCONFIRMED = "unconfirmed"
    """It waits for That was me."""
    UNATTRIBUTED = "unattributed"
    REPEAT = "repeat"
    """Another transcript of the same talk has this request too, and only that copy counts."""


class Spoken(Base):
    """A line that was addressed to Behalf."""

    __tablename__ = "spoken_requests"
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=new_id)
    key: Mapped[str] = mapped_column(unique=True)
    transcript: Mapped[TranscriptKind]
    attribution: Mapped[Attribution]
    conversation: Mapped[str] = mapped_column(index=True)
    channel: Mapped[str | None]
    thread: Mapped[str | None]
    contact: Mapped[str]

    speaker: Mapped[str | None]
    name: Mapped[str]
    by_member: Mapped[bool]
    """Whether the words are known to be a full member's, said or pasted."""
    said: Mapped[str]
    text: Mapped[str]
    quotes: Mapped[tuple[Quote, ...]] = mapped_column(TypedJson(tuple[Quote, ...]))

    run: Mapped[str | None] = mapped_column(default=None)
    report: Mapped[str | None] = mapped_column(default=None, index=True)
    """The id of the report that will list it. It is cleared once that report is written."""
    heard_at: Mapped[float] = mapped_column(default_factory=time.time, index=True)
