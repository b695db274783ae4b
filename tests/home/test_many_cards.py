"""Cards that wait for other approvers hide none of one's own."""

import pytest
import sqlalchemy as sa

from storage.approvals import Card
from tests.harness.office import email


@pytest.mark.both_databases
async def test_a_card_is_found_behind_a_thousand_older_ones(mailing):
    office = mailing
    await office.slash(office.maya, "approvers set @maya --not-requester")
    await office.dm(office.priya, email(to="old@press.example"))
    with office.db.engine.begin() as connection:
        card = connection.execute(sa.select(Card.__table__)).one()._asdict()
        connection.execute(sa.insert(Card.__table__), [card | {"id": f"00{number}"} for number in range(1000)])
    await office.slash(office.maya, "approvers set @ravi --not-requester")
    await office.dm(office.maya, email(to="new@press.example"))

    waiting = await office.slash(office.ravi, "approvals")

    assert "new@press.example" in waiting
    assert "old@press.example" not in waiting
