"""A shop's database, and its tools called as the gate calls them, without Slack."""

import sqlite3
from contextlib import closing
from types import SimpleNamespace

import psycopg

from bot.access.access import Access
from bot.connections.databases.engine import Limits
from bot.connections.databases.tools import database_tools
from bot.tools.tool import Caller, Situation
from policy.facts import Effect, Rule, Surface
from policy.principals import EVERYONE, Principal
from policy.resources import resource
from policy.rulebook import Rulebook
from storage.connections import Connection, Transport

TABLES = """
CREATE TABLE people (id integer PRIMARY KEY, name text);
CREATE TABLE orders (id integer PRIMARY KEY, person integer, total integer, placed date, details json);
CREATE TABLE salaries (person integer REFERENCES people ON DELETE CASCADE, amount integer, secret_note text);
CREATE VIEW payroll AS SELECT person, amount, secret_note FROM salaries;
CREATE VIEW top_pay AS SELECT max(amount) AS most FROM payroll;
CREATE VIEW big_orders AS SELECT * FROM orders WHERE total > 15;
INSERT INTO people VALUES (1, 'Ada'), (2, 'Bo');
INSERT INTO orders VALUES (1, 1, 10, '2024-01-05', '{"item": "tea"}'), (2, 1, 20, '2024-02-06', '{"item": "jam"}');
INSERT INTO salaries VALUES (1, 90000, 'CANARY');
"""


class Forbidden(Exception):
    """The gate would refuse the plan, for a `never` rule."""


class Shop:
    def __init__(self, url):
        self.url = url
        self.is_sqlite = url.startswith("sqlite")
        self.schema_name = "main" if self.is_sqlite else "public"
        self.limits = Limits()
        self._rules = []
        self._connection = Connection(name="shop", transport=Transport.DATABASE, shown="", allow_writes=True)

    def owner_runs(self, script):
        with self.connect() as db:
            db.executescript(script) if self.is_sqlite else db.execute(script)

    def owner_sees(self, sql):
        with self.connect() as db:
            return db.execute(sql).fetchall()

    def connect(self):
        if self.is_sqlite:
            return closing(sqlite3.connect(self.url.removeprefix("sqlite:///"), isolation_level=None))
        return psycopg.connect(self.url, autocommit=True)

    def rule(self, table, effect=Effect.NEVER):
        self._rules.append(Rule(len(self._rules), effect, "read", resource("table", table), EVERYONE))

    async def plan(self, name, person="U1", **given):
        async def read(query):
            return query(None)

        vault = SimpleNamespace(address_of=lambda _tx, _connection: self.url)
        tool = {each.short_name: each for each in database_tools(self._connection, vault, self.limits)}[name]
        policy = SimpleNamespace(rulebook=Rulebook(self._rules), connections={"shop": self._connection})
        access = Access(None, Principal(person, frozenset([EVERYONE]), frozenset()), policy, None, None, 0)
        services = SimpleNamespace(db=SimpleNamespace(read=read))
        caller = Caller(access, Situation("default", Surface.DM), tool.facts, services)
        plan = await tool.plan(caller, given)
        if any(map(caller.is_hidden, plan.targets)):
            raise Forbidden
        return plan

    async def schema(self, **given):
        return await (await self.plan("schema", **given)).effect.perform()

    async def query(self, sql, person="U1"):
        return await (await self.plan("query", person, sql=sql)).effect.perform()

    async def execute(self, sql):
        return await (await self.plan("execute", sql=sql)).effect.perform()
