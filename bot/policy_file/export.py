"""Writes the policy as a file whose `apply` changes nothing."""

from collections.abc import Sequence
from dataclasses import replace

from bot.access.policies import Policy
from bot.admin.actor import Actor
from bot.admin.agent_settings import SETTINGS, AgentSetting
from bot.admin.agents import channels_of
from bot.admin.limits import LIMITS
from bot.admin.rules import visible
from bot.policy_file.grants import held_by
from bot.policy_file.names import Names
from bot.yaml_writing import write_yaml
from policy import principals
from policy.facts import Approvers, Rule, Setting
from policy.resources import Resource
from storage.base import Json
from storage.policies import Agent

WIDTH = 110


async def export(actor: Actor) -> str:
    actor.require_admin()
    policy, names = actor.policy, Names(actor)
    await names.prefetch()
    sections = {
        "agents": {name: await _agent(names, policy, agent) for name, agent in policy.agents.items()},
        "prices": {name: {"input": each.input, "output": each.output} for name, each in sorted(policy.prices.items())},
        "rules": [await _rule(names, rule) for rule in visible(actor, personal=False)],
    }
    return write_yaml(sections, width=WIDTH)


async def _agent(names: Names, policy: Policy, agent: Agent) -> Json:
    channels = map(principals.channel, sorted(channels_of(policy, agent.name)))
    parts = {
        "skills": agent.skills,
        "limits": _settings(agent, LIMITS),
        "approvers": await _approvers(names, agent.named_approvers),
        "channels": tuple([await names.written(channel) for channel in channels]),
        # Each tool is named, since `all` would also grant whatever the connection offers later.
        "grants": [
            {
                "connection": holder.connection,
                "for": await names.written(holder.who),
                "tools": tuple(tools) if set(tools.values()) == {Setting.UNSET} else tools,
            }
            for holder, tools in sorted(held_by(policy, agent.name).items())
        ],
    }
    return _filled({"service": agent.service}) | _settings(agent, SETTINGS) | _filled(parts)


def _settings(agent: Agent, settings: Sequence[AgentSetting]) -> Json:
    """A setting is left out only if it is empty both here and in a new agent."""
    new = Agent(name="")
    return {each.name: each.value_of(agent) for each in settings if each.value_of(agent) or each.value_of(new)}


async def _rule(names: Names, rule: Rule) -> Json:
    if rule.pattern.kind == "channel" and rule.pattern.value != "*":
        rule = replace(rule, pattern=Resource("channel", await names.written(principals.channel(rule.pattern.value))))
    if user_id := rule.pattern.user_id:
        rule = replace(rule, pattern=replace(rule.pattern, value=await names.written(principals.user(user_id))))
    approvers = await _approvers(names, rule.approvers)
    return _filled({"rule": str(rule), "for": await names.written(rule.who), "approvers": approvers})


async def _approvers(names: Names, approvers: Approvers | None) -> Json:
    if approvers is None:
        return {}
    who = tuple([await names.written(each) for each in approvers.who])
    channel = approvers.channel and await names.written(principals.channel(approvers.channel))
    return _filled({"who": who, "not-requester": approvers.second_person, "in": channel})


def _filled(entry: Json) -> Json:
    return {key: value for key, value in entry.items() if value}
