"""A SQLite file. `sqlite_process` opens it; here its findings are followed through views and virtual tables."""

import json
import os
import re
import signal
import sys
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from sqlalchemy.dialects import sqlite

from bot.connections.databases.engine import (
    BEHALFS_TABLES,
    LOST_COMMIT,
    OWN_DATABASE,
    Described,
    Engine,
    Outcome,
    Reach,
    Statement,
    Table,
    TooSlow,
    Unreachable,
    require,
)
from bot.connections.databases.mentions import Mentions, words
from bot.connections.databases.parser import sources_of_view
from bot.errors import OutcomeUnknown, Problem
from storage.base import Json

PROGRAM = Path(__file__).with_name("sqlite_process.py")
INHERITED = ("LD_LIBRARY_PATH", "TZ")
DENIED = (
    "The statement does more than use ordinary tables and views, or reached one that it wasn't cleared for. "
    "SQLite's own tables, a search index's inner tables, pragmas and other files are closed. Nothing was changed."
)
CAUSES = {
    "SQLITE_CANTOPEN": "its file is missing, or Behalf may not open it",
    "SQLITE_NOTADB": "its file is not a SQLite database",
    "SQLITE_BUSY": "another program has locked it",
    "SQLITE_READONLY": "Behalf may not write to its file or folder",
}

_SHADOW = re.compile(r"(.*)_(?:content|data|idx|docsize|config|segments|segdir|stat|node|parent|rowid)", re.DOTALL)
# These tell of every table, so no rule on one would hold.
_REVEALING = {"dbstat", "sqlite_dbpage", "sqlite_dbdata"}
_quoted = sqlite.dialect().identifier_preparer.quote


class Sqlite(Engine):
    dialect = "sqlite"

    def describe(self) -> list[Described]:
        answer = self._ask("describe")
        schema = _Schema(answer["definitions"])
        reaches = {name: schema.behind([name]) for name in answer["columns"] if not schema.is_closed(name)}
        return [
            Described(
                Table("main", name),
                f"main.{_quoted(name)}",
                schema.is_view(name),
                ", ".join(f"{_quoted(column)} {kind}".strip() for column, kind in answer["columns"][name]),
                _tables(names),
            )
            for name, names in reaches.items()
            if not any(map(schema.is_closed, names))
        ]

    def reach(self, statement: Statement) -> Reach:
        _, names, error = self._inspect(statement)
        return Reach(_tables(names), is_valid=error is None)

    def run(self, statement: Statement, may_touch: Callable[[Table], bool]) -> Outcome:
        schema, names, error = self._inspect(statement)
        require(may_touch, _tables(names))
        if error is not None:
            return Outcome(_tables(names), error=error)
        answer = self._ask("run", sql=statement.sql, writes=statement.writes, allowed=schema.with_shadows(names))
        return Outcome(_tables(names), **answer)

    def _inspect(self, statement: Statement) -> tuple["_Schema", set[str], str | None]:
        answer = self._ask("reach", sql=statement.sql, writes=statement.writes)
        schema = _Schema(answer["definitions"])
        named = (
            {each.name for each in statement.named} if statement.is_parsed else schema.mentions.within(statement.sql)
        )
        # SQLite stops at the first mistake, and what it says of it can be about a table that it has not reported.
        mentioned = schema.mentions.within(statement.sql) if answer["error"] else ()
        names = schema.behind([*named, *mentioned, *answer["touched"]])
        if any(map(schema.is_closed, named | names)):
            raise Problem(DENIED)
        return schema, names, answer["error"]

    def _ask(self, task: str, **details: object) -> Json:
        path = self._url.removeprefix("sqlite:///")
        request = {"task": task, "path": path, "refused": list(BEHALFS_TABLES), **asdict(self._limits), **details}
        environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
        command = [sys.executable, "-I", "-S", str(PROGRAM)]
        with (
            Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment, text=True) as process,
            self._interrupt.by(process.kill),
        ):
            output, _ = process.communicate(json.dumps(request))
        answer: Json = json.loads(output) if process.returncode == 0 else {"trouble": "a crash"}
        trouble = answer.get("trouble", "")
        if process.returncode == -signal.SIGALRM or trouble == "SQLITE_INTERRUPT":
            raise TooSlow(self._limits)
        if task == "run" and details["writes"] and trouble.startswith(("a crash", "SQLITE_IOERR")):
            raise OutcomeUnknown(LOST_COMMIT)
        if trouble == "refused":
            raise Problem(OWN_DATABASE)
        if trouble:
            causes = (cause for code, cause in CAUSES.items() if trouble.startswith(code))
            raise Unreachable(next(causes, "its file can't be read"))
        if answer.pop("denied", False):
            raise Problem(DENIED)
        return answer


class _Schema:
    """Names are in lower case, as SQLite ignores their case."""

    def __init__(self, definitions: dict[str, str]) -> None:
        self._sql: dict[str, str] = {}
        for name, sql in definitions.items():
            # SQLite folds only ASCII, so two of its names can be one of ours.
            self._sql[name.lower()] = "\n;".join(filter(None, [self._sql.get(name.lower()), sql]))
        self._sources: dict[str, set[str]] = {}
        self.mentions = Mentions((name, name) for name in self._sql)

    def is_view(self, name: str) -> bool:
        return self._sql[name.lower()].startswith("CREATE VIEW")

    def is_closed(self, name: str) -> bool:
        name = name.lower()
        is_revealing = not _REVEALING.isdisjoint(words(self._sql.get(name, name)))
        return is_revealing or name.startswith("sqlite_") or self._owner(name) != name

    def behind(self, names: Iterable[str]) -> set[str]:
        """These names, and what they are made from: a view's tables, or the table that a search index copies."""
        found: set[str] = set()
        pending = {name.lower() for name in names}
        while pending:
            name = self._owner(pending.pop())
            if name not in found:
                found.add(name)
                pending |= self._sources_of(name)
        return found

    def with_shadows(self, names: set[str]) -> list[str]:
        return [name for name in self._sql if self._owner(name) in names]

    def _sources_of(self, name: str) -> set[str]:
        if not (sql := self._sql.get(name)):
            return set()
        if name not in self._sources:
            self._sources[name] = self.mentions.within(sources_of_view(sql) if self.is_view(name) else sql)
        return self._sources[name]

    def _owner(self, name: str) -> str:
        """A virtual table keeps its data in shadow tables, which are named after it."""
        shadow = _SHADOW.fullmatch(name)
        is_shadow = shadow and self._sql.get(shadow[1], "").startswith("CREATE VIRTUAL")
        return shadow[1] if shadow and is_shadow and not self._sql.get(name) else name


def _tables(names: Iterable[str]) -> frozenset[Table]:
    return frozenset(Table("main", name) for name in names)
