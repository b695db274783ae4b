"""Runs one request against a SQLite file: JSON in, JSON out. A program, which imports nothing of Behalf's.

SQLite's memory can only be capped for a whole process, and one slow function call cannot be interrupted.
"""

import json
import signal
import sqlite3
import sys
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

HEAP_BYTES = 512 * 2**20
VALUE_BYTES = 16 * 2**20
GRACE_SECONDS = 1
# Nothing spills to disk, so no sort can fill it, and a change that is killed leaves the file as it was.
PRAGMAS = (f"hard_heap_limit={HEAP_BYTES}", "temp_store=MEMORY", "cache_spill=OFF", "foreign_keys=ON")

CHANGES = {sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE}
UNSAFE_FUNCTIONS = {"load_extension", "fts3_tokenizer", "rtreecheck", "sqlite_log"}
JSON_TABLES = ("json_each", "json_tree", "jsonb_each", "jsonb_tree")
OPENS = {"OpenRead", "OpenWrite", "ReopenIdx"}

Json = dict[str, Any]


class Guard:
    """Notes each table that SQLite touches, and denies whatever is not plain reading, or writing if that is wanted."""

    def __init__(self, db: sqlite3.Connection, request: Json) -> None:
        self.touched: set[str] = set()
        self.within: set[str] = set()
        """Views, triggers and CTEs, which SQLite does not tell apart."""
        self.denied = False
        self._db = db
        self._writes = request["writes"]
        self._allowed = set(request["allowed"]) if "allowed" in request else None
        stored = db.execute("SELECT rootpage, tbl_name, type FROM sqlite_master").fetchall()
        self._by_page = {page: name for page, name, _ in stored if page}
        self._stored = {name.lower() for _, name, _ in stored}
        # Connecting to a virtual table reads the schema, so that is done before the authorizer is on.
        self._by_address: dict[str, str] = {}
        for name in [*JSON_TABLES, *(name for page, name, kind in stored if kind == "table" and not page)]:
            with suppress(sqlite3.OperationalError):
                steps = db.execute(f"EXPLAIN SELECT * FROM {quoted(name)}")
                self._by_address.update((step[5], name) for step in steps if step[1] == "VOpen")

    def authorize(self, action: int, first: str | None, second: str | None, schema: str | None, by: str | None) -> int:
        if by:
            self.within.add(by.lower())
        if action == sqlite3.SQLITE_READ or (action in CHANGES and self._writes):
            # A CTE from which no column is taken is reported as if it were a table.
            is_cte = not second and schema is None and (first or "").lower() not in self._stored
            is_fine = is_cte or self._touch(first or "")
        elif action == sqlite3.SQLITE_FUNCTION:
            is_fine = second not in UNSAFE_FUNCTIONS
        elif action == sqlite3.SQLITE_PRAGMA:
            # Full-text search asks for this one.
            is_fine = first == "data_version"
        else:
            is_fine = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_RECURSIVE)
        self.denied |= not is_fine
        return sqlite3.SQLITE_OK if is_fine else sqlite3.SQLITE_DENY

    def compile(self, sql: str) -> None:
        """The authorizer is not told of columns that only USING or NATURAL compares, so read the program too."""
        for _, opcode, _, page, _, address, *_ in self._db.execute(f"EXPLAIN {sql}"):
            if opcode in OPENS or opcode == "VOpen":
                name = (self._by_page.get(page) if opcode in OPENS else self._by_address.get(address)) or "sqlite_"
                is_autoincrement = self._writes and name == "sqlite_sequence"
                self.denied |= not (is_autoincrement or self._touch(name))
        if self.denied:
            raise sqlite3.DatabaseError("not authorized")

    def _touch(self, name: str) -> bool:
        name = name.lower()
        if name not in self._stored or name.startswith("sqlite_"):
            return name in JSON_TABLES
        self.touched.add(name)
        return self._allowed is None or name in self._allowed


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def connect(request: Json) -> sqlite3.Connection:
    """Returns inside a transaction, so the schema that is checked is the one that is used."""
    writes = request["task"] == "run" and request["writes"]
    deadline = time.monotonic() + request["seconds"]
    uri = f"{Path(request['path']).as_uri()}?mode={'rw' if writes else 'ro'}"
    db = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=request["seconds"] / 3, cached_statements=0)
    db.text_factory = lambda stored: stored.decode(errors="replace")
    db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, VALUE_BYTES)
    db.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
    for pragma in (*PRAGMAS, f"query_only={not writes}"):
        db.execute(f"PRAGMA {pragma}")
    db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
    return db


def definitions(db: sqlite3.Connection) -> dict[str, str]:
    """Each view's and virtual table's SQL, and an empty text for each ordinary table."""
    return dict(db.execute("SELECT name, iif(rootpage, '', sql) FROM sqlite_master WHERE type IN ('table', 'view')"))


def describe(db: sqlite3.Connection, _request: Json) -> Json:
    stored, columns = definitions(db), {}
    for name in stored:
        with suppress(sqlite3.OperationalError):
            found = db.execute("SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1", [name])
            columns[name] = found.fetchall()
    return {"definitions": stored, "columns": columns}


def reach(db: sqlite3.Connection, request: Json) -> Json:
    stored, guard, error = definitions(db), Guard(db, request), None
    db.set_authorizer(guard.authorize)
    try:
        guard.compile(request["sql"])
    except (sqlite3.Error, ValueError) as failure:
        error = complaint(failure, request)
    views = (name for name in stored if stored[name] and name.lower() in guard.within)
    touched = [*guard.touched, *views]
    return {"definitions": stored, "touched": touched, "denied": guard.denied, "error": error}


def run(db: sqlite3.Connection, request: Json) -> Json:
    guard, began = Guard(db, request), time.monotonic()
    db.set_authorizer(guard.authorize)
    try:
        guard.compile(request["sql"])
        cursor = db.execute(request["sql"])
        answer: Json = {"columns": [each[0][: request["cell"]] for each in cursor.description or ()]}
        answer |= first_rows(cursor, request, began)
        if request["writes"] and not guard.denied:
            # A change is only complete once all that it returns has been fetched.
            deque(cursor, maxlen=0)
            db.set_authorizer(None)
            # A view's rows are changed by its triggers, which only the total counts.
            (answer["changed"],) = db.execute("SELECT iif(changes(), changes(), total_changes())").fetchone()
            # From here on it must not be cut short, so that death by the alarm always means that nothing changed.
            signal.setitimer(signal.ITIMER_REAL, 0)
            db.set_progress_handler(None, 0)
            db.commit()
    except (sqlite3.Error, MemoryError) as failure:
        answer = {"error": complaint(failure, request)}
    return answer | {"denied": guard.denied}


def first_rows(cursor: sqlite3.Cursor, request: Json, began: float) -> Json:
    def cut(value: object) -> object:
        shown = f"\\x{value[: request['cell']].hex()}" if isinstance(value, bytes) else value
        return shown[: request["cell"] + 1] if isinstance(shown, str) else shown

    rows, size, enough_at = [], 0, began + request["seconds"] / 2
    for row in cursor:
        rows.append([cut(value) for value in row])
        is_late = len(rows) > request["shown_rows"] and time.monotonic() > enough_at
        if len(rows) > request["rows"] or size > request["characters"] or is_late:
            return {"rows": rows, "is_cut": True}
        size += sum(len(str(cell)) + 1 for cell in rows[-1])
    return {"rows": rows}


def complaint(failure: Exception, request: Json) -> str:
    """Raises it again if it is not about the statement."""
    if getattr(failure, "sqlite_errorname", "").startswith(("SQLITE_INTERRUPT", "SQLITE_BUSY", "SQLITE_IOERR")):
        raise failure
    if isinstance(failure, MemoryError):
        return f"it needs more than the limit of {HEAP_BYTES // 2**20} MB of memory"
    return str(failure)[: request["cell"]]


def main() -> None:
    request = json.load(sys.stdin)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, request["seconds"] + GRACE_SECONDS)
    try:
        db = connect(request)
        try:
            task = {"describe": describe, "reach": reach, "run": run}[request["task"]]
            # In the task's own transaction, since the path can come to lead to Behalf's database at any moment.
            is_refused = definitions(db).keys() >= set(request["refused"])
            answer = {"trouble": "refused"} if is_refused else task(db, request)
        finally:
            db.close()
    except sqlite3.Error as failure:
        answer = {"trouble": failure.sqlite_errorname}
    sys.stdout.write(json.dumps(answer))


if __name__ == "__main__":
    main()
