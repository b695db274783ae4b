from bot.slack import blocks
from handlers.commands.command import Invocation, Reply, command


@command("stop")
async def stop(asked: Invocation) -> Reply:
    """Stop your requests, and withdraw their cards."""
    person = asked.actor.require_person().person
    # As urgent as a request, or it would also stop one that was sent after it.
    told = await asked.core.db.write(lambda tx: asked.core.stopping.stop_in(tx, person.id), urgent=True)
    return blocks.paragraph(told)
