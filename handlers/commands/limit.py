import re

from bot.admin import limits
from bot.admin.mistakes import Mistake
from handlers.commands.command import Invocation, Reply, command

# Commas only between thousands: half the world would mean 1.5 by "1,5".
_WHOLE_NUMBER = re.compile(r"\d{1,15}|\d{1,3}(?:[,_]\d{3}){1,4}")


@command("limit set steps|tokens VALUE", for_admins=True)
async def set_limit(asked: Invocation) -> Reply:
    """Where one request stops. A step is a model turn or a call."""
    unit = asked.words.choose(limits.CEILINGS)
    value = asked.words.take("VALUE")
    if not _WHOLE_NUMBER.fullmatch(value):
        raise Mistake("VALUE is a whole number, such as 50 or 200,000.")
    return await asked.commit(limits.set_limit(asked.actor, asked.agent, unit, int(value.replace(",", ""))))
