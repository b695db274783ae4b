"""The Stop button on a request's progress."""

from bot.runs.stop import Stopping
from bot.slack import blocks
from bot.slack.outbox import Address, Outbox
from storage.runs import Run
from storage.transaction import Transaction


def stop_and_tell(tx: Transaction, stopping: Stopping, outbox: Outbox, run_id: str, *, by: str) -> None:
    told = stopping.stop_one(tx, run_id, by=by)
    outbox.post(tx, Address.where_asked(tx.one(Run, run_id)), blocks.paragraph(told))
