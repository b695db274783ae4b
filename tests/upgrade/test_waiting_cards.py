from tests.approvals.test_approvers import cards_of, set_approvers
from tests.upgrade import fixture
from tests.upgrade.test_from_3b5f645 import old  # noqa: F401


async def test_a_card_of_the_last_release_follows_its_approvers(unstarted, database_url, old):  # noqa: F811
    office, card = unstarted, old.messages["app card"]
    fixture.fill_database(old.stored, database_url)
    await office.start()
    await office.idle()

    await set_approvers(office, "@ravi --not-requester")
    (copy,) = await office.slack.until(lambda: [it for it in cards_of(office, office.ravi) if "Typo" in it.plain])
    await office.slack.until(lambda: "Approve" not in card.buttons)
    await office.press(office.ravi, copy, "Approve")

    assert "Approved by Ravi" in card.plain
    assert "done" in card.plain
