"""The admins' pages and forms."""

import pytest

from bot.slack import blocks
from tests.commands.probes import outcome
from tests.harness.model import call, mail
from tests.harness.tools import built_in
from tests.home.tab import Tab


async def test_an_agent_from_draft_to_removal(office):
    home = await Tab.admins(office, "Agents")
    await home.open("Create an agent")
    assert list(await home.errors({"Name": "two words"})) == ["Name"]
    assert "already" in (await home.errors({"Name": "default", "Instructions": "Be brief."}))["Name"]
    await home.save({"Name": "Support"})
    assert "Draft · standard mode" in home.text
    assert "Be brief." in home.text
    await home.press("Try it")
    await office.slack.until(lambda: any("to try support" in each.plain for each in office.slack.bot_messages))

    await home.open("Edit", near="Channels")
    assert "is a draft" in (await home.errors({"Channels of support": [office.launch]}))["Channels of support"]
    await home.close()
    await home.press("Release")
    await home.fill_in("Edit", {"Channels of support": [office.launch, office.general]}, near="Channels")
    await home.open("Edit", near="Channels")
    await office.slash(office.maya, "agent use support #leadership")
    await home.save({"Channels of support": [office.launch]})
    assert "#launch and #leadership" in home.text

    await home.fill_in("Add", {"Name": "refunds", "Text": "Ask Maya."})
    await home.fill_in("Edit", {"refunds": "Ask Priya."}, near="• refunds")
    assert "refunds: Ask Priya." in await office.slash(office.maya, "skill list --agent support")
    await home.fill_in("Edit", {"Remove": ["Remove this skill"]}, near="• refunds")
    assert "• refunds" not in home.text

    await home.open("Edit", near="Approvers")
    assert list(await home.errors({"Second person": ["Require a second person"]})) == ["People"]
    assert list(await home.errors({"People": [office.ravi], "Post cards in": office.partners})) == ["Post cards in"]
    await home.save({"Post cards in": None, "Groups": ["@design"]})
    assert "decided by Ravi Patel (@ravi) or @design, and never the person who asks" in home.text

    assert "grants and skills" in home.view.confirms["Remove"]
    await home.press("Remove")
    assert "support" not in await office.slash(office.maya, "agent list")


async def test_a_form_is_all_or_nothing_and_writes_only_what_was_touched(office):
    home = await Tab.admins(office, "Limits and prices")
    await home.open("Edit", near="Limits of default")
    assert list(await home.errors({"Steps": "7", "Tokens": "many"})) == ["Tokens"]
    assert "price" in (await home.errors({"Tokens": "3,000,000", "Cost of a request": "1"}))["Cost of a request"]
    assert "steps: 200\n" in await office.slash(office.maya, "limit list")
    await office.slash(office.maya, "limit set seconds 60")
    await home.save({"Cost of a request": None})
    assert "7 steps · 3,000,000 tokens · 60 seconds" in home.text

    await home.fill_in("Set a price", {"Tokens read": "3", "Tokens written": "$15"})
    await home.fill_in("Edit", {"Cost of a request": "0.50"}, near="Limits of default")
    assert "$0.50 a request" in home.text

    await home.to_admin("Agents")
    await home.press("Manage", near="default")
    await home.open("Edit", near="Instructions, model and mode")
    await office.slash(office.maya, "agent set instructions Set meanwhile.")
    assert "price" in (await home.errors({"Mode": "Ask", "Model": "unpriced"}))["Model"]
    await home.save({"Model": None})
    assert "ask mode" in home.text
    assert "Set meanwhile." in home.text


async def test_rights_are_checked_again_on_every_click_and_submission(office):
    home = await Tab.admins(office)
    with_pause = home.view.snapshot()
    await home.press("Pause")
    assert await outcome(office, office.priya, "tasks_create project=general title=x") == "refused"
    await home.press("Resume")
    await home.to_admin("Rules")
    await home.open("Add a rule")

    await office.slack.change_person(office.maya, admin=False, notify=False)
    assert "Only admins" in str(await home.errors({"Resource": "project:general"}))
    assert "Only admins" in await home.refusal("Pause", on=with_pause)

    await home.shows("Waiting for you")
    assert "Admin" not in home.view.buttons
    assert await outcome(office, office.priya, "tasks_create project=general title=x") == "runs"
    assert office.query("SELECT count(*) FROM records WHERE event = 'policy' AND outcome = 'refused'") == [(2,)]


async def test_grants_by_group_and_by_tool(office):
    home = await Tab.admins(office, "Grants")
    await home.open("Add a grant")
    assert list(await home.errors({"Connection": "workspace"})) == ["For everyone or a group"]
    await home.save({"For everyone or a group": "Everyone"})
    assert home.menu("Reads").chosen == ["Granted"]
    assert home.menu("Writes").chosen == ["Not granted"]

    await home.choose("Ask", near="tasks_create")
    assert home.menu("Writes").chosen == ["Custom"]
    assert await outcome(office, office.priya, "tasks_create project=general title=x") == "asks"
    await home.choose("Allow", near="Writes")
    assert home.menu("Writes").chosen == home.menu("tasks_create").chosen == ["Allow"]
    assert home.menu("tasks_delete 🔒").options == ["🔒 Always asks", "Block", "Not granted"]
    await home.choose("Block", near="tasks_list")
    assert await outcome(office, office.priya, "tasks_list") == "refused"
    assert await outcome(office, office.gus, "tasks_list") == "runs"
    await home.choose("Not granted", near="docs_read")

    await home.press("‹ Grants")
    changes = [tool.is_change for tool in built_in() if tool.connection == "workspace"]
    reads, writes = changes.count(False), changes.count(True)
    assert f"{reads - 1} of {reads} reads · {writes} of {writes} writes · {writes} allow · 1 block" in home.text
    await home.press("Edit", near="workspace for everyone")
    await home.press("Remove this grant")
    assert home.text.count("workspace for") == 1
    assert await outcome(office, office.priya, "tasks_list") == "runs"


async def test_a_connection_from_a_slow_start_to_pruned_grants(office, open_app):
    home = await Tab.admins(office, "Connections")
    form = await home.open("Add a connection")
    assert list(await home.errors({"Name": "slack", "Address": open_app.url, "Accounts": "Shared"})) == ["Name"]
    assert list(await home.errors({"Name": "tracker", "Address": "ftp://x"})) == ["Address"]
    slow = office.slack.hold("users.info")
    await home.errors({"Address": open_app.url})
    assert "Still working" in form.plain
    slow.release()
    await office.slack.until(lambda: "Added tracker" in form.plain)
    await home.close()

    await office.slash(office.maya, "grant add tracker all for everyone")
    await home.choose("Destructive", near="tracker_create_issue")
    assert "tracker_create_issue 🔒" in home.text
    assert "steer me" in home.view.confirms["Trust"]
    await home.press("Trust")
    await home.press("Switch off")
    assert "trusted, switched off" in await office.slash(office.maya, "connection list")
    await home.press("Switch on")

    open_app.offer("search", properties={"query": "string", "page": "integer"}, read_only=True)
    open_app.withdraw("whoami")
    await home.press("Refresh")
    assert "Changed on its server: its input (adds page)" in home.text
    seen = home.view.snapshot()
    open_app.offer("search", properties={"query": "string", "token": "string"}, read_only=True)
    await home.press("Refresh")
    assert "changed since you saw it" in await home.refusal("Accept", on=seen)
    await home.press("Accept")
    assert await outcome(office, office.priya, "tracker_search query=x") == "runs"

    await home.to_admin("Grants")
    assert "1 stale: no longer offered" in home.text
    await home.to_admin("Connections")
    await home.press("Manage", near="tracker")
    assert "forgotten" in home.view.confirms["Remove"]
    await home.press("Remove")
    await home.to_admin("Grants")
    assert "4 stale: connection removed" in home.text
    await home.press("Prune")
    assert "tracker" not in home.text


async def test_rules_their_approvers_and_what_admins_see_of_a_card(secretive):
    office = secretive
    await office.grant_email()
    assert "Usage: /behalf rule add" in await office.slash(office.maya, "rule add")
    home = Tab(office, office.maya)
    form = await office.slack.until(lambda: home.modal)
    assert list(await home.errors({"Effect": "Ask", "Resource": "nonsense"})) == ["Resource"]
    assert list(await home.errors({"Resource": "project:generl", "Or only to this tool": "x"})) == [
        "Or only to this tool"
    ]
    await home.errors({"Or only to this tool": None})
    assert "Did you mean general?" in form.plain
    await home.close()

    home = await Tab.admins(office, "Rules")
    await home.press("Remove")
    await home.fill_in("Add a rule", {"Effect": "Ask", "Resource": "email:*@legal.example"})
    await home.fill_in("Approvers", {"People": [office.maya]})
    await home.to_admin("Approvals")

    await office.dm(office.priya, "mail it", call("docs_read", project="board", title="Budget"), mail("CANARY"))
    await home.shows("email_send for Priya Nair (@priya)\nThis tool always asks · in a DM")
    assert [word for word in ("CANARY", "board", "dana", "Review") if word in str(home.view.blocks)] == []

    asked = await office.dm(office.ravi, "mail legal", mail("Contract", to="kim@legal.example"))
    card = asked.in_(office.slack.dm(office.ravi)).cards.only
    await home.shows("email_send for Ravi")
    review = await home.open("Review")
    assert "Subject: Contract" in review.plain
    await office.slack.click(office.maya, review, "Approve")
    await office.slack.until(lambda: "Approved — done" in review.plain)
    await office.idle()
    [result] = [line for line in card.plain.splitlines() if line.startswith("Sent")]
    assert result not in review.plain

    assert (await home.open("Set limits", on=(await office.slack.command(office.maya, ""))[-1])).title == "Set limits"
    assert (await office.slack.command(office.priya, "rule add"))[0].buttons == []
    assert office.slack.views(office.priya) == []


@pytest.mark.parametrize("name", ["<!here>", "a*b", "_a_", "x.example", ":tada:", "`a`", "a&b", "a\nb", "a\u3164"])
def test_a_name_that_could_be_markup_is_not_set_in_bold(name):
    assert blocks.named_row(name)[0]["text"]["type"] == "plain_text"
