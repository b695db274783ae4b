"""A run is rows: its model turns and its calls. The call's row is the ledger."""

import time
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from policy.facts import Surface
from storage.base import ID_CHARACTERS, Base, Json, new_id
from storage.transaction import Transaction, select


def is_dm(channel: str | None) -> bool:
    """A group DM's id starts with C or G."""
    return channel is None or channel.startswith("D")


class RunStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    DONE = "done"
    FAILED = "failed"
    STOPPED = "stopped"


OPEN_STATUSES = (RunStatus.QUEUED, RunStatus.RUNNING, RunStatus.WAITING)


class Run(Base):
    __tablename__ = "runs"
    __table_args__ = (
        sa.Index(None, "conversation", "principal", "id"),
        sa.Index(None, "principal", "status"),
        sa.Index(None, "principal", "id"),
        sa.Index(None, "expired", "updated_at"),
    )
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=new_id)
    key: Mapped[str] = mapped_column(unique=True)
    """A second request with this key is the same request."""
    principal: Mapped[str]
    surface: Mapped[Surface]
    agent: Mapped[str]
    conversation: Mapped[str]
    text: Mapped[str]
    quotes: Mapped[list[Json]]
    """Other people's words that came with the request."""
    files: Mapped[list[Json]]
    said_at: Mapped[float]

    channel: Mapped[str | None]
    thread: Mapped[str | None]
    message_ts: Mapped[str | None]
    view: Mapped[str | None]
    """The open form that asked, which is shown the answer."""
    reported: Mapped[bool] = mapped_column(default=False)
    """It posts no answer in its place, but leaves an `outcome` for one reply about several runs."""

    firing: Mapped[str | None] = mapped_column(default=None)
    """Set if it is a step of an automation."""
    written: Mapped[str | None] = mapped_column(default=None)
    """The step as its author wrote it, with nothing filled in."""
    reply_in: Mapped[str | None] = mapped_column(default=None)
    """The channel for which an automation's last answer is meant."""
    unattended: Mapped[bool] = mapped_column(default=False)
    allowlist: Mapped[list[str] | None] = mapped_column(default=None)
    """The tools to which an outside client is narrowed."""

    continues: Mapped[str | None] = mapped_column(default=None)
    """The run in a channel that this one carries on in a DM."""
    status: Mapped[RunStatus] = mapped_column(default=RunStatus.QUEUED)
    typed: Mapped[bool] = mapped_column(default=False)
    pasted: Mapped[bool] = mapped_column(default=False)
    """Its message is a transcript, and so is not its sender's own words."""
    context: Mapped[str] = mapped_column(default="[]")
    """The model messages that come before the request, as JSON."""
    sources: Mapped[list[Json]] = mapped_column(default_factory=list)
    inherited: Mapped[list[Json]] = mapped_column(default_factory=list)
    """Those of its sources that came with the earlier conversation."""
    steps: Mapped[int] = mapped_column(default=0)
    tokens: Mapped[int] = mapped_column(default=0)
    cost: Mapped[float] = mapped_column(default=0)
    seconds: Mapped[float] = mapped_column(default=0)
    working_since = 0.0
    """Not stored: when, on this process's clock, the present job took it up."""

    answer: Mapped[str | None] = mapped_column(default=None)
    outcome: Mapped[list[Json] | None] = mapped_column(default=None)
    answered_privately: Mapped[bool] = mapped_column(default=False)
    expects_reply: Mapped[bool] = mapped_column(default=False)
    expired: Mapped[bool] = mapped_column(default=False)
    """Retention has removed its text."""
    updated_at: Mapped[float] = mapped_column(default_factory=time.time)

    @property
    def is_open(self) -> bool:
        return self.status in OPEN_STATUSES

    @property
    def own_words(self) -> str:
        return self.text if self.written is None else self.written

    @property
    def in_dm(self) -> bool:
        """Whether only the asker sees the answer."""
        return self.surface in (Surface.DM, Surface.INLINE) or is_dm(self.channel)

    @property
    def ledger(self) -> list[str]:
        """The runs whose turns and calls count as this one's."""
        return [self.continues, self.id] if self.continues else [self.id]


class Shown(Base):
    """The message that shows a run's progress."""

    __tablename__ = "progress"
    run: Mapped[str] = mapped_column(sa.ForeignKey(Run.id), primary_key=True)
    channel: Mapped[str]
    ts: Mapped[str]
    """Empty until Slack confirms the post."""


class Turn(Base):
    """A response that made calls. A typed command is a turn that no model wrote."""

    __tablename__ = "turns"
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=new_id)
    run: Mapped[str] = mapped_column(sa.ForeignKey(Run.id), index=True)
    response: Mapped[str]


class CallState(StrEnum):
    PROPOSED = "proposed"
    CONNECTING = "connecting"
    """It waits for the person to connect their account."""
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    UNKNOWN = "unknown"
    REFUSED = "refused"
    DENIED = "denied"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"


NOT_STARTED = (CallState.PROPOSED, CallState.CONNECTING, CallState.WAITING)
OPEN_STATES = (*NOT_STARTED, CallState.RUNNING)


class Call(Base):
    __tablename__ = "calls"
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=new_id)
    run: Mapped[str] = mapped_column(sa.ForeignKey(Run.id), index=True)
    turn: Mapped[str]
    model_call_id: Mapped[str]
    tool: Mapped[str]
    input: Mapped[Json]
    state: Mapped[CallState] = mapped_column(default=CallState.PROPOSED)
    connection: Mapped[str | None] = mapped_column(default=None)
    is_change: Mapped[bool] = mapped_column(default=False)
    """As its tool was sorted when the call was decided."""
    fingerprint: Mapped[str | None] = mapped_column(default=None)
    """Equal for two calls that would do the same thing."""
    approval: Mapped[str | None] = mapped_column(default=None)
    undoes: Mapped[Json | None] = mapped_column(default=None)
    """How the thing must still be, if a click on Undo made this call. The click stands for approval."""
    as_written: Mapped[Json | None] = mapped_column(default=None)
    """For an automation's fixed step: the targets and flows that were approved, and by whom."""

    reason: Mapped[str | None] = mapped_column(default=None)
    row: Mapped[int | None] = mapped_column(default=None)
    needs_dm: Mapped[bool] = mapped_column(default=False)

    result: Mapped[str | None] = mapped_column(default=None)
    warning: Mapped[str | None] = mapped_column(default=None)
    """What the person is told, whatever the model says."""
    withheld: Mapped[bool] = mapped_column(default=False)
    """A list that left out what the person may see but the place may not."""
    before: Mapped[Json | None] = mapped_column(default=None)
    undo: Mapped[Json | None] = mapped_column(default=None)

    @property
    def is_open(self) -> bool:
        return self.state in OPEN_STATES

    @property
    def changed(self) -> bool:
        """Whether it changed something, or may have."""
        return self.is_change and self.state in (CallState.DONE, CallState.UNKNOWN)


_RUN_WITH_KEY = select(Run).where(Run.key == sa.bindparam("key"))
_TURNS = select(Turn).where(Turn.run.in_(sa.bindparam("runs"))).order_by(Turn.id)
_CALLS = select(Call).where(Call.run.in_(sa.bindparam("runs"))).order_by(Call.id)
_CHANGE_OPEN_RUN = Run.__table__.update().where(
    Run.id == sa.bindparam("run_id"), sa.or_(*(Run.status == status for status in OPEN_STATUSES))
)
_MOVE_CALL = Call.__table__.update().where(Call.id == sa.bindparam("call_id"), Call.state == sa.bindparam("was"))
_COUNT_TURNS = sa.select(sa.func.count()).select_from(Turn.__table__).where(Turn.run == sa.bindparam("run_id"))


def change_open_run(tx: Transaction, run_id: str, **values: object) -> bool:
    """False if the run has ended, as it has once the person says stop."""
    return bool(
        tx.connection.execute(_CHANGE_OPEN_RUN, {"run_id": run_id, "updated_at": time.time()} | values).rowcount
    )


def move_call(tx: Transaction, call: Call, state: CallState, **values: object) -> bool:
    """The only way in which a call changes state: False if someone else has moved it since it was read."""
    values["state"] = state
    if not tx.connection.execute(_MOVE_CALL, {"call_id": call.id, "was": call.state} | values).rowcount:
        return False
    for name, value in values.items():
        setattr(call, name, value)
    return True


def calls_of(tx: Transaction, runs: list[str]) -> list[Call]:
    return tx.rows(Call, _CALLS, runs=runs)


def turns_of(tx: Transaction, runs: list[str]) -> list[Turn]:
    return tx.rows(Turn, _TURNS, runs=runs)


def count_turns(tx: Transaction, run_id: str) -> int:
    return int(tx.connection.execute(_COUNT_TURNS, {"run_id": run_id}).scalar_one())


def latest_run(tx: Transaction, conversation: str, principal: str) -> Run | None:
    return tx.first(Run, Run.conversation == conversation, Run.principal == principal, order_by=[Run.id.desc()])


def run_with_key(tx: Transaction, key: str) -> Run | None:
    return next(iter(tx.rows(Run, _RUN_WITH_KEY, key=key)), None)


def newest_id(tx: Transaction) -> str:
    """Of the rows whose order is that of their ids: runs and their turns. With none, a new one."""
    queries = [
        sa.select(each).where(sa.func.length(each) == ID_CHARACTERS).order_by(each.desc()).limit(1)
        for each in (Run.id, Turn.id)
    ]
    return max(filter(None, map(tx.connection.scalar, queries)), default=new_id())
