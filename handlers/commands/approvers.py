from bot.admin import approvers, rules
from bot.admin.who import parse_channel, parse_who
from bot.errors import Mistake
from bot.gate.facts import approvers_of
from bot.slack import blocks
from handlers.commands.command import Invocation, Reply, command
from policy.facts import Approvers
from policy.principals import ANYONE, EVERYONE

FILLERS = ("and", "or", "any")


@command("approvers set WHO… [--not-requester] [in #channel] [--rule NUMBER]", for_admins=True)
async def set_approvers(asked: Invocation) -> Reply:
    """Who else decides cards, or who must instead. For the agent, or for one ask rule."""
    words, actor = asked.words, asked.actor
    second_person, number, typed_channel = words.flag("not-requester"), _rule(asked), words.after("in", "#channel")
    named = [word for word in words.names() if word.lower() not in FILLERS]
    if not named:
        raise Mistake("WHO is missing.")
    whos = [EVERYONE if word.lower() in ("member", ANYONE) else await parse_who(actor, word) for word in named]
    channel = await parse_channel(actor, typed_channel) if typed_channel else None
    return await _commit(asked, number, Approvers(tuple(dict.fromkeys(whos)), second_person, channel))


@command("approvers clear [--rule NUMBER]", for_admins=True)
async def clear(asked: Invocation) -> Reply:
    """Leave it to the person who asks."""
    return await _commit(asked, _rule(asked), None)


@command("approvers list", for_admins=True)
async def list_approvers(asked: Invocation) -> Reply:
    """Who decides what."""
    asked.words.end()
    policy, directory = asked.policy, asked.directory
    of_agents = {name: approvers_of(each) for name, each in policy.agents.items()}
    of_rules = {
        f"Rule {rule.id}, {await rules.described(directory, rule)}": rule.approvers
        for rule in policy.rules
        if rule.approvers
    }
    lines = [f"{what}: {await approvers.described(directory, who)}" for what, who in {**of_agents, **of_rules}.items()]
    return blocks.paragraph("\n".join(lines))


def _rule(asked: Invocation) -> int | None:
    typed = asked.words.option("rule")
    if typed is not None and not (typed.isdecimal() and len(typed) < 10):
        raise Mistake("--rule takes the number that /behalf rule list shows.")
    return None if typed is None else int(typed)


async def _commit(asked: Invocation, number: int | None, wanted: Approvers | None) -> Reply:
    if number is None:
        return await asked.commit(await approvers.set_for_agent(asked.actor, asked.agent, wanted))
    return await asked.commit(await approvers.set_for_rule(asked.actor, number, wanted))
