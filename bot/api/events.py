"""The `agent.run.waiting` event. It says who waits for which tools, and never with what input."""

import json
from datetime import UTC, datetime

from policy.facts import Surface
from storage.api import WebhookEvent
from storage.approvals import Card
from storage.automations import automation_of
from storage.runs import Call, Run
from storage.transaction import Transaction

WAITING = "agent.run.waiting"


def waiting_event(tx: Transaction, card_id: str) -> WebhookEvent | None:
    """For this card and those raised with it. `None` if an event has told of it, or it was asked for in Slack."""
    run = tx.one(Run, tx.one(Card, card_id).run)
    is_told = tx.count(WebhookEvent, WebhookEvent.run == run.id, WebhookEvent.id >= card_id)
    if is_told or run.surface not in (Surface.API, Surface.AUTOMATION):
        return None
    together = tx.all(Card, Card.run == run.id, Card.id >= card_id, order_by=[Card.id])
    automation = automation_of(tx, run)
    data = {
        "run": run.id,
        "surface": run.surface,
        "principal": run.principal,
        "agent": run.agent,
        "automation": automation.name if automation else None,
        "approvals": [
            {
                "id": card.id,
                "tool": tx.one(Call, card.call).tool,
                "expires_at": datetime.fromtimestamp(card.expires_at, UTC),
            }
            for card in together
        ],
    }
    body = json.dumps({"type": WAITING, "timestamp": datetime.now(UTC), "data": data}, default=datetime.isoformat)
    return WebhookEvent(id=together[-1].id, run=run.id, body=body)
