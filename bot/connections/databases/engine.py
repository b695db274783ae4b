"""What SQLite and PostgreSQL each provide. All of it blocks, so it is called in a thread."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from bot.errors import Problem

BEHALFS_TABLES = {"policy_state", "grants", "rules", "approvals", "records"}
OWN_DATABASE = "That is Behalf's own database, or a copy of one. It holds everyone's requests, so it can't be used."
LOST_COMMIT = "I lost the database while it was committing."


@dataclass(frozen=True)
class Limits:
    rows: int = 200
    cell: int = 2_000
    characters: int = 50_000
    seconds: float = 15
    kept_rows: int = 250_000
    kept_cell: int = 100_000
    kept_bytes: int = 20_000_000
    """A query's result within these is kept whole, however little of it is shown."""
    shown_rows: int = 200
    """Once it has more than these, a query stops fetching at half its time, so that a slow one still answers."""

    @property
    def for_keeping(self) -> "Limits":
        return replace(self, rows=self.kept_rows, cell=self.kept_cell, characters=self.kept_bytes, shown_rows=self.rows)


class Table(NamedTuple):
    """A table or a view."""

    schema: str
    name: str


@dataclass(frozen=True)
class Statement:
    sql: str
    writes: bool
    named: frozenset[Table] = frozenset()
    """The tables that the parser saw. The schema is empty where the statement gives none."""
    is_parsed: bool = True
    """If only the database can read it, every table that its text mentions counts as touched."""
    action: str = ""
    """What a change does, in words, such as `Delete every row of orders`."""


@dataclass(frozen=True)
class Reach:
    """Every table that a statement would touch."""

    tables: frozenset[Table]
    is_valid: bool
    is_guessed: bool = False
    """The tables were found in its text alone, so it may touch no other without a new decision."""


@dataclass(frozen=True)
class Outcome:
    tables: frozenset[Table]
    columns: list[str] = field(default_factory=list)
    rows: list[list[str | int | float | None]] = field(default_factory=list)
    """Up to one row more than the limits allow, and one character more in a cell, so that a cut shows."""
    is_cut: bool = False
    """There may be further rows."""
    typed_columns: frozenset[int] = frozenset()
    """The positions of columns whose texts stand for numbers, dates or truth values."""
    changed: int = 0
    error: str | None = None
    """In the database's own words, which can quote data."""


@dataclass(frozen=True)
class Described:
    table: Table
    spelled: str
    """Its name as a statement must write it."""
    is_view: bool
    columns: str
    tables: frozenset[Table]
    """What reading it would touch."""


class Unreachable(Exception):
    """Raised with the cause, in our own words: a driver's can quote the URL."""


class TooSlow(Problem):
    def __init__(self, limits: Limits) -> None:
        super().__init__(f"I stopped the statement at the limit of {limits.seconds:g} seconds. Nothing was changed.")


class OutOfBounds(Problem):
    def __init__(self) -> None:
        super().__init__("The statement reached a table that it wasn't cleared for. Nothing was changed or returned.")


class Interrupt:
    """Lets the event loop cut short what a thread is waiting for."""

    def __init__(self) -> None:
        self.is_wanted = False
        self._cut: Callable[[], None] | None = None
        self._lock = threading.Lock()

    def now(self) -> None:
        with self._lock, suppress(OSError):
            self.is_wanted = True
            if self._cut:
                self._cut()

    @contextmanager
    def by(self, cut: Callable[[], None]) -> Iterator[None]:
        """`cut` must not block. It is called only inside the block, at once if the interrupt came earlier."""
        self._cut = cut
        if self.is_wanted:
            self.now()
        try:
            yield
        finally:
            with self._lock:
                self._cut = None


class Engine(ABC):
    """Each method opens a connection of its own, and raises `Problem` in words that hold none of the data."""

    dialect: str

    def __init__(self, url: str, limits: Limits, interrupt: Interrupt) -> None:
        self._url = url
        self._limits = limits
        self._interrupt = interrupt

    @abstractmethod
    def describe(self) -> list[Described]:
        """The tables and views that could be read."""

    @abstractmethod
    def reach(self, statement: Statement) -> Reach:
        """Runs nothing. The database's complaint about an invalid statement is not given: it can name columns."""

    @abstractmethod
    def run(self, statement: Statement, may_touch: Callable[[Table], bool]) -> Outcome:
        """Does not rely on the parser. Raises `OutcomeUnknown` if a commit got no answer."""


def refuse_behalfs_own(table_names: Iterable[str]) -> None:
    """This is checked at every use, since a path or a host name can come to lead somewhere else."""
    if BEHALFS_TABLES.issubset(table_names):
        raise Problem(OWN_DATABASE)


def require(may_touch: Callable[[Table], bool], tables: Iterable[Table]) -> None:
    if not all(map(may_touch, tables)):
        raise OutOfBounds
