"""An admin's first checklist, and Ask an admin."""

import pytest

from tests.commands.probes import EMAIL, outcome
from tests.harness.office import CHECKLIST


def checklists(office):
    return [message for message in office.slack.bot_messages if CHECKLIST in message.plain]


async def first_contact(office):
    await office.slack.open_home(office.maya)
    (checklist,) = await office.slack.until(lambda: checklists(office))
    await office.idle()
    return checklist


@pytest.mark.both_databases
async def test_only_admins_get_the_checklist_and_only_once(office):
    await office.dm(office.priya, "tasks_list")
    await first_contact(office)
    await office.restart()

    await office.slash(office.maya, "help")
    await office.dm(office.maya, "tasks_list")

    assert [message.channel for message in checklists(office)] == [office.slack.dm(office.maya)]


async def test_the_one_click_grant_works_once_and_only_for_someone_who_is_still_an_admin(office):
    checklist = await first_contact(office)
    stale = checklist.snapshot()

    await office.slack.change_person(office.maya, admin=False, notify=False)
    assert "Only admins" in await office.press_in_vain(office.maya, checklist, "Grant email")
    assert office.query("SELECT who, what FROM records WHERE outcome = 'refused'") == [(office.maya.id, "button grant")]
    assert await outcome(office, office.priya, EMAIL) == "refused"

    await office.slack.change_person(office.maya, admin=True)
    await office.press(office.maya, checklist, "Grant email")
    assert checklist.buttons == ["Grant web"]
    assert await outcome(office, office.priya, EMAIL) == "asks"

    await office.slash(office.maya, "grant remove email")
    assert "already used" in await office.press_in_vain(office.maya, stale, "Grant email")
    assert await outcome(office, office.priya, EMAIL) == "refused"


async def test_ask_an_admin_grants_the_one_tool_to_the_one_person(office):
    refusal = (await office.dm(office.gus, EMAIL)).with_button("Ask an admin").only

    request = (await office.press(office.gus, refusal, "Ask an admin")).in_(office.slack.dm(office.maya)).only

    assert "Gus Lindqvist (@gus), a guest, asks to use email_send." in request.plain
    assert "rival" not in request.plain
    assert await outcome(office, office.gus, EMAIL) == "refused"

    told = await office.press(office.maya, request, "Grant it to Gus Lindqvist")

    assert "granted you email_send" in told.in_(office.slack.dm(office.gus)).text
    assert await outcome(office, office.gus, EMAIL) == "asks"
    assert await outcome(office, office.priya, EMAIL) == "refused"


async def test_for_a_blocked_tool_the_admin_is_told_of_the_block_and_not_offered_a_grant(office):
    await office.slash(office.maya, "grant set workspace tasks_list block")
    refusal = (await office.dm(office.priya, "tasks_list")).only

    request = (await office.press(office.priya, refusal, "Ask an admin")).in_(office.slack.dm(office.maya)).only

    assert "/behalf grant set workspace tasks_list unset" in request.plain
    assert request.buttons == []
