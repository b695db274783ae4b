from bot.slack import blocks
from handlers.commands.command import Invocation, Reply, command


@command("stop")
async def stop(asked: Invocation) -> Reply:
    """Stop your requests, and withdraw their cards."""
    person = asked.actor.require_person().person
    return blocks.paragraph(await asked.core.db.write(lambda tx: asked.core.stopping.stop_in(tx, person.id)))
