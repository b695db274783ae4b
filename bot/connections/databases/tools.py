"""A database's tools: its schema, a query and, if the operator allows writes, a change."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

from pydantic import Field

from bot.access.audiences import THE_WORLD
from bot.connections.databases.engine import Engine, Interrupt, Limits, Reach, Statement, Table, Unreachable
from bot.connections.databases.results import as_csv, rows_text, schema_text
from bot.connections.databases.urls import engine_for
from bot.connections.vault import Vault
from bot.errors import Problem
from bot.slots import Slots
from bot.tools.tool import Caller, Input, NewFile, Plan, Query, Remote, Result, Tool, tool
from bot.wording import counted
from policy.facts import Effect, Kind
from policy.resources import Resource, fold, resource
from policy.sources import Sources
from storage.connections import Connection
from storage.content import Excerpt, Text

T = TypeVar("T")

LIMITS = Limits()
CALLS_AT_ONCE = 8

# These are kept by connection, since its tools are made anew with each change of policy.
_slots: WeakValueDictionary[str, Slots] = WeakValueDictionary()


class Filter(Input):
    table: str = Field("", max_length=200, description="Part of a name. Leave out for all tables.")


class Sql(Input):
    sql: str = Field(min_length=1, max_length=20_000)


def database_tools(connection: Connection, vault: Vault, limits: Limits = LIMITS) -> list[Tool]:
    database = _Database(connection, vault, limits)
    declare = partial(tool, connection.name, prefixed=True, uses_credentials=True)

    @declare(Kind.READ)
    async def schema(caller: Caller, args: Filter) -> Plan:
        """List this database's tables and their columns, and say which dialect of SQL it speaks."""
        effect = Remote(partial(database.use, caller, partial(database.describe, caller, args.table)))
        summary = f"List the tables of {database.label}"
        return Plan(summary, effect, args.model_dump(exclude_defaults=True), pinned=connection.id)

    @declare(Kind.READ)
    async def query(caller: Caller, args: Sql) -> Plan:
        """Run one SELECT on this database. You see its first rows, and all are kept as a CSV attachment."""
        return await database.use(caller, partial(database.plan, caller, args.sql))

    @declare(Kind.DESTRUCTIVE, runs_code=True, also_reads=True, reaches_others=True)
    async def execute(caller: Caller, args: Sql) -> Plan:
        """Run one INSERT, UPDATE, DELETE or MERGE on this database. The person approves it on a card."""
        return await database.use(caller, partial(database.plan, caller, args.sql))

    return [schema, query, execute] if connection.allow_writes else [schema, query]


class _Database:
    def __init__(self, connection: Connection, vault: Vault, limits: Limits) -> None:
        self.label = f"the {connection.name} database"
        self._connection = connection
        self._vault = vault
        self._limits = limits
        self._slots = _slots.setdefault(connection.id, Slots(CALLS_AT_ONCE))

    async def use(self, caller: Caller, work: Callable[[Engine], T], limits: Limits | None = None) -> T:
        limits = limits or self._limits
        url = await caller.services.db.read(lambda tx: self._vault.address_of(tx, self._connection))
        # Each call has a thread of its own, so that a database which hangs holds up nothing else.
        thread, interrupt = ThreadPoolExecutor(1, f"database-{self._connection.name}"), Interrupt()
        try:
            async with self._slots.taken(caller.access.principal.id):
                return await asyncio.wrap_future(thread.submit(lambda: work(engine_for(url, limits, interrupt))))
        except Unreachable as outage:
            raise Problem(f"I can't reach {self.label}: {outage}. Nothing was changed.") from None
        except asyncio.CancelledError:
            # A change may be committing, and is left to end by itself.
            if not caller.tool.is_change:
                interrupt.now()
            raise
        finally:
            thread.shutdown(wait=False)

    def describe(self, caller: Caller, part: str, engine: Engine) -> Result:
        part = part.replace('"', "")
        matching = (each for each in engine.describe() if fold(part) in fold(".".join(each.table)))
        visible = [each for each in matching if not any(map(caller.is_hidden, self._resources(caller, each.tables)))]
        visible.sort(key=lambda each: (fold(each.table.name) != fold(part), each.table))
        text, warning, shown = schema_text(visible, engine.dialect, self._limits)
        return Result(text, self._sources(caller, {table for each in shown for table in each.tables}), warning)

    def plan(self, caller: Caller, typed: str, engine: Engine) -> Plan:
        # This is imported late, so that an installation without databases never loads sqlglot.
        from bot.connections.databases.parser import parsed, values_in

        statement = parsed(typed, engine.dialect, writes=caller.tool.is_change)
        reach = engine.reach(statement)
        targets = self._resources(caller, reach.tables)
        if statement.writes and not reach.is_valid and not any(_is_restricted(caller, each) for each in targets):
            # Nobody should be asked to approve what cannot work.
            advice = f"Check its syntax, and its names with {self._connection.name}_schema."
            raise Problem(f"That isn't valid in {self.label}. {advice}")
        limits = self._limits.for_keeping if _keeps_rows(caller) else self._limits
        verb = "Change" if statement.writes else "Query"
        return Plan(
            f"{statement.action} in {self.label}" if statement.action else f"{verb} {self.label}",
            Remote(partial(self.use, caller, partial(self._run, caller, statement, reach), limits)),
            {"sql": statement.sql},
            {"tables": ", ".join(dict.fromkeys(each.value.partition(".")[2] for each in targets))} if targets else {},
            targets=targets,
            reaches=frozenset([THE_WORLD] if statement.writes else []),
            query=None if statement.writes else Query(values_in(statement.sql, engine.dialect)),
            pinned=self._connection.id,
        )

    def _run(self, caller: Caller, statement: Statement, planned: Reach, engine: Engine) -> Result:
        def may_touch(table: Table) -> bool:
            if table in planned.tables or planned.is_guessed:
                return table in planned.tables
            return not any(_is_restricted(caller, each) for each in self._resources(caller, [table]))

        outcome = engine.run(statement, may_touch)
        sources = self._sources(caller, outcome.tables)
        if outcome.error is not None:
            undone = "\nNothing was changed." if statement.writes else ""
            return Result(f"The database says: {outcome.error[: self._limits.cell]}{undone}", sources, failed=True)
        text, warning, shown = rows_text(outcome, self._limits, writes=statement.writes)
        if not (outcome.rows and caller.call and _keeps_rows(caller)):
            return Result(text, sources, warning)
        if (lines := as_csv(outcome, self._limits)) is None:
            limits = f"{self._limits.kept_rows:,} rows, {self._limits.kept_bytes // 10**6} MB, and half the time limit"
            advice = f"(It is too large or slow to keep: the limits are {limits}. Count, sum or filter in SQL.)"
            return Result(f"{text}\n{advice}", sources, warning)
        whole, name = "".join(lines).replace("\0", "\ufffd"), f"{caller.call.file_stem}.csv"
        file = NewFile(name, whole, whole.encode("utf-8-sig"), f"a table of {counted(len(outcome.rows), 'row')}")
        note = (
            f'(The whole result is kept as the attachment "{name}", {file.shape}, for python_run or attachment_send.)'
        )
        # In place of a warning, since the line under the answer should go once the rest has been read.
        unseen = sum(max(len(str(cell)) - self._limits.cell, 0) for row in outcome.rows[:shown] for cell in row)
        seen = sum(map(len, lines[: shown + 1])) - unseen
        excerpt = Excerpt(name, f"the result from {self.label}", 0, seen, len(whole), sources)
        return Result(text, sources, more=(Text(note, sources), *[excerpt] * bool(warning)), files=(file,))

    def _resources(self, caller: Caller, tables: Iterable[Table]) -> tuple[Resource, ...]:
        # A rule on a table holds under every name with which its database was added.
        connections = caller.access.policy.connections.values()
        aliases = {self._connection.name, *(each.name for each in connections if each.shown == self._connection.shown)}
        # A dot in a schema's name would hide where the table's name begins, so that is also spelled without.
        spelled = {(each, name) for schema, name in tables for each in (schema, fold(schema).replace(".", "_"))}
        found = {resource("table", f"{alias}.{schema}.{name}") for alias in aliases for schema, name in spelled}
        return tuple(sorted(found, key=str))

    def _sources(self, caller: Caller, tables: Iterable[Table]) -> Sources:
        read = [Resource("connection", self._connection.name), *self._resources(caller, tables)]
        return frozenset(caller.outside(each, self.label) for each in read)


def _keeps_rows(caller: Caller) -> bool:
    """Only a model can go on to use an attachment."""
    return caller.run is not None and not (caller.situation.is_command or caller.tool.is_change)


def _is_restricted(caller: Caller, table: Resource) -> bool:
    return caller.is_hidden(table) or caller.access.ruled(Effect.ASK, caller.tool, table)
