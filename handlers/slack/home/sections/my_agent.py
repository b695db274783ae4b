"""Which agent answers a person's DMs."""

from bot.admin import agents
from bot.runs.agents import chosen_agent
from bot.slack import blocks
from bot.slack.blocks import Block
from handlers.slack.home.section import Section
from handlers.slack.home.visit import Visit
from storage.policies import DEFAULT_AGENT

section = Section(position=70)


@section.summary
async def chosen(visit: Visit) -> list[Block]:
    agent = visit.policy.agents[chosen_agent(visit.access, None)]
    released = {name: name for name, each in visit.policy.agents.items() if each.can_be_chosen}
    if agent.can_be_chosen:
        menu = [choose.menu(released, agent.name)] if len(released) > 1 else []
        answers = blocks.row(f"The agent {agent.name} answers your DMs.", agents.MODES[agent.mode], *menu)
    else:
        instead = choose.button(f"Use {DEFAULT_AGENT}", DEFAULT_AGENT)
        answers = blocks.row(f"Your agent, {agent.name}, is a draft for now, so nobody answers your DMs.", "", instead)
    return [blocks.header("Your agent"), *answers]


@section.action
async def choose(visit: Visit, name: str) -> str:
    return await visit.commit(await agents.use(visit.actor, visit.actor.require_agent(name), None))
