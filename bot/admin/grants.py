"""Which tools an agent may use, and for whom."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.admin import connections
from bot.admin.actor import Actor, Edit
from bot.errors import Mistake, Problem
from bot.slack.identity import service_id
from bot.slack.names import name_of
from bot.tools.catalog import NOT_SET_UP, Catalog
from bot.tools.tool import Tool
from bot.wording import counted, did_you_mean, quoted, some
from policy import principals
from policy.facts import WORKSPACE, Grant, Setting
from policy.principals import ANYONE, EVERYONE, Who
from storage.policies import Agent, GrantedTool
from storage.transaction import Condition, Transaction

STRICTNESS = {Setting.ALLOW: 0, Setting.UNSET: 0, Setting.ASK: 1, Setting.BLOCK: 2}


@dataclass(frozen=True)
class Selection:
    agent: str
    connection: str
    tools: list[str]
    """Names, `reads`, `writes` or `all`."""
    who: Who | None
    exactly: bool = False
    """Without this, `everyone` also selects what is granted to `anyone`."""
    as_stored: bool = False
    """Whether `tools` holds the names in existing grants, whose tools may no longer be offered."""

    def __str__(self) -> str:
        return " ".join([self.agent, self.connection, *self.tools, *([f"for {self.who}"] if self.who else [])])


async def add(actor: Actor, catalog: Catalog, selection: Selection) -> Edit:
    actor.require_admin()
    available = _tools_of(actor, catalog, selection.connection)
    reads = [tool.name for tool in available if not tool.facts.is_change]
    names = _named(available, selection.tools) or reads or [tool.name for tool in available]
    connection = actor.policy.connections[selection.connection]
    agent = actor.policy.agents.get(selection.agent)
    if agent and agent.service and selection.who in (None, EVERYONE):
        selection = replace(selection, who=principals.user(service_id(agent.name)))
    if connection.is_shared and selection.who is None:
        raise Mistake(f"{connection.name} is shared, so a grant lends its access. Say to whom, as in: for @design")
    # Guests get a tool by default only where it reaches nothing but what is shared with them.
    who = selection.who or (ANYONE if connection.name in (WORKSPACE, "slack") else EVERYONE)
    whom = await name_of(actor.directory, who)
    lends = (
        f" This lends them the access that {connection.name} has, whatever their own." if connection.is_shared else ""
    )

    def change(tx: Transaction) -> str:
        if tx.get(Agent, selection.agent) is None:
            raise Problem(f"The agent {selection.agent} has been removed.")
        held = {row.tool for row in tx.all(GrantedTool, *_rows(selection), GrantedTool.who == who)}
        for name in names:
            if name not in held:
                tx.insert(GrantedTool(agent=selection.agent, connection=selection.connection, who=who, tool=name))
        blocks = tx.all(GrantedTool, *_rows(selection), GrantedTool.setting == Setting.BLOCK)
        blocked = sorted({row.tool for row in blocks}.intersection(names))
        still = f" A block on {some(blocked)} still wins: see /behalf grant list." if blocked else ""
        return f"Granted {some(names)} to {whom}.{lends}{still}"

    return actor.edit(f"grant add {selection}", change)


def remove(actor: Actor, catalog: Catalog, selection: Selection) -> Edit:
    actor.require_admin()
    where = _selected(actor, catalog, selection)

    def change(tx: Transaction) -> str:
        rows = tx.all(GrantedTool, *where)
        removed = sorted({row.tool for row in rows})
        if not removed:
            raise Problem("There is no such grant. /behalf grant list shows them all.")
        tx.delete(GrantedTool, *where)
        left = {row.tool for row in tx.all(GrantedTool, *_rows(selection), GrantedTool.tool.in_(removed))}
        note = " Other grants still name some of these: see /behalf grant list." if left else ""
        blocked = sorted({row.tool for row in rows if row.setting is Setting.BLOCK})
        given = sorted({row.tool for row in rows if row.setting is not Setting.BLOCK})
        if not given:
            return f"Removed the block on {some(blocked)}. That takes nothing away.{note}"
        if asking := sorted({row.tool for row in rows if row.setting is Setting.ASK} & left):
            note = f" It no longer makes {some(asking)} ask.{note}"
        if lifted := sorted(left.intersection(blocked)):
            note = f" That also lifts its block on {some(lifted)}.{note}"
        return f"Removed the grant of {some(given)}.{note}"

    return actor.edit(f"grant remove {selection}", change)


def set_setting(actor: Actor, catalog: Catalog, selection: Selection, setting: Setting) -> Edit:
    actor.require_admin()
    where = _selected(actor, catalog, selection)

    def change(tx: Transaction) -> str:
        held = [Grant(row.tool, row.who, row.own_setting or row.setting) for row in tx.all(GrantedTool, *where)]
        if not held:
            raise Problem(
                "There is no such grant. Add it first with /behalf grant add, or single someone out with a rule."
            )
        kept = exceptions(held, setting)
        tx.update(GrantedTool, *where, setting=setting, own_setting=None)
        for each in held if selection.who is None else ():
            this = (*where, GrantedTool.who == each.who, GrantedTool.tool == each.tool)
            if each in kept:
                tx.update(GrantedTool, *this, setting=each.setting)
            elif each.who not in (EVERYONE, ANYONE) and STRICTNESS[each.setting] < STRICTNESS[setting]:
                tx.update(GrantedTool, *this, own_setting=each.setting)
        changed = sorted({each.tool for each in set(held).difference(kept)})
        locked = [name for name in changed if name in catalog and catalog[name].facts.always_asks]
        note = f" {some(locked)} will still ask every time." if locked and setting is Setting.ALLOW else ""
        if kept:
            note += (
                f" Stricter settings of {some(sorted({each.tool for each in kept}))} for particular people stay:"
                " see /behalf grant list, and add for WHO to change one."
            )
        if not changed:
            return f"Nothing was changed.{note}"
        if setting is Setting.UNSET:
            return f"Left {some(changed)} granted. Rules and the agent's mode say whether I ask first.{note}"
        return f"Set {some(changed)} to {setting}.{note}"

    return actor.edit(f"grant set {selection} {setting}", change)


def exceptions(held: Sequence[Grant], setting: Setting) -> list[Grant]:
    """The grants that single people out for a stricter setting. They are loosened only when named."""
    named = [each for each in held if each.who not in (EVERYONE, ANYONE)]
    is_alike = len(named) == len(held) and len({each.setting for each in held}) == 1
    if is_alike or len({each.who for each in held}) == 1:
        return []
    return [each for each in named if STRICTNESS[each.setting] > STRICTNESS[setting]]


def prune(actor: Actor, catalog: Catalog) -> Edit:
    actor.require_admin()

    def change(tx: Transaction) -> str:
        stale = [row for row in tx.all(GrantedTool) if why_stale(actor, catalog, row)]
        for connection, tool in {(row.connection, row.tool) for row in stale}:
            tx.delete(GrantedTool, GrantedTool.connection == connection, GrantedTool.tool == tool)
        return f"Removed {counted(len(stale), 'grant')} of tools that are no longer offered."

    return actor.edit("grant prune", change)


def why_stale(actor: Actor, catalog: Catalog, row: GrantedTool) -> str | None:
    if row.connection not in actor.policy.connections:
        return "connection removed"
    is_offered = row.tool in catalog and catalog[row.tool].facts.connection == row.connection
    return None if is_offered else "no longer offered"


def _rows(selection: Selection) -> list[Condition]:
    return [GrantedTool.agent == selection.agent, GrantedTool.connection == selection.connection]


def _selected(actor: Actor, catalog: Catalog, selection: Selection) -> list[Condition]:
    """A selection that names no tools means all of them, and likewise with WHO."""
    where = _rows(selection)
    if selection.tools:
        names = selection.tools
        if not selection.as_stored:
            names = _named(_tools_of(actor, catalog, selection.connection), names)
        where.append(GrantedTool.tool.in_(names))
    if selection.who:
        with_guests = selection.who == EVERYONE and not selection.exactly
        where.append(GrantedTool.who.in_([EVERYONE, ANYONE] if with_guests else [selection.who]))
    return where


def _tools_of(actor: Actor, catalog: Catalog, name: str) -> list[Tool]:
    connection = connections.named(actor, name)
    if tools := catalog.by_connection.get(name):
        return tools
    if connection.is_app:
        raise Problem(f"{name} has listed no tools yet. Connect an account first: /behalf connect {name}")
    raise Problem(NOT_SET_UP[name])


def meanings(available: list[Tool]) -> dict[str, list[str]]:
    """The tools that each word stands for, where a grant names tools."""
    return {
        **{tool.short_name.lower(): [tool.name] for tool in available},
        **{tool.name.lower(): [tool.name] for tool in available},
        "reads": [tool.name for tool in available if not tool.facts.is_change],
        "writes": [tool.name for tool in available if tool.facts.is_change],
        "all": [tool.name for tool in available],
    }


def _named(available: list[Tool], words: list[str]) -> list[str]:
    choices, words = meanings(available), [word.lower() for word in words]
    for word in words:
        if not choices.get(word):
            hint = did_you_mean(word, filter(choices.get, choices)) or f" It has {some(choices['all'])}."
            raise Mistake(f"That connection has no {quoted(word)}.{hint}")
    return list(dict.fromkeys(name for word in words for name in choices[word]))
