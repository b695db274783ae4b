"""Who may do what: agents, grants, rules, trusted bots, and projects with their shares."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from policy.facts import Approvers, Effect, Mode, Rule, Setting
from policy.resources import Resource
from storage.base import Base, Json
from storage.transaction import Transaction

DEFAULT_AGENT = "default"


class PolicyState(Base):
    """This table has one row, whose version rises with every change to the tables of this module."""

    __tablename__ = "policy_state"
    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    version: Mapped[int]
    last_rule: Mapped[int]
    paused: Mapped[bool]


class Agent(Base):
    __tablename__ = "agents"
    name: Mapped[str] = mapped_column(primary_key=True)
    draft: Mapped[bool] = mapped_column(default=False)
    """Only admins can try it."""
    service: Mapped[bool] = mapped_column(default=False)
    """It acts as itself, and holds only what is shared with it."""
    mode: Mapped[Mode] = mapped_column(default=Mode.STANDARD)
    model: Mapped[str | None] = mapped_column(default=None)
    instructions: Mapped[str] = mapped_column(default="")
    skills: Mapped[Json] = mapped_column(default_factory=dict)
    guidance: Mapped[str] = mapped_column(default="")
    """What the admins tell auto mode's reviewer."""
    approvers: Mapped[Json | None] = mapped_column(default=None)
    max_steps: Mapped[int] = mapped_column(default=200)
    max_tokens: Mapped[int] = mapped_column(default=3_000_000)
    max_seconds: Mapped[int] = mapped_column(default=900)
    max_cost: Mapped[float | None] = mapped_column(default=None)
    max_daily_cost: Mapped[float | None] = mapped_column(default=None)
    """Read it through `daily_limit`, since one agent's binds the others."""

    @property
    def named_approvers(self) -> Approvers | None:
        return approvers_from(self.approvers) if self.approvers else None

    @property
    def can_be_chosen(self) -> bool:
        return not self.draft and not self.service


class AgentChoice(Base):
    __tablename__ = "agent_choices"
    place: Mapped[str] = mapped_column(primary_key=True)
    """Where the choice holds: a channel, a person's DMs, or a Try it thread."""
    agent: Mapped[str]
    """It may have been removed. Then nobody answers there, since another agent may have more tools."""


class Price(Base):
    """US dollars for a million tokens."""

    __tablename__ = "prices"
    model: Mapped[str] = mapped_column(primary_key=True)
    input: Mapped[float]
    output: Mapped[float]


class GrantedTool(Base):
    __tablename__ = "grants"
    agent: Mapped[str] = mapped_column(sa.ForeignKey(Agent.name), primary_key=True)
    connection: Mapped[str] = mapped_column(primary_key=True)
    who: Mapped[str] = mapped_column(primary_key=True)
    tool: Mapped[str] = mapped_column(primary_key=True)
    setting: Mapped[Setting] = mapped_column(default=Setting.UNSET)
    own_setting: Mapped[Setting | None] = mapped_column(default=None)
    """What it said before every grant of the tool was made stricter at once. Undoing that brings it back."""


class KnownTool(Base):
    """A built-in tool that the installation began with, or that its admins have been told of."""

    __tablename__ = "known_tools"
    name: Mapped[str] = mapped_column(primary_key=True)


class StoredRule(Base):
    __tablename__ = "rules"
    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    effect: Mapped[Effect]
    action: Mapped[str]
    kind: Mapped[str]
    value: Mapped[str]
    who: Mapped[str]
    personal: Mapped[bool]
    exact: Mapped[bool] = mapped_column(default=False)
    approvers: Mapped[Json | None] = mapped_column(default=None)

    def as_rule(self) -> Rule:
        pattern, approvers = Resource(self.kind, self.value), approvers_from(self.approvers) if self.approvers else None
        return Rule(self.id, self.effect, self.action, pattern, self.who, self.personal, self.exact, approvers)


class TrustedBot(Base):
    __tablename__ = "trusted_bots"
    id: Mapped[str] = mapped_column(primary_key=True)
    """The user id of its account in Slack."""


class Project(Base):
    __tablename__ = "projects"
    name: Mapped[str] = mapped_column(primary_key=True)
    owner: Mapped[str | None]
    """A user id or `operator`. The admins manage a project that has no owner."""
    last_task: Mapped[int] = mapped_column(default=0)


class Level(StrEnum):
    READ = "read"
    EDIT = "edit"


class Share(Base):
    __tablename__ = "shares"
    project: Mapped[str] = mapped_column(sa.ForeignKey(Project.name), primary_key=True)
    who: Mapped[str] = mapped_column(primary_key=True)
    level: Mapped[Level]


_state = PolicyState.__table__
_VERSION = sa.select(_state.c.version)
_NEXT_VERSION = _state.update().values(version=_state.c.version + 1).returning(_state.c.version)


def version(tx: Transaction) -> int:
    return int(tx.connection.execute(_VERSION).scalar_one())


def next_version(tx: Transaction) -> int:
    """Call this before changing policy. It voids every decision that is taken but not yet claimed."""
    return int(tx.connection.execute(_NEXT_VERSION).scalar_one())


def granted_tools(tx: Transaction) -> list[GrantedTool]:
    """In the order in which they are listed, with the default agent's first."""
    agent = GrantedTool.agent
    return tx.all(
        GrantedTool, order_by=[agent != DEFAULT_AGENT, agent, GrantedTool.connection, GrantedTool.who, GrantedTool.tool]
    )


def add_rule(tx: Transaction, **row: Any) -> tuple[int, bool]:
    """Returns its number and whether it is new. No number is used twice, so each on the record means one rule."""
    if same := tx.first(StoredRule, *(getattr(StoredRule, name) == value for name, value in row.items())):
        return same.id, False
    bump = _state.update().values(last_rule=_state.c.last_rule + 1).returning(_state.c.last_rule)
    number = int(tx.connection.execute(bump).scalar_one())
    tx.insert(StoredRule(id=number, **row))
    return number, True


def daily_limit(agent: Agent, agents: Iterable[Agent]) -> float | None:
    """People can change agents, so they have one limit: the lowest of any. A service agent has its own."""
    binding = [agent] if agent.service else [each for each in agents if not each.service]
    return min((each.max_daily_cost for each in binding if each.max_daily_cost), default=None)


def needs_price(agent: Agent, default: Agent) -> bool:
    """A daily limit that is set on `default` is meant for every agent, so none may spend uncounted."""
    return bool(agent.max_cost or agent.max_daily_cost or (default.max_daily_cost and not agent.service))


def approvers_from(stored: Json) -> Approvers:
    return Approvers(tuple(stored["who"]), stored["second_person"], stored["channel"])
