"""Ends a run, and tells the log and the metrics."""

import logging

from bot.telemetry import RUNS
from storage.runs import Run, RunStatus, change_open_run
from storage.transaction import Transaction

log = logging.getLogger(__name__)


def end_run(tx: Transaction, run: Run, status: RunStatus, **values: object) -> bool:
    """False if it had already ended."""

    def note() -> None:
        RUNS.labels(run.surface, status).inc()
        fields = {"run": run.id, "surface": run.surface, "status": status, "steps": run.steps, "tokens": run.tokens}
        log.info("A run ended", extra={"fields": fields})

    if ended := change_open_run(tx, run.id, status=status, **values):
        tx.after_commit(note)
    return ended
