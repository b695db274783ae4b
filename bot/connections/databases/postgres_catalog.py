"""Follows a statement through PostgreSQL's catalogs to every table behind it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

import psycopg

from bot.connections.databases.engine import Table, refuse_behalfs_own
from bot.connections.databases.mentions import Mentions, words
from bot.connections.databases.postgres_functions import FIRST_USER_OID, Function
from bot.errors import Problem

# How a parse tree refers to a relation, a function or a type. Python and the server both read this pattern.
REFERENCE = r":(relid|\w*funcid|\w*fnoid|consttype|\w*resulttype|row_typeid)\s+(\d+)"
CLOSED = "PostgreSQL's own catalogs and sequences are closed, also through a view. Use the schema tool."

RELATIONS = """
SELECT c.oid, n.nspname, c.relname, c.relkind, c.reltype, coalesce(t.typarray, 0)
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace LEFT JOIN pg_type t ON t.oid = c.reltype
WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm')"""
VIEWS = """
SELECT ev_class, (SELECT string_agg(DISTINCT ':' || m[1] || ' ' || m[2], ' ') FROM regexp_matches(ev_action, %s, 'g') m)
FROM pg_rewrite WHERE ev_type = '1' AND ev_class = ANY(%s::oid[])"""
FUNCTIONS = """
SELECT p.oid, p.proname, l.lanname, p.provolatile,
  (SELECT e.extname FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
   WHERE d.classid = p.tableoid AND d.objid = p.oid AND d.deptype = 'e'),
  CASE WHEN l.lanname IN ('sql', 'plpgsql') THEN p.prosrc ELSE '' END,
  concat_ws(' ', p.prosqlbody, p.proargdefaults, ':funcid ' || a.aggtransfn::oid, ':funcid ' || a.aggfinalfn::oid)
FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang LEFT JOIN pg_aggregate a ON a.aggfnoid = p.oid
WHERE p.oid = ANY(%s::oid[])"""
FUNCTIONS_NAMED = "SELECT oid FROM pg_proc WHERE lower(proname) = ANY(%s)"
TRIGGERS = "SELECT tgrelid, tgfoid, tgtype FROM pg_trigger WHERE NOT tgisinternal AND tgenabled != 'D'"
FOREIGN_KEYS = "SELECT conrelid, confrelid, confdeltype, confupdtype FROM pg_constraint WHERE contype = 'f'"

_CALLED = re.compile(r'(\w+)"?\s*\(')
_CHANGES_THE_CHILD = ("c", "n", "d")


class Change(IntEnum):
    """The values are the bits of `pg_trigger.tgtype`."""

    INSERT = 4
    DELETE = 8
    UPDATE = 16


@dataclass(frozen=True)
class Relation:
    table: Table
    is_view: bool
    is_system: bool


class Catalog:
    def __init__(self, db: psycopg.Connection[Any]) -> None:
        self._db = db
        self.relations: dict[int, Relation] = {}
        self._row_types: dict[int, int] = {}
        for oid, schema, name, kind, row_type, array_type in db.execute(RELATIONS):
            self.relations[oid] = Relation(Table(schema, name), kind in "vm", oid < FIRST_USER_OID)
            self._row_types |= {row_type: oid, array_type: oid}
        refuse_behalfs_own(each.table.name for each in self.relations.values())
        self._children: defaultdict[int, set[int]] = defaultdict(set)
        self._parents: defaultdict[int, set[int]] = defaultdict(set)
        for child, parent in db.execute("SELECT inhrelid, inhparent FROM pg_inherits"):
            self._children[parent].add(child)
            self._parents[child].add(parent)
        self._views: dict[int, str] = {}
        self._functions: dict[int, Function | None] = {}

    @cached_property
    def mentions(self) -> Mentions[int]:
        """It leaves out information_schema's views, whose names are common words."""
        tables = ((oid, each.table) for oid, each in self.relations.items())
        return Mentions((table.name, oid) for oid, table in tables if table.schema != "information_schema")

    def find(self, named: Table) -> int | Table:
        """The relation that a name means or, if there is none, where it would be. Case is ignored, as in rules."""
        schemas = [named.schema] if named.schema else self._search_path
        found = (self._by_name.get((schema.lower(), named.name.lower())) for schema in ["pg_catalog", *schemas])
        return next(filter(None, found), None) or Table(next(iter(schemas), "public"), named.name)

    def tables(self, oids: Iterable[int]) -> frozenset[Table]:
        """It includes the parents of partitions and children, since a rule on a parent covers them."""
        relations = (self.relations.get(oid) for oid in _closure(oids, self._parents))
        return frozenset(each.table for each in relations if each and not each.is_system)

    def load_views(self, oids: Iterable[int]) -> None:
        if missing := [oid for oid in oids if oid not in self._views]:
            self._views |= dict(self._db.execute(VIEWS, [REFERENCE, missing]).fetchall())

    def read_by(self, tree: str = "", oids: Iterable[int] = (), *, vet: bool = True) -> set[int]:
        """The relations behind a parse tree and behind `oids`. With `vet`, raises `Problem` at anything closed."""
        relations, functions = self._references(tree)
        relations.update(oids)
        for function in self._load_functions(functions):
            if vet and not function.is_safe(in_definition=False):
                raise Problem(f"I don't run {function.name}(): it could do more than read tables that I can name.")
        found: set[int] = set()
        called: set[int] = set()
        while relations or functions:
            if vet and any(oid not in self.relations or self.relations[oid].is_system for oid in relations):
                raise Problem(CLOSED)
            found |= relations
            called |= functions
            relations, functions = self._one_step_behind(relations, functions, vet)
            relations -= found
            functions -= called
        return found

    def changed_by(self, written: Iterable[int], changes: set[Change]) -> set[int]:
        """The relations that a change sets off or consults: through partitions, foreign keys and triggers."""
        triggers, keys = self._db.execute(TRIGGERS).fetchall(), self._db.execute(FOREIGN_KEYS).fetchall()
        found: set[int] = set()
        pending = {(oid, each) for oid in written for each in changes}
        seen = set(pending)
        while pending:
            oid, change = pending.pop()
            following = {(child, change) for child in self._children[oid]}
            for child, parent, on_delete, on_update in keys:
                action = {Change.DELETE: on_delete, Change.UPDATE: on_update}.get(change)
                if parent == oid and action in _CHANGES_THE_CHILD:
                    following.add((child, change if action == "c" else Change.UPDATE))
                elif (parent, change) == (oid, Change.DELETE) or (child, change) == (oid, Change.INSERT):
                    found |= {child, parent}
            for function in self._load_functions({f for on, f, events in triggers if on == oid and events & change}):
                # A trigger is the owner's doing, so it is followed but not vetted.
                reached = self.read_by(f":funcid {function.oid}", vet=False)
                found |= reached
                made = [each for each in Change if each.name.lower() in words(function.code)]
                following |= {(table, each) for table in reached for each in made}
            pending |= following - seen
            seen |= following
        return found | {oid for oid, _ in seen}

    def _one_step_behind(self, oids: set[int], called: set[int], vet: bool) -> tuple[set[int], set[int]]:
        views = [oid for oid in oids if oid in self.relations and self.relations[oid].is_view]
        self.load_views(views)
        owners = [each for each in self._load_functions(called) if each.oid >= FIRST_USER_OID]
        trees = [*(self._views.get(oid) or "" for oid in views), *(each.tree for each in owners)]
        relations, functions = self._references(" ".join(trees))
        relations.update(child for oid in oids for child in self._children[oid])
        if bodies := " ".join(each.code for each in owners).strip():
            relations |= self.mentions.within(bodies)
            functions.update(oid for (oid,) in self._db.execute(FUNCTIONS_NAMED, [_CALLED.findall(bodies.lower())]))
        if vet and not all(each.is_safe(in_definition=True) for each in self._load_functions(functions)):
            raise Problem("The statement uses a view or a function that could do more than read tables I can name.")
        return relations, functions

    def _references(self, tree: str) -> tuple[set[int], set[int]]:
        """A table's row type counts as the table, since it shows the columns."""
        relations, functions = set(), set()
        for field, number in set(re.findall(REFERENCE, tree)):
            if field == "relid":
                relations.add(int(number))
            elif "type" in field:
                relations.add(self._row_types.get(int(number), 0))
            else:
                functions.add(int(number))
        return relations - {0}, functions - {0}

    def _load_functions(self, oids: set[int]) -> list[Function]:
        if missing := [oid for oid in oids if oid not in self._functions]:
            self._functions |= dict.fromkeys(missing)
            self._functions |= {row[0]: Function(*row) for row in self._db.execute(FUNCTIONS, [missing])}
        return [function for oid in sorted(oids) if (function := self._functions[oid])]

    @cached_property
    def _search_path(self) -> list[str]:
        return [schema for (schema,) in self._db.execute("SELECT unnest(current_schemas(false))")]

    @cached_property
    def _by_name(self) -> dict[tuple[str, str], int]:
        return {(each.table.schema.lower(), each.table.name.lower()): oid for oid, each in self.relations.items()}


def _closure(start: Iterable[int], edges: defaultdict[int, set[int]]) -> set[int]:
    found = pending = set(start)
    while pending := {following for oid in pending for following in edges[oid]} - found:
        found = found | pending
    return found
