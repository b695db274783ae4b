from bot.runs.listing import count_runs, run_rows
from bot.runs.stop import Stopping
from bot.slack import blocks
from handlers.commands.command import Invocation, Reply, command
from storage.database import Database

SHOWN = 10


@command("runs")
async def runs(asked: Invocation, db: Database) -> Reply:
    """Your latest requests, with their steps, tokens and cost."""
    asked.words.end()
    access = asked.actor.require_person()
    rows = await run_rows(db, access, start=0, count=SHOWN)
    if await count_runs(db, access.person.id) > SHOWN:
        rows.append(blocks.small_print("My Home tab has the earlier ones."))
    return rows or blocks.paragraph("You haven't asked me for anything yet.")


@command("stop")
async def stop(asked: Invocation, db: Database, stopping: Stopping) -> Reply:
    """Stop your requests, and withdraw their cards."""
    person = asked.actor.require_person().person
    # Requests are written urgently. If this waited behind them, it would stop one that was sent after it.
    told = await db.write(lambda tx: stopping.stop_in(tx, person.id), urgent=True)
    return blocks.paragraph(told)
