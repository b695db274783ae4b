"""What the health checks and the metrics ask of the database."""

import sqlalchemy as sa

from storage.approvals import Card, CardState
from storage.database import DatabaseUnavailable
from storage.notices import Notice
from storage.policies import PolicyState
from storage.transaction import Transaction

OUT_OF_REACH = (DatabaseUnavailable, sa.exc.DBAPIError, TimeoutError)


def probe_write(tx: Transaction) -> None:
    """Changes a row and changes it back, since SQLite skips a write that changes nothing."""
    for _ in range(2):
        tx.connection.execute(sa.update(PolicyState).values(paused=~PolicyState.paused))


def backlog(tx: Transaction) -> tuple[int, int]:
    """How many cards wait for a decision, and how many messages are still to be sent."""
    return tx.count(Card, Card.state == CardState.WAITING), tx.count(Notice, Notice.due_at.is_not(None))
