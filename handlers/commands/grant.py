from itertools import groupby

from bot.admin import grants
from bot.admin.mistakes import Mistake
from bot.admin.who import name_of, parse_holder
from bot.slack import blocks
from bot.slack.blocks import Span
from handlers.commands.command import Invocation, Reply, command
from policy.facts import Setting
from policy.principals import Who
from storage.policies import GrantedTool


@command("grant add CONNECTION [TOOL…] [for WHO]", for_admins=True)
async def add(call: Invocation) -> Reply:
    """Let people use tools. With none named: the reads, or all if there are no reads."""
    selection = _selection(call, await call.for_who())
    return await call.commit(await grants.add(call.actor, call.core.catalog, selection))


@command("grant remove CONNECTION [TOOL…] [for WHO]", for_admins=True)
async def remove(call: Invocation) -> Reply:
    """Take tools away."""
    return await call.commit(grants.remove(call.actor, call.core.catalog, _selection(call, await _holder(call))))


@command("grant set CONNECTION TOOL|reads|writes allow|ask|block|unset [for WHO]", for_admins=True)
async def set_setting(call: Invocation) -> Reply:
    """Say whether granted tools ask."""
    who = await _holder(call)
    setting = Setting(call.words.choose(list(Setting), last=True))
    selection = _selection(call, who)
    if not selection.tools:
        raise Mistake("Name a tool, reads or writes.")
    return await call.commit(grants.set_setting(call.actor, call.core.catalog, selection, setting))


@command("grant list", for_admins=True)
async def list_grants(call: Invocation) -> Reply:
    """Who can use what."""
    call.words.end()
    order = [GrantedTool.connection, GrantedTool.who, GrantedTool.tool]
    rows = await call.core.db.read(lambda tx: tx.all(GrantedTool, GrantedTool.agent == call.agent, order_by=order))

    def shown(row: GrantedTool) -> str:
        if row.tool not in call.core.catalog:
            return f"{row.tool} (no longer offered)"
        return row.tool if row.setting is Setting.UNSET else f"{row.tool} ({row.setting})"

    spans: list[Span] = []
    for (connection, who), tools in groupby(rows, lambda row: (row.connection, row.who)):
        whom = await name_of(call.core.directory, who)
        spans += [blocks.bold(connection), f" for {whom}: {', '.join(map(shown, tools))}\n"]
    return blocks.paragraph(*spans or ["Nothing is granted."])


@command("grant prune", for_admins=True)
async def prune(call: Invocation) -> Reply:
    """Drop grants of tools that are no longer offered."""
    return await call.commit(grants.prune(call.actor, call.core.catalog))


async def _holder(call: Invocation) -> Who | None:
    typed = call.words.after_for()
    holders = {grant.who for held in call.actor.policy.grants.values() for grant in held}
    return await parse_holder(call.actor, typed, holders) if typed else None


def _selection(call: Invocation, who: Who | None) -> grants.Selection:
    connection = call.words.take("CONNECTION").lower()
    tools = call.words.rest("TOOL").lower().replace(",", " ").split() if call.words.left else []
    return grants.Selection(call.agent, connection, tools, who)
