"""What App Home reads across several tables."""

import time
from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from policy import principals
from policy.facts import Surface
from storage import policies
from storage.accounts import SHARED, Account
from storage.approvals import Card, CardState, Copy
from storage.automations import Automation, Firing, FiringStatus
from storage.clients import Client
from storage.keys import Key
from storage.notices import GrantRequest
from storage.reminders import Reminder
from storage.runs import OPEN_STATUSES, Call, Run
from storage.transaction import Transaction

EVERYBODY, ADMINS = "everybody", "admins"
# A request or an automation can start and end between two polls.
LATELY_SECONDS = 10


class Outline(NamedTuple):
    """All that an admin may see of someone else's card. Nothing more is read, so nothing more can be shown."""

    card: str
    asker: str
    tool: str
    row: int
    approvers: str
    expires_at: float
    surface: Surface
    agent: str


def waiting_outlines(tx: Transaction) -> list[Outline]:
    query = (
        sa.select(Card.id, Card.asker, Call.tool, Card.row, Card.approvers, Card.expires_at, Run.surface, Run.agent)
        .where(Card.state == CardState.WAITING, Call.id == Card.call, Run.id == Card.run)
        .order_by(Card.id)
    )
    return [Outline(*row) for row in tx.connection.execute(query)]


class Item(NamedTuple):
    """Something that Home shows. When it appears or disappears, the tab of whoever is shown it is redrawn."""

    shown_to: str
    """A user id, `ADMINS` or `EVERYBODY`."""
    state: object


def items_shown(tx: Transaction, people: Collection[str]) -> set[Item]:
    """What these people's tabs depend on. It is polled, so that no request has to announce its changes."""
    read = tx.connection.execute
    cards = sa.select(Card.id, Card.principal, Copy.recipient).outerjoin(Copy).where(Card.state == CardState.WAITING)
    lately = time.time() - LATELY_SECONDS
    theirs = sa.select(Run.principal, Run.id, Run.status).where(Run.principal.in_(people))
    runs = sa.union_all(
        theirs.where(Run.status.in_(OPEN_STATUSES)), theirs.where(Run.expired == sa.false(), Run.updated_at > lately)
    )
    accounts = sa.select(Account.holder, Account.id).where(Account.holder.in_([*people, SHARED]))
    firings = (
        sa.select(Automation.author, Firing.id + sa.cast(Firing.status, sa.Text))
        .join(Firing)
        .where(Automation.author.in_(people))
    )
    others = sa.union_all(
        firings.where(Firing.status == FiringStatus.RUNNING),
        firings.where(Firing.status != FiringStatus.RUNNING, Firing.started_at > lately),
        sa.select(Key.owner, Key.id).where(Key.owner.in_(people)),
        sa.select(Client.person, Client.id).where(Client.person.in_(people)),
        sa.select(Reminder.person, Reminder.id + sa.cast(Reminder.next_at, sa.Text)).where(Reminder.person.in_(people)),
    )
    return {
        Item(EVERYBODY, policies.version(tx)),
        *(Item(each, card) for card, asker, place in read(cards) for each in (ADMINS, asker, _reader(place or ""))),
        *(Item(asker, (run, status)) for asker, run, status in read(runs)),
        *(Item(EVERYBODY if holder == SHARED else holder, account) for holder, account in read(accounts)),
        *(Item(person, thing) for person, thing in read(others)),
        *(Item(ADMINS, request) for (request,) in read(sa.select(GrantRequest.id))),
    }


def _reader(copy: str) -> str:
    kind, slack_id = principals.split(copy)
    return EVERYBODY if kind == "channel" else slack_id
