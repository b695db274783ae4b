from bot.runs.stop import Stopping
from bot.slack import blocks
from handlers.commands.command import Invocation, Reply, command
from storage.database import Database


@command("stop")
async def stop(asked: Invocation, db: Database, stopping: Stopping) -> Reply:
    """Stop your requests, and withdraw their cards."""
    person = asked.actor.require_person().person
    # As urgent as a request, or it would also stop one that was sent after it.
    told = await db.write(lambda tx: stopping.stop_in(tx, person.id), urgent=True)
    return blocks.paragraph(told)
