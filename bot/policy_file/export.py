"""Writes the policy as a file whose `apply` changes nothing."""

from bot.admin.actor import Actor
from bot.admin.rules import visible
from bot.policy_file import agents, prices, rules
from bot.policy_file.names import Names
from bot.yaml_writing import write_yaml

WIDTH = 110


async def export(actor: Actor) -> str:
    actor.require_admin()
    policy, names = actor.policy, Names(actor)
    await names.prefetch()
    sections = {
        "agents": {name: await agents.written(names, policy, agent) for name, agent in policy.agents.items()},
        "prices": prices.written(policy),
        "rules": [await rules.written(names, rule) for rule in visible(actor, personal=False)],
    }
    return write_yaml(sections, width=WIDTH)
