"""The Start fresh button, which runs a request again without the earlier conversation that made it need approval."""

from bot.approvals.cards import too_late
from bot.approvals.deciding import Deciding
from bot.errors import Problem
from bot.jobs import Jobs
from bot.runs.conversations import new_conversation
from bot.runs.start import Ended, Request, start_run
from bot.runs.stop import Stopping
from bot.slack import blocks
from bot.slack.markup import escape
from bot.slack.outbox import Address, Outbox
from storage.approvals import Card, CardState, Control
from storage.database import Database
from storage.origins import FromControl
from storage.runs import CallState, Run, calls_of
from storage.transaction import Transaction

SETTLED = (CallState.RUNNING, CallState.DENIED)


async def start_fresh(
    card_id: str, by: str, *, db: Database, deciding: Deciding, stopping: Stopping, outbox: Outbox, jobs: Jobs
) -> None:
    if Control.START_FRESH not in (await deciding.own(card_id, by)).controls:
        raise Problem("This card doesn't offer that.")

    def restart(tx: Transaction) -> None:
        card = tx.one(Card, card_id)
        if card.state is not CardState.WAITING:
            raise Problem(too_late(card.state))
        old = tx.one(Run, card.run)
        stopping.stop_run(tx, old)
        request = Request(
            f"fresh:{old.id}", by, FromControl(), escape(old.text), conversation=new_conversation(), agent=old.agent
        )
        # A new run would not know these calls, so it could repeat a change, or make a denied one with no card.
        if any(call.changed or call.state in SETTLED for call in calls_of(tx, old.lineage)):
            start_run(tx, jobs, request, Ended())
            told = "Starting fresh. Part of that request was already done or denied, so ask me again for the rest."
        else:
            start_run(tx, jobs, request)
            told = "Starting fresh: I've put aside what came before, and am taking your request again."
        outbox.post(tx, Address(by), blocks.paragraph(told))

    await db.write(restart, urgent=True)
