from bot.admin import limits
from handlers.commands.command import Invocation, Reply, command
from handlers.commands.words import Mistake


@command("limit set steps|tokens VALUE", for_admins=True)
async def set_limit(call: Invocation) -> Reply:
    """Where one request stops. A step is a model turn or a call."""
    unit = call.words.choose(limits.CEILINGS)
    value = call.words.take("VALUE").replace(",", "").replace("_", "")
    if not value.isdecimal():
        raise Mistake("VALUE is a whole number.")
    return await call.commit(limits.set_limit(call.actor, call.agent, unit, int(value)))
