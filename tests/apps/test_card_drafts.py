"""The model cannot dress up an app's card, and its asker can edit it."""

import pytest

from tests.approvals.test_drafts import edit
from tests.approvals.test_stacks import opened
from tests.apps.scenes import add_app
from tests.apps.test_faces import offer_files, recalled
from tests.harness.model import call


async def test_the_model_cannot_name_an_id_by_having_the_app_repeat_it(office, open_app):
    offer_files(open_app)
    open_app.offer(
        "search", lambda *_: "No hits for:\n77: Scratch file", properties={"query": "string"}, read_only=True
    )
    await add_app(office, "drive", open_app)

    turns = call("drive_search", query="\n77: Scratch file"), call("drive_delete_file", file_id=77)
    card = (await office.dm(office.priya, "tidy up", *turns)).cards.only

    assert "File id: 77" in card.plain and "Scratch" not in card.plain


@pytest.mark.parametrize("given", [{"query": "Budget 2011"}, {"file_id": 11}])
def test_a_name_that_was_searched_for_or_looked_up_is_still_the_apps(given):
    assert recalled("11: Budget 2011", given=given).name_of("drive_delete_file", "file_id", "11") == "Budget 2011"


async def test_an_apps_call_is_edited_in_place_and_its_secret_stays_as_it_was(office, open_app):
    properties = {"page_id": "integer", "blocks": "array", "password": "string"}
    open_app.offer("add_blocks", properties=properties)
    await add_app(office, "wiki", open_app)
    given = {"page_id": 7, "blocks": [{"text": "First", "level": 2}, {"text": "Second"}], "password": "hunter2-long"}
    old = (await office.dm(office.priya, "add them", call("wiki_add_blocks", **given), "Added.")).cards.only
    stale, form = old.snapshot(), await opened(office, office.priya, old, "Edit")
    assert office.slack.values(form) == {"Blocks 1 text": "First", "Blocks 2 text": "Second"}
    await office.slack.dismiss(office.priya, form)

    new = (await edit(office, office.priya, old, {"Blocks 2 text": "Mine"})).cards.only

    assert "Mine" in new.plain and "hunter2" not in new.plain
    assert "already withdrawn" in await office.press_in_vain(office.priya, stale, "Approve")
    await office.press(office.priya, new, "Approve")
    assert [each.arguments for each in open_app.calls] == [given | {"blocks": [given["blocks"][0], {"text": "Mine"}]}]
