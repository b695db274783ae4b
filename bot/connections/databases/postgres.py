"""A PostgreSQL database. What is vetted is the server's own parse tree, so a fooled parser changes nothing."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import psycopg
from psycopg.pq import ExecStatus

from bot.connections.databases.engine import (
    LOST_COMMIT,
    Described,
    Engine,
    Outcome,
    Reach,
    Statement,
    Table,
    TooSlow,
    require,
)
from bot.connections.databases.parser import blanked
from bot.connections.databases.postgres_catalog import Catalog, Change
from bot.connections.databases.postgres_session import Session, answer, configure, session
from bot.errors import OutcomeUnknown, Problem

COLUMNS = """
SELECT c.oid, format('%%s.%%I', c.relnamespace::regnamespace, c.relname),
  string_agg(quote_ident(a.attname) || ' ' || format_type(a.atttypid, a.atttypmod), ', ' ORDER BY a.attnum)
FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
WHERE c.oid = ANY(%s::oid[]) AND NOT c.relispartition AND c.relpersistence != 't'
  AND has_schema_privilege(c.relnamespace, 'USAGE') AND has_column_privilege(c.oid, a.attnum, 'SELECT')
GROUP BY c.oid"""
# Every word that means something in this database, with the names that PostgreSQL makes up itself.
WORDS = """
SELECT word FROM pg_get_keywords() UNION SELECT nspname FROM pg_namespace UNION SELECT relname FROM pg_class
UNION SELECT attname FROM pg_attribute UNION SELECT typname FROM pg_type UNION SELECT conname FROM pg_constraint
UNION SELECT unnest(proargnames || proname::text) FROM pg_proc UNION SELECT collname FROM pg_collation
UNION SELECT unnest(ARRAY['excluded', 'column' || n, 'f' || n]) FROM generate_series(1, 100) AS n"""
LOCKS = "SELECT relation, mode FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation'"
# Unlike locks, these counts outlast an error. A scan of an index counts for the index.
ACTIVITY = """
SELECT coalesce(i.indrelid, c.oid), sum(pg_stat_get_xact_numscans(c.oid) + pg_stat_get_xact_blocks_fetched(c.oid))
FROM pg_class c LEFT JOIN pg_index i ON i.indexrelid = c.oid
WHERE pg_stat_get_xact_numscans(c.oid) + pg_stat_get_xact_blocks_fetched(c.oid) > 0 GROUP BY 1"""
# Rows and errors are cut on the server: one cell can be a gigabyte, and so can an error that quotes it.
RUN = """
DO $$
DECLARE
  job json := current_setting('behalf.job');
  max_rows int := job->>'rows';
  room bigint := job->>'characters';
  shown_rows int := job->>'shown_rows';
  only_reads boolean := job->>'only_reads';
  enough_at timestamptz := clock_timestamp() + make_interval(secs => (job->>'seconds')::float / 2);
  cells text[];
  kept json[] := '{}';
  total bigint := 0;
  is_full boolean := false;
BEGIN
  IF (job->>'has_rows')::boolean THEN
    FOR cells IN EXECUTE job->>'sql' LOOP
      total := total + 1;
      CONTINUE WHEN is_full;
      kept := kept || to_json(cells);
      is_full := total > max_rows OR room < 0 OR (total > shown_rows AND clock_timestamp() > enough_at);
      EXIT WHEN is_full AND only_reads;
      -- What is kept whole is counted in the bytes that it takes to send.
      room := room - CASE WHEN max_rows > shown_rows THEN octet_length(to_json(cells)::text)
        ELSE length(array_to_string(cells, '')) END;
    END LOOP;
  ELSE
    EXECUTE job->>'sql';
    GET DIAGNOSTICS total = ROW_COUNT;
  END IF;
  SET CONSTRAINTS ALL IMMEDIATE;
  PERFORM set_config('behalf.job', json_build_object('rows', kept, 'is_cut', is_full, 'changed', total)::text, true);
EXCEPTION WHEN OTHERS THEN
  PERFORM set_config('behalf.job', json_build_object('error', left(SQLERRM, (job->>'cell')::int))::text, true);
END $$"""

_TYPE_NAMES = (
    "bool",
    "int2",
    "int4",
    "int8",
    "float4",
    "float8",
    "numeric",
    "date",
    "time",
    "timestamp",
    "timestamptz",
)
_TYPED = {psycopg.postgres.types[name].oid for name in _TYPE_NAMES}
# Blanking the numbers in `GROUP BY 1, 2` or `ORDER BY 2` can cause these.
_ABOUT_POSITIONS = (psycopg.errors.GroupingError, psycopg.errors.InvalidColumnReference)
_SELECT = "1"
_CHANGES = {"2": Change.UPDATE, "3": Change.INSERT, "4": Change.DELETE}
_QUERY = re.compile(r"\{QUERY\s+:commandType\s+(\d+)")
# This also finds each branch of a MERGE.
_COMMAND = re.compile(r":commandType\s+(\d+)")
_UTILITY = re.compile(r":utilityStmt\s+[^<\s]")
_UPSERT = re.compile(r"\{ONCONFLICTEXPR\s+:action\s+2")


@dataclass(frozen=True)
class _Parsed:
    tree: str
    columns: list[str]
    error: psycopg.Error | None
    typed_columns: frozenset[int] = frozenset()


class Postgres(Engine):
    dialect = "postgres"

    def describe(self) -> list[Described]:
        with session(self._url, self._limits, self._interrupt) as db:
            catalog = Catalog(db)
            relations = {oid: each for oid, each in catalog.relations.items() if not each.is_system}
            catalog.load_views(oid for oid, each in relations.items() if each.is_view)
            described = []
            for oid, spelled, columns in db.execute(COLUMNS, [list(relations)]):
                with suppress(Problem):
                    tables = catalog.tables(catalog.read_by(oids=[oid]))
                    described.append(Described(relations[oid].table, spelled, relations[oid].is_view, columns, tables))
            return described

    def reach(self, statement: Statement) -> Reach:
        """The server may log what it is sent, and the call is not allowed yet, so it gets none of the values."""
        with session(self._url, self._limits, self._interrupt) as db:
            parsed = self._parse(db, blanked(statement.sql, {word.lower() for (word,) in db.execute(WORDS)}))
            is_valid = parsed.error is None or isinstance(parsed.error, _ABOUT_POSITIONS)
            return Reach(_reached(db, Catalog(db), statement, parsed), is_valid, is_guessed=parsed.error is not None)

    def run(self, statement: Statement, may_touch: Callable[[Table], bool]) -> Outcome:
        with session(self._url, self._limits, self._interrupt, writes=statement.writes) as db:
            # Behind a connection pool, the counts may not start at zero.
            before = set(db.execute(ACTIVITY))
            # Parsing takes locks, so no view that is vetted here can be replaced before it is used.
            parsed = self._parse(db, statement.sql)
            catalog = Catalog(db)
            tables = _reached(db, catalog, statement, parsed)
            require(may_touch, tables)
            error = self._complaint(parsed.error) if parsed.error else None
            outcome = self._execute(db, statement, parsed) if error is None else Outcome(tables, error=error)
            tables |= catalog.tables(oid for oid, _ in {*db.execute(LOCKS), *db.execute(ACTIVITY)} - before)
            require(may_touch, tables)
            if statement.writes and outcome.error is None:
                outcome = self._commit(db, outcome)
            return replace(outcome, tables=tables)

    def _parse(self, db: Session, sql: str) -> _Parsed:
        """It uses the extended protocol, which takes one statement only. Nothing is planned, as that runs functions."""
        trees: list[str] = []

        def keep(notice: psycopg.errors.Diagnostic) -> None:
            if (detail := notice.message_detail or "").lstrip("(").startswith("{QUERY"):
                trees.append(detail)

        db.execute("SAVEPOINT parsing")
        _log_if_allowed(db, "fatal")
        configure(db, debug_print_parse="on", debug_pretty_print="off", client_min_messages="log")
        db.add_notice_handler(keep)
        db.pgconn.send_prepare(b"", sql.encode())
        result = answer(db)
        db.remove_notice_handler(keep)
        if result.status != ExecStatus.COMMAND_OK:
            error = psycopg.errors.error_from_result(result)
            db.execute("ROLLBACK TO parsing")
            if isinstance(error, psycopg.errors.QueryCanceled):
                raise TooSlow(self._limits)
            return _Parsed("", [], error)
        db.pgconn.send_describe_prepared(b"")
        shape = answer(db)
        configure(db, debug_print_parse="off", client_min_messages="error")
        _log_if_allowed(db, None)
        columns = [(shape.fname(at) or b"").decode() for at in range(shape.nfields)]
        typed = frozenset(at for at in range(shape.nfields) if shape.ftype(at) in _TYPED)
        return _Parsed(" ".join(trees), columns, None, typed)

    def _execute(self, db: Session, statement: Statement, parsed: _Parsed) -> Outcome:
        limits, sql = self._limits, statement.sql
        if parsed.columns:
            # It has parsed on its own, so it cannot close these brackets.
            names = [f"c{at}" for at in range(len(parsed.columns))]
            cells = ", ".join(f"left({name}::text, {limits.cell + 1})" for name in names)
            limit = "ALL" if statement.writes else limits.rows + 1
            sql = f"WITH asked({', '.join(names)}) AS (\n{sql}\n) SELECT ARRAY[{cells}] FROM asked LIMIT {limit}"
        job = {"sql": sql, "has_rows": bool(parsed.columns), "only_reads": not statement.writes}
        configure(db, **{"behalf.job": json.dumps(vars(limits) | job)})
        try:
            with db.transaction():
                db.execute(RUN)
        except psycopg.Error as error:
            if db.broken or isinstance(error, psycopg.errors.QueryCanceled):
                raise
            return Outcome(frozenset(), error=self._complaint(error))
        [(report,)] = db.execute("SELECT current_setting('behalf.job')::json")
        return Outcome(frozenset(), parsed.columns, typed_columns=parsed.typed_columns, **report)

    def _commit(self, db: Session, outcome: Outcome) -> Outcome:
        try:
            db.commit()
        except psycopg.Error as error:
            if db.broken or error.sqlstate is None:
                raise OutcomeUnknown(LOST_COMMIT) from None
            return Outcome(outcome.tables, error=self._complaint(error))
        return outcome

    def _complaint(self, error: psycopg.Error) -> str:
        return " ".join(filter(None, [error.diag.message_primary, error.diag.message_hint]))[: self._limits.cell]


def _log_if_allowed(db: Session, level: str | None) -> None:
    """A parse tree goes to the server's log too, unless the role may turn that down. `None` restores the level."""
    is_grantable = db.info.server_version >= 150_000
    allowed = (
        "has_parameter_privilege('log_min_messages', 'SET')" if is_grantable else "current_setting('is_superuser')"
    )
    db.execute(f"SELECT set_config('log_min_messages', %s, true) WHERE {allowed}::boolean", [level])


def _reached(db: Session, catalog: Catalog, statement: Statement, parsed: _Parsed) -> frozenset[Table]:
    named = [catalog.find(table) for table in statement.named]
    oids = {each for each in named if isinstance(each, int)}
    # The server's complaint could be about any table that the text mentions.
    is_doubtful = parsed.error is not None or not statement.is_parsed
    mentioned = catalog.read_by(oids=catalog.mentions.within(statement.sql), vet=False) if is_doubtful else set()
    if parsed.error is not None:
        oids = catalog.read_by(oids=oids) | mentioned
        return catalog.tables(oids) | {each for each in named if isinstance(each, Table)}
    changes = _changes(parsed.tree, writes=statement.writes)
    oids = catalog.read_by(parsed.tree, oids) | mentioned
    # The locks also show what rewriting rules and row security have brought in.
    locks = [(oid, mode) for oid, mode in db.execute(LOCKS) if catalog.tables([oid])]
    oids |= catalog.read_by(oids=[oid for oid, _ in locks], vet=False)
    if changes:
        oids |= catalog.changed_by([oid for oid, mode in locks if mode == "RowExclusiveLock"], changes)
    return catalog.tables(oids)


def _changes(tree: str, *, writes: bool) -> set[Change]:
    """Raises `Problem` unless the tree holds only queries or, with `writes`, queries and exactly one change."""
    queries = _QUERY.findall(tree)
    if not queries or _UTILITY.search(tree) or sum(each != _SELECT for each in queries) != int(writes):
        raise Problem(f"PostgreSQL does not take that for one plain {'change of rows' if writes else 'SELECT'}.")
    changes = {_CHANGES[command] for command in _COMMAND.findall(tree) if command in _CHANGES}
    return changes | {Change.UPDATE} if _UPSERT.search(tree) else changes
