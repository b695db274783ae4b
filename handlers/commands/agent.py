from bot.admin import agents, approvers
from bot.admin.who import parse_channel
from bot.gate.facts import approvers_of
from bot.models.models import Models
from bot.runs.agents import chosen_agent
from bot.slack import blocks
from bot.slack.blocks import Span
from bot.slack.outbox import Outbox
from handlers.commands.command import Invocation, Reply, command
from handlers.commands.words import Words, prose, without_agent
from policy import principals
from policy.facts import Mode
from storage.policies import Agent
from storage.runs import is_dm


@command("agent list")
async def list_agents(asked: Invocation, models: Models) -> Reply:
    """The agents that you can choose."""
    asked.words.end()
    actor = asked.actor
    here = actor.access and chosen_agent(actor.access, asked.channel)
    spans: list[Span] = []
    for agent in actor.policy.agents.values():
        if actor.is_admin or agent.can_be_chosen:
            about = await _about(asked, models, agent) if actor.is_admin else f"{agent.mode} mode."
            spans += [
                blocks.bold(agent.name),
                f"{' (answers here)' * (agent.name == here and agent.can_be_chosen)}: {about}\n",
            ]
    return blocks.paragraph(*spans)


@command("agent use NAME [#channel|for me]")
async def use(asked: Invocation) -> Reply:
    """Choose who answers: in your DMs or, for admins, in a channel."""
    words = asked.words
    name = asked.actor.require_agent(words.take("NAME").lower())
    words.skip("in", "for")
    channel = None if is_dm(asked.channel) or not asked.actor.is_admin else asked.channel
    if words.left:
        place = words.take("#channel")
        channel = None if place.lower() == "me" else await parse_channel(asked.actor, place)
    return await asked.commit(await agents.use(asked.actor, name, channel))


@command("agent create NAME [--draft] [--service]", for_admins=True)
async def create(asked: Invocation) -> Reply:
    """A new agent, with no grants. Only admins can try a draft."""
    draft, service = asked.words.flag("draft"), asked.words.flag("service")
    return await asked.commit(
        agents.create(asked.actor, asked.words.take("NAME").lower(), draft=draft, service=service)
    )


@command("agent remove NAME", for_admins=True)
async def remove(asked: Invocation, outbox: Outbox, models: Models) -> Reply:
    """Remove it, with its grants."""
    name = asked.actor.require_agent(asked.words.take("NAME").lower())
    return await asked.commit(await agents.remove(asked.actor, models, outbox, name))


@command("agent try NAME", for_admins=True)
async def try_out(asked: Invocation, outbox: Outbox) -> Reply:
    """Open a DM thread with it."""
    name = asked.actor.require_agent(asked.words.take("NAME").lower())
    return await asked.commit(agents.try_out(asked.actor, outbox, name))


@command("agent set mode standard|ask|auto", for_admins=True)
async def set_mode(asked: Invocation) -> Reply:
    """What happens to a change that no rule covers."""
    return await asked.commit(agents.set_mode(asked.actor, asked.agent, Mode(asked.words.choose(list(Mode)))))


@command("agent set model NAME|default", for_admins=True)
async def set_model(asked: Invocation, models: Models) -> Reply:
    """Which model it uses."""
    name = asked.words.take("NAME")
    return await asked.commit(
        agents.set_model(asked.actor, models, asked.agent, None if name.lower() == "default" else name)
    )


@command("agent set instructions TEXT|none", for_admins=True, takes_text=True)
async def set_instructions(asked: Invocation) -> Reply:
    """What it is told before every request."""
    return await asked.commit(agents.set_instructions(asked.actor, asked.agent, asked.prose_or_none()))


@command("agent set guidance TEXT|none", for_admins=True, takes_text=True)
async def set_guidance(asked: Invocation) -> Reply:
    """What auto mode's reviewer is told, in plain English."""
    return await asked.commit(agents.set_guidance(asked.actor, asked.agent, asked.prose_or_none()))


@command("agent set draft on|off", for_admins=True)
async def set_draft(asked: Invocation) -> Reply:
    """Whether only admins can try it."""
    return await asked.commit(
        await agents.set_draft(asked.actor, asked.agent, draft=asked.words.choose(["on", "off"]) == "on")
    )


@command("skill add NAME TEXT", for_admins=True, takes_text=True)
async def add_skill(asked: Invocation) -> Reply:
    """Teach it how something is done here. A skill gives no permission."""
    words = Words(without_agent(asked.text).split(maxsplit=1)) if asked.text else asked.words
    name = prose(words.take("NAME")).lower().removesuffix(":")
    return await asked.commit(agents.add_skill(asked.actor, asked.agent, name, prose(words.rest("TEXT"))))


@command("skill remove NAME", for_admins=True)
async def remove_skill(asked: Invocation) -> Reply:
    """Remove a skill."""
    return await asked.commit(agents.remove_skill(asked.actor, asked.agent, asked.words.take("NAME").lower()))


@command("skill list", for_admins=True)
async def list_skills(asked: Invocation) -> Reply:
    """Its skills, with their text."""
    asked.words.end()
    skills = asked.actor.policy.agent(asked.agent).skills
    spans = [span for name, text in skills.items() for span in (blocks.bold(name), f": {text}\n")]
    return blocks.paragraph(*spans or ["There are no skills. Add one with /behalf skill add NAME TEXT"])


async def _about(asked: Invocation, models: Models, agent: Agent) -> str:
    directory = asked.actor.directory
    chosen = [principals.split(place) for place, name in asked.actor.policy.choices.items() if name == agent.name]
    channels = [await directory.label_of(slack_id) for kind, slack_id in chosen if kind == "channel"]
    parts = [
        "a service agent" if agent.service else "",
        "a draft" if agent.draft else "",
        f"{agent.mode} mode",
        models.name_for(agent) or "no model",
        f"in {', '.join(channels)}" if channels else "",
    ]
    deciders = await approvers.described(directory, approvers_of(agent))
    return f"{', '.join(filter(None, parts))}. Cards are decided by {deciders}."
