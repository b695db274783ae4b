from bot.admin import limits, prices
from bot.admin.limits import LIMITS
from bot.models.models import Models
from bot.slack import blocks
from handlers.commands.command import Invocation, Reply, command

BY_NAME = {each.name: each for each in LIMITS}


@command(f"limit set {'|'.join(BY_NAME)} VALUE", for_admins=True)
async def set_limit(asked: Invocation, models: Models) -> Reply:
    """Where a request stops. Costs are in US dollars, or none."""
    limit = BY_NAME[asked.words.choose(BY_NAME)]
    return await asked.commit(
        await limit.edit(asked.actor, models, asked.agent, limit.parse(asked.words.take("VALUE")))
    )


@command("limit list", for_admins=True)
async def list_limits(asked: Invocation) -> Reply:
    """The limits as they are."""
    asked.words.end()
    policy, agent = asked.actor.policy, asked.actor.policy.agent(asked.agent)
    lines = (f"{each.name}: {each.shown(each.in_force(policy, agent)) or 'none'}" for each in LIMITS)
    return blocks.paragraph("\n".join(lines))


@command("price set MODEL INPUT OUTPUT", for_admins=True)
async def set_price(asked: Invocation) -> Reply:
    """What a million tokens cost, read and written, in US dollars."""
    model = asked.words.take("MODEL")
    read, written = (prices.parse_dollars(asked.words.take(name)) for name in ("INPUT", "OUTPUT"))
    return await asked.commit(prices.set_price(asked.actor, model, read, written))


@command("pause", for_admins=True)
async def pause(asked: Invocation) -> Reply:
    """Stop every change at once, approved ones too."""
    return await asked.commit(limits.pause(asked.actor, paused=True))


@command("resume", for_admins=True)
async def resume(asked: Invocation) -> Reply:
    """Let changes run again."""
    return await asked.commit(limits.pause(asked.actor, paused=False))
