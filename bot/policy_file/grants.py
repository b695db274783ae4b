"""An agent's `grants`."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from bot.access.policies import Policy
from bot.admin import connections, grants
from bot.admin.actor import Edit
from bot.admin.grants import Selection
from bot.admin.mistakes import quoted
from bot.policy_file.changes import Changes
from bot.policy_file.names import Names
from bot.slack.identity import service_id
from bot.slack.names import name_of
from bot.wording import did_you_mean, some
from bot.yaml_nodes import Node
from policy import principals
from policy.facts import Setting
from policy.principals import EVERYONE, Who
from storage.base import Json
from storage.policies import GrantedTool
from storage.transaction import Transaction

# The narrower name's setting holds, in whatever order they are written.
BREADTH = {"all": 2, "reads": 1, "writes": 1}


class Holder(NamedTuple):
    connection: str
    who: Who


Tools = dict[str, Setting]


async def written(names: Names, policy: Policy, agent: str) -> list[Json]:
    """Tools by name, since `all` would also grant whatever the connection offers later."""
    return [
        {
            "connection": holder.connection,
            "for": await names.written(holder.who),
            "tools": tuple(tools) if set(tools.values()) == {Setting.UNSET} else tools,
        }
        for holder, tools in sorted(_held(policy, agent).items())
    ]


async def change(changes: Changes, agent: str, entries: list[Node], of_agent: Node) -> None:
    held = _held(changes.actor.policy, agent)
    wanted: defaultdict[Holder, Tools] = defaultdict(dict)
    nodes: dict[Holder, Node] = {}
    for entry in entries:
        fields = entry.fields(["connection", "for", "tools"])
        for who in await changes.names.all_of(fields["for"]):
            is_its_own = who == EVERYONE and agent in changes.names.services
            connection = fields["connection"].text().strip().lower()
            holder = Holder(connection, principals.user(service_id(agent)) if is_its_own else who)
            for tool, setting in _tools(changes, fields, holder.connection, held[holder]).items():
                if wanted[holder].setdefault(tool, setting) is not setting:
                    raise entry.fault(f"An earlier grant gives {tool} another setting for the same people.")
            nodes[holder] = entry
    for holder in sorted(held.keys() | wanted.keys()):
        if held[holder] != wanted[holder]:
            whole = Selection(agent, holder.connection, [], holder.who, exactly=True)
            await _change_one(changes, nodes.get(holder, of_agent), whole, held[holder], wanted[holder])


async def _change_one(changes: Changes, node: Node, whole: Selection, now: Tools, wanted: Tools) -> None:
    subject = f"{whole.agent}, {whole.connection}"
    if added := [tool for tool in wanted if tool not in now]:
        edit = await grants.add(changes.actor, changes.catalog, replace(whole, tools=added))
        changes.add(node, edit, f"+ {subject}:", with_reply=True)
    subject += f" for {await name_of(changes.actor.directory, whole.who or EVERYONE)}:"
    if removed := [tool for tool in now if tool not in wanted]:
        edit = _edit(changes, replace(whole, tools=removed), None)
        changes.add(node, edit, f"- {subject} Removed the grant of {some(removed)}.")
    for setting in Setting:
        if tools := [
            tool for tool in wanted if wanted[tool] is setting and now.get(tool, Setting.UNSET) is not setting
        ]:
            changes.add(node, _edit(changes, replace(whole, tools=tools), setting), f"~ {subject}", with_reply=True)


def _held(policy: Policy, agent: str) -> defaultdict[Holder, Tools]:
    held: defaultdict[Holder, Tools] = defaultdict(dict)
    for (owner, connection, tool), granted in sorted(policy.grants.items()):
        for grant in granted if owner == agent else ():
            held[Holder(connection, grant.who)][tool] = grant.setting
    return held


def _tools(changes: Changes, fields: dict[str, Node], connection: str, held: Tools) -> Tools:
    given = fields["tools"]
    if given.value and isinstance(given.value, dict):
        named = [(word, node, Setting(node.choice(list(Setting)))) for word, node in given.value.items()]
    else:
        named = [(node.text(), node, Setting.UNSET) for node in given.one_or_more()]
    offered = changes.catalog.by_connection.get(connection, [])
    meanings = {
        **{tool.short_name.lower(): [tool.name] for tool in offered},
        **{tool.name.lower(): [tool.name] for tool in offered},
        "all": [tool.name for tool in offered],
        "reads": [tool.name for tool in offered if not tool.facts.is_change],
        "writes": [tool.name for tool in offered if tool.facts.is_change],
    }
    tools: Tools = {}
    for word, node, setting in sorted(named, key=lambda each: BREADTH.get(each[0].lower(), 0), reverse=True):
        # A grant that is held stays, even if its tool is no longer offered.
        meant = [word] if word in held else meanings.get(word.lower())
        if not meant:
            with fields["connection"].blamed():
                connections.named(changes.actor, connection)
            hint = did_you_mean(word, filter(meanings.get, meanings)) or f" It has {some(meanings['all'] or ['none'])}."
            raise node.fault(changes.catalog.not_set_up(connection) or f"{connection} has no {quoted(word)}.{hint}")
        tools |= dict.fromkeys(meant, setting)
    return tools


def _edit(changes: Changes, selection: Selection, setting: Setting | None) -> Edit:
    """With no setting, a removal. The slash words can't name a tool that is no longer offered."""
    actor, catalog = changes.actor, changes.catalog
    offered = {tool.name for tool in catalog.by_connection.get(selection.connection, [])}
    if set(selection.tools) <= offered:
        return (
            grants.set_setting(actor, catalog, selection, setting)
            if setting
            else grants.remove(actor, catalog, selection)
        )

    def by_name(tx: Transaction) -> str:
        rows = [GrantedTool.agent == selection.agent, GrantedTool.connection == selection.connection]
        rows += [GrantedTool.who == selection.who, GrantedTool.tool.in_(selection.tools)]
        if setting is None:
            tx.delete(GrantedTool, *rows)
            return f"Removed the grant of {some(selection.tools)}."
        tx.update(GrantedTool, *rows, setting=setting)
        return f"Set {some(selection.tools)} to {setting}."

    return actor.edit(f"grant set {selection} {setting}" if setting else f"grant remove {selection}", by_name)
