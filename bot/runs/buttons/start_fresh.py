"""Start fresh: the same request again, without the earlier conversation that made it ask."""

from bot.approvals.cards import too_late
from bot.approvals.deciding import Deciding
from bot.errors import Problem
from bot.jobs import Job, Jobs
from bot.runs.conversations import new_conversation
from bot.runs.start import Request
from bot.runs.stop import Stopping
from bot.slack import blocks
from bot.slack.markup import escape
from bot.slack.outbox import Address, Outbox
from policy.facts import Surface
from storage.approvals import Card, CardState, Control
from storage.database import Database
from storage.runs import CallState, Run, RunStatus, calls_of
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
        run = Request.now(f"fresh:{old.id}", by, Surface.DM, escape(old.text), old.agent).as_run(new_conversation())
        told = "Starting fresh: I've put aside what came before, and am taking your request again."
        # A new run has a new ledger, and could repeat a change or make a denied one with no card.
        if any(call.changed or call.state in SETTLED for call in calls_of(tx, old.ledger)):
            run.status = RunStatus.DONE
            told = "Starting fresh. Part of that request was already done or denied, so ask me again for the rest."
        else:
            jobs.enqueue(tx, Job.ADVANCE, run.id, lane=run.conversation)
        tx.insert(run)
        outbox.post(tx, Address(by), blocks.paragraph(told))

    await db.write(restart, urgent=True)
