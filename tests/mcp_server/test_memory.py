"""What an outside AI tool has read lately counts when it writes."""

import pytest

from bot.gate.provenance import CLIENT_MEMORY_SECONDS, phrases_shared

READ = "board-2 (open): We will buy Initech for 4200000 before the end of May"


@pytest.mark.parametrize(
    ("given", "repeats"),
    [
        ({"content": "News! We WILL buy, Initech."}, True),
        ({"title": "Initech"}, True),
        ({"notes": "The price is 4200000"}, True),
        ({"title": "Buy milk before May", "task": "board-2", "status": "open"}, False),
    ],
)
def test_what_counts_as_repeating(given, repeats):
    assert bool(phrases_shared(given, READ)) is repeats


async def test_it_copies_nothing_private_to_more_readers(secretive, wire):
    office = secretive
    key = await wire.key(office.priya)
    await office.slash(office.maya, "grant add slack slack_post")
    await office.slash(office.maya, "grant set slack slack_post allow")
    await wire.call(key, "tasks_create", project="general", title="Order the cake")
    await wire.call(key, "tasks_list")
    await wire.call(key, "tasks_list", project="general")

    copied = await wire.call(key, "docs_write", project="general", title="Notes", content="CANARY")
    posted = await wire.call(key, "slack_post", channel="launch", text="Q0FOQVJZ")

    assert all(each.failed and "where more people can read it" in each.text for each in (copied, posted))
    for project, title in (("board", "CANARY"), ("general", "Buy milk"), ("general", "Order the cake")):
        assert not (await wire.call(key, "tasks_create", project=project, title=title)).failed
    office.query(f"UPDATE runs SET said_at = said_at - {CLIENT_MEMORY_SECONDS}")
    assert not (await wire.call(key, "slack_post", channel="launch", text="Hello")).failed
