"""What shows that an open Home tab is out of date. It is looked for from here, so no request has to announce it."""

import time
from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from policy import principals
from storage import policies
from storage.accounts import SHARED, Account
from storage.approvals import Card, CardState, Copy
from storage.automations import Automation, Firing, FiringStatus
from storage.clients import Client
from storage.keys import Key
from storage.notices import GrantRequest
from storage.runs import OPEN_STATUSES, Run
from storage.transaction import Transaction

EVERYBODY, ADMINS = "everybody", "admins"
# A request or an automation can start and end between two looks.
LATELY_SECONDS = 10


class Sign(NamedTuple):
    """Its coming or going concerns this person, the admins or everybody."""

    concerns: str
    state: object


def signs_for(people: Collection[str], tx: Transaction) -> set[Sign]:
    read = tx.connection.execute
    cards = sa.select(Card.id, Card.principal, Copy.place).outerjoin(Copy).where(Card.state == CardState.WAITING)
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
    )
    return {
        Sign(EVERYBODY, policies.version(tx)),
        *(Sign(each, card) for card, asker, place in read(cards) for each in (ADMINS, asker, _reader(place or ""))),
        *(Sign(asker, (run, status)) for asker, run, status in read(runs)),
        *(Sign(EVERYBODY if holder == SHARED else holder, account) for holder, account in read(accounts)),
        *(Sign(person, thing) for person, thing in read(others)),
        *(Sign(ADMINS, request) for (request,) in read(sa.select(GrantRequest.id))),
    }


def _reader(copy: str) -> str:
    kind, slack_id = principals.split(copy)
    return EVERYBODY if kind == "channel" else slack_id
