"""Removes the text of old runs, and keeps their rows. `storage.seal` does the same for the record."""

import time

import sqlalchemy as sa

from storage import notes, spending
from storage.api import Attempt, WebhookEvent
from storage.approvals import Card
from storage.attachments import Attachment, Blob
from storage.automations import Firing, FiringStatus
from storage.huddles import LiveLine, Spoken
from storage.minutes import Minutes
from storage.notices import Form, Notice
from storage.runs import OPEN_STATUSES, Call, Run, Turn
from storage.sightings import Sighting
from storage.transaction import Transaction

BATCH = 500
PASSING_SECONDS = 24 * 60 * 60


def remove_text(tx: Transaction, older_than: float) -> bool:
    """Do one batch, so that requests are not kept waiting. Returns True if there may be more."""
    still_open = Run.status.in_(OPEN_STATUSES)
    carried_on = sa.select(Run.parent).where(still_open, Run.parent.is_not(None))
    old = sa.select(Run.id).where(~Run.expired, Run.updated_at < older_than, ~still_open)
    going_on = sa.select(Firing.id).where(Firing.status == FiringStatus.RUNNING)
    old = old.where(Run.parent.is_(None) | Run.parent.not_in(going_on))
    runs = tx.connection.scalars(old.where(Run.id.not_in(carried_on)).limit(BATCH)).all()
    tx.update(
        Run,
        Run.id.in_(runs),
        expired=True,
        text="",
        quotes=(),
        files=(),
        outcome=None,
        context="[]",
        answer=None,
        sources=frozenset(),
        inherited=frozenset(),
        excerpts=(),
        written=None,
    )
    tx.delete(Turn, Turn.run.in_(runs))
    tx.delete(Attachment, Attachment.run.in_(runs))
    tx.delete(Blob, Blob.run.in_(runs))
    tx.delete(Sighting, Sighting.run.in_(runs))
    tx.update(
        Call,
        Call.run.in_(runs),
        input={},
        parts=(),
        reason=None,
        warning=None,
        before=None,
        undo=None,
        undoes=None,
        as_written=None,
        # A plain hash of the input would confirm a guess at it.
        fingerprint=None,
    )
    tx.update(
        Card, Card.run.in_(runs), summary="", fields={}, changes="", note="", targets=[], sources=frozenset(), reason=""
    )
    tx.update(Card, Card.run.in_(runs), fingerprint="", topic="", telling=None, face=None)
    tx.delete(Firing, Firing.started_at < older_than, Firing.status != FiringStatus.RUNNING)
    tx.delete(Attempt, Attempt.created_at < older_than)
    tx.delete(WebhookEvent, WebhookEvent.created_at < older_than, WebhookEvent.due_at.is_(None))
    tx.delete(Spoken, Spoken.heard_at < older_than, Spoken.report.is_(None))
    tx.delete(LiveLine, LiveLine.received_at < older_than)
    passing = max(older_than, time.time() - PASSING_SECONDS)
    tx.delete(Minutes, Minutes.asked_at < older_than)
    spending.forget_earlier_days(tx)
    notes.remove_forgotten(tx, older_than)
    tx.delete(Form, Form.opened_at < passing)

    open_runs = sa.select(Run.id).where(still_open)
    spent = sa.select(Notice.id).where(
        Notice.created_at < older_than,
        Notice.due_at.is_(None),
        Notice.run.is_(None) | Notice.run.not_in(open_runs),
    )
    notices = tx.delete(Notice, Notice.id.in_(spent.limit(BATCH)))
    return BATCH in (len(runs), notices)
