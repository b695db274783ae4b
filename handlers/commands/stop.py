from bot.slack import blocks
from handlers.commands.command import Invocation, Reply, command


@command("stop")
async def stop(call: Invocation) -> Reply:
    """Stop your requests, and withdraw their cards."""
    person = call.actor.require_person().person
    return blocks.paragraph(await call.core.db.write(lambda tx: call.core.stopping.stop_in(tx, person.id)))
