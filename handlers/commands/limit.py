from bot.admin import limits
from bot.models.models import Models
from bot.slack import blocks
from bot.wording import dollars
from handlers.commands.command import Invocation, Reply, command


@command("limit set steps|tokens|cost|seconds|daily-cost VALUE", for_admins=True)
async def set_limit(asked: Invocation, models: Models) -> Reply:
    """Where a request stops. Costs are in US dollars, or none."""
    unit = asked.words.choose(limits.CEILINGS)
    value = limits.parse_limit(unit, asked.words.take("VALUE"))
    return await asked.commit(limits.set_limit(asked.actor, models, asked.agent, unit, value))


@command("limit list", for_admins=True)
async def list_limits(asked: Invocation) -> Reply:
    """The limits as they are."""
    asked.words.end()
    agent = asked.actor.policy.agent(asked.agent)

    def shown(unit: str) -> str:
        value = limits.limit_of(asked.actor.policy, agent, unit)
        return "none" if value is None else dollars(value) if unit in limits.IN_DOLLARS else f"{value:,}"

    return blocks.paragraph("\n".join(f"{unit}: {shown(unit)}" for unit in limits.CEILINGS))


@command("price set MODEL INPUT OUTPUT", for_admins=True)
async def set_price(asked: Invocation) -> Reply:
    """What a million tokens cost, read and written, in US dollars."""
    model = asked.words.take("MODEL")
    read, written = (limits.parse_dollars(asked.words.take(name)) for name in ("INPUT", "OUTPUT"))
    return await asked.commit(limits.set_price(asked.actor, model, read, written))
