"""What admins set on a connection that exists: whether it is on or trusted, and how its tools are understood."""

import re
from collections import Counter

from bot.admin.actor import Actor, Edit
from bot.connections.accounts.links import Links
from bot.connections.apps import definitions
from bot.connections.apps.definitions import Definition
from bot.connections.apps.listings import is_acceptable
from bot.connections.apps.targets import NOTHING
from bot.errors import Mistake, Problem
from bot.wording import clip, counted, did_you_mean, listed, one_line, quoted, some
from policy.facts import Kind, Setting
from storage.base import Json
from storage.connections import AppTool, Connection, Transport
from storage.policies import GrantedTool, StoredRule
from storage.transaction import Transaction

# Resources of Behalf's own, which no app's argument can name.
OWN_KINDS = ("project", "doc", "channel", "connection", "automation")
_STRICTNESS = list(Kind)


def named(actor: Actor, name: str, *, apps_only: bool = False) -> Connection:
    actor.require_admin()
    known = actor.policy.connections
    if name not in known:
        raise Mistake(
            f"There is no connection {quoted(name)}.{did_you_mean(name, known) or f' There are {some(known)}.'}"
        )
    if apps_only and not known[name].is_app:
        raise Problem(f"That is for connected apps, and the tools of {name} are fixed.")
    return known[name]


def tools_of(actor: Actor, connection: Connection) -> list[AppTool]:
    return [row for row in actor.policy.app_tools if row.connection == connection.name]


def switch(actor: Actor, name: str, *, on: bool) -> Edit:
    told = f"{name} is on." if on else f"{name} is off. Its grants and accounts are kept."
    return _setting(actor, named(actor, name), "enable" if on else "disable", told, enabled=on)


def trust(actor: Actor, name: str, *, trusted: bool) -> Edit:
    connection = _added(actor, name)
    told = f"{name} is trusted. {risk_of_trust(name)}" if trusted else f"What {name} returns is outside content again."
    return _setting(actor, connection, "trust" if trusted else "distrust", told, trusted=trusted)


def risk_of_trust(name: str) -> str:
    return f"The risk is that anyone who can put text into {name} could then steer me into changes with no card."


def remove(actor: Actor, links: Links, name: str) -> Edit:
    connection = _added(actor, name)

    def change(tx: Transaction) -> str:
        links.close_all(tx, connection)
        tx.delete(Connection, Connection.id == connection.id)
        is_granted = tx.first(GrantedTool, GrantedTool.connection == name) is not None
        stale = " Its grants give nothing now, and /behalf grant prune drops them." if is_granted else ""
        return f"Removed {name}, with its accounts.{stale}"

    return actor.edit(f"connection remove {name}", change)


def sort(actor: Actor, name: str, tool: str, kind: Kind) -> Edit:
    row = _tool(actor, named(actor, name, apps_only=True), tool)

    def change(tx: Transaction) -> str:
        tx.update(AppTool, AppTool.name == row.name, corrected=kind)
        return f"{row.name} is now sorted as {kind}.{_no_longer_allowed(tx, row, kind)}"

    return actor.edit(f"connection sort {name} {row.name} {kind}", change)


def accept(actor: Actor, name: str, tools: list[str]) -> Edit:
    """With no tool named, it accepts every one that has changed."""
    connection = named(actor, name, apps_only=True)
    rows = [_tool(actor, connection, tool) for tool in tools] or tools_of(actor, connection)
    changed = [(row, Definition(**row.latest)) for row in rows if row.latest and row.latest != row.accepted]
    if not changed:
        raise Problem(f"There is no change to accept. To ask the server again: /behalf connection refresh {name}")

    def change(tx: Transaction) -> str:
        told = []
        for row, latest in changed:
            if not is_acceptable(latest):
                told.append(f"{row.name} stays held, since its schema is broken or huge.")
                continue
            # An admin's correction was for the old definition, so it lasts only if it is the stricter kind.
            is_kept = row.corrected and (not definitions.is_held(row) or _is_stricter(row.corrected, latest.kind))
            corrected = row.corrected if is_kept else None
            tx.update(AppTool, AppTool.name == row.name, accepted=row.latest, corrected=corrected)
            kind = corrected or latest.kind
            told.append(f"Accepted {row.name}, sorted as {kind}.{_no_longer_allowed(tx, row, kind)}")
        return "\n".join(told)

    return actor.edit(f"connection accept {' '.join([name, *tools])}", change)


def map_argument(actor: Actor, name: str, argument: str, kind: str) -> Edit:
    connection = named(actor, name, apps_only=True)
    if not re.fullmatch(r"[a-z]{1,20}", kind) or kind in OWN_KINDS or (kind == NOTHING and "/" in argument):
        raise Mistake(f"KIND is file, site, email, {NOTHING}, or a word of your own, such as repo.")
    schemas = [definitions.accepted(row).schema for row in tools_of(actor, connection)]
    fields = {field for schema in schemas for field in _fields(schema)}
    for part in argument.split("/"):
        if part not in fields:
            raise Mistake(f"No tool of {name} has an argument {quoted(part)}.{did_you_mean(part, fields)}")

    def change(tx: Transaction) -> str:
        tx.update(Connection, Connection.name == name, mappings=tx.one(Connection, name).mappings | {argument: kind})
        return f"In {name}, {argument} now names {'nothing' if kind == NOTHING else f'what rules call {kind}:'}"

    return actor.edit(f"connection map {name} {argument} {kind}", change)


def sorted_counts(tx: Transaction, name: str) -> str:
    counts = Counter(definitions.kind_of(row) for row in tx.all(AppTool, AppTool.connection == name) if row.latest)
    kinds = [f"{counts[kind]} {kind}" for kind in Kind if counts[kind]]
    return f"{counted(counts.total(), 'tool')}{f' ({listed(kinds)})' if kinds else ''}"


def _added(actor: Actor, name: str) -> Connection:
    connection = named(actor, name)
    if connection.transport is Transport.BUILT_IN:
        raise Problem(f"{name} is built in. It can only be switched off: /behalf connection disable {name}")
    return connection


def _setting(actor: Actor, connection: Connection, verb: str, told: str, **values: bool) -> Edit:
    def change(tx: Transaction) -> str:
        tx.update(Connection, Connection.id == connection.id, **values)
        return told

    return actor.edit(f"connection {verb} {connection.name}", change)


def _tool(actor: Actor, connection: Connection, typed: str) -> AppTool:
    rows = {row.name.lower(): row for row in tools_of(actor, connection)}
    if row := rows.get(typed.lower()) or rows.get(f"{connection.name}_{typed.lower()}"):
        return row
    raise Mistake(f"{connection.name} has no tool {quoted(typed)}.{did_you_mean(typed, rows)}")


def _is_stricter(kind: Kind, than: Kind) -> bool:
    return _STRICTNESS.index(kind) > _STRICTNESS.index(than)


def _no_longer_allowed(tx: Transaction, row: AppTool, kind: Kind) -> str:
    """Withdraws what allowed the tool, since that was decided while it was sorted as a milder kind."""
    if _is_stricter(kind, definitions.kind_of(row)):
        tx.delete(StoredRule, StoredRule.exact, StoredRule.action == row.name)
    if definitions.kind_of(row) is not Kind.READ or kind is Kind.READ:
        return ""
    allowed = (GrantedTool.tool == row.name) & (GrantedTool.setting == Setting.ALLOW)
    return " Its grant no longer says allow." if tx.update(GrantedTool, allowed, setting=Setting.UNSET) else ""


def _fields(schema: object) -> list[str]:
    """The names of its fields, at any depth."""
    if isinstance(schema, dict):
        own = schema.get("properties")
        return [*(own if isinstance(own, dict) else ()), *_fields(list(schema.values()))]
    return [field for each in schema for field in _fields(each)] if isinstance(schema, list) else []


def difference(row: AppTool, room: int) -> str:
    """Says how the tool has changed since it was accepted. Its new description is cut to `room` characters."""
    if not row.latest or row.latest == row.accepted:
        return ""
    before, after = definitions.accepted(row), Definition(**row.latest)
    parts = []
    if before.hints != after.hints:
        parts.append(f"its hints, which now sort it as {after.kind}")
    if before.schema != after.schema:
        parts.append(f"its input ({_of_fields(before.schema['properties'], after.schema['properties'])})")
    if before.description != after.description:
        parts.append(f"its description, now “{clip(one_line(after.description), room)}”")
    return "; ".join(parts)


def _of_fields(old: Json, new: Json) -> str:
    fields = {
        "adds": new.keys() - old.keys(),
        "drops": old.keys() - new.keys(),
        "changes": {name for name in old.keys() & new.keys() if old[name] != new[name]},
    }
    parts = [f"{verb} {clip(some(sorted(names)), 150)}" for verb, names in fields.items() if names]
    return "; ".join(parts) or "other constraints"
