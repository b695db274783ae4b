"""Who may do what: agents, grants, rules, and projects with their shares."""

from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from policy.facts import Effect, Mode, Setting
from storage.base import Base
from storage.transaction import Transaction

DEFAULT_AGENT = "default"


class PolicyState(Base):
    """One row. Its version moves with every change to the tables of this module."""

    __tablename__ = "policy_state"
    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    version: Mapped[int]
    last_rule: Mapped[int]


class Agent(Base):
    __tablename__ = "agents"
    name: Mapped[str] = mapped_column(primary_key=True)
    mode: Mapped[Mode]
    max_steps: Mapped[int]
    max_tokens: Mapped[int]


class GrantedTool(Base):
    __tablename__ = "grants"
    agent: Mapped[str] = mapped_column(sa.ForeignKey(Agent.name), primary_key=True)
    connection: Mapped[str] = mapped_column(primary_key=True)
    who: Mapped[str] = mapped_column(primary_key=True)
    tool: Mapped[str] = mapped_column(primary_key=True)
    setting: Mapped[Setting] = mapped_column(default=Setting.UNSET)


class StoredRule(Base):
    __tablename__ = "rules"
    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    effect: Mapped[Effect]
    action: Mapped[str]
    kind: Mapped[str]
    value: Mapped[str]
    who: Mapped[str]
    personal: Mapped[bool]


class Project(Base):
    __tablename__ = "projects"
    name: Mapped[str] = mapped_column(primary_key=True)
    owner: Mapped[str | None]
    """A user id, `operator`, or nobody: then the admins manage it."""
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
_HELD_VERSION = _VERSION.with_for_update(read=True)
_NEXT_VERSION = _state.update().values(version=_state.c.version + 1).returning(_state.c.version)


def version(tx: Transaction) -> int:
    return int(tx.connection.execute(_VERSION).scalar_one())


def hold_version(tx: Transaction) -> int:
    """The version, which nobody can then move before this transaction ends."""
    return int(tx.connection.execute(_HELD_VERSION).scalar_one())


def next_version(tx: Transaction) -> int:
    """Call this before changing policy. It voids every decision that is taken but not yet claimed."""
    return int(tx.connection.execute(_NEXT_VERSION).scalar_one())


def next_rule_number(tx: Transaction) -> int:
    """Never used twice, so that a number on the record always means one rule."""
    bump = _state.update().values(last_rule=_state.c.last_rule + 1).returning(_state.c.last_rule)
    return int(tx.connection.execute(bump).scalar_one())
