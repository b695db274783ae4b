"""The first page of App Home: what is a person's own, and nothing else."""

import pytest

from tests.apps.scenes import add_app
from tests.harness.model import mail, task
from tests.harness.office import email
from tests.home.tab import Tab


@pytest.mark.both_databases
async def test_a_card_arrives_is_reviewed_and_leaves(mailing):
    office, slack, priya = mailing, mailing.slack, mailing.priya
    home = await Tab.opened(office, priya)
    assert "Nothing needs your approval." in home.text

    cards = (await office.dm(priya, "mail both", mail("One", body="<!channel> https://x.example") + mail("Two"))).cards
    await slack.until(lambda: home.view.buttons.count("Review") == 2)
    assert "Approve" not in home.view.buttons

    await slack.click(priya, home.view, "Review", index=1)
    assert "Approve all" in cards.only.buttons
    assert "Approve all" not in (await slack.until(lambda: home.modal)).buttons
    await slack.click(priya, home.modal, "Deny with note")
    await home.errors({"Note": "One is enough"})
    assert "Denied — not run" in home.modal.plain
    await slack.until(lambda: home.view.buttons.count("Review") == 1)

    review = await home.open("Review")
    assert "\n<!channel> https://x.example" in review.plain
    assert review.links == []
    stale = review.snapshot()
    await slack.click(priya, review, "Approve")
    await slack.until(lambda: "Approved — done" in review.plain)
    assert review.buttons == []
    await slack.click(priya, stale, "Approve")
    await slack.until(lambda: "already approved" in review.plain)
    assert len(slack.mail) == 1

    await home.shows("email_send → email_send (denied) · 4 steps, 200 tokens")
    assert "Nothing needs your approval." in home.text
    assert "One is enough" in (await home.open("Details")).plain


async def test_long_input_is_read_before_it_is_approved_and_stop_works_after_a_restart(mailing):
    office, slack, priya = mailing, mailing.slack, mailing.priya
    await office.dm(priya, "mail it", mail(body="word " * 2000 + "THE END"))
    home = await Tab.opened(office, priya)

    review = await home.open("Review")
    await slack.click(priya, review, "Approve")
    assert "THE END" in review.plain
    assert slack.mail == []
    await home.errors({})
    await slack.until(lambda: "Approved — done" in review.plain)

    await office.dm(priya, email("Second"))
    listed = (await slack.command(priya, "runs"))[0]
    assert listed.buttons == ["Details", "Stop", "Details"]
    assert "email_send (waiting) · A typed command" in listed.plain
    await home.shows("Second")
    await office.restart()
    await home.press("Stop")
    await home.shows("Stopped ·")
    assert "Review" not in home.view.buttons
    assert "haven't asked" in await office.slash(office.ravi, "runs")


async def test_people_see_only_what_is_theirs_now(office):
    for name in ("plain", "unshared", "forbidden"):
        await office.project(office.priya, name, "@ravi edit")
    await office.dm(
        office.priya,
        "assign them",
        task("<https://x.example|Plain> <!here>", "plain", assignee="ravi", due="2020-01-01")
        + task("CANARY", "unshared", assignee="ravi")
        + task("CANARY", "forbidden", assignee="ravi")
        + task("CANARY", "plain"),
    )
    await office.slash(office.priya, "project unshare unshared @ravi")
    await office.slash(office.ravi, "my rule add never read project:forbidden")
    await office.slash(office.maya, "agent create support")
    await office.slash(office.maya, "agent create secret --draft")
    await office.slash(office.maya, "agent create nightly --service")

    home = await Tab.opened(office, office.ravi)
    assert "<https://x.example|Plain> <!here>\nplain-1 · ⚠ Overdue, was due Wed 1 Jan 2020" in home.text
    assert home.view.links == []
    assert "CANARY" not in home.text
    assert "Admin" not in home.view.buttons
    await home.press("Remove", near="I will never read the project forbidden for you.")
    assert "forbidden-1" in home.text

    assert home.menu("answers your DMs").options == ["default", "support"]
    await home.choose("support")
    assert "The agent support answers your DMs." in home.text
    await office.slash(office.maya, "agent set draft on --agent support")
    home = await Tab.opened(office, office.ravi)
    await office.slack.until(lambda: "nobody answers your DMs" in home.text)
    await home.press("Use default")
    assert "The agent default answers your DMs." in home.text

    guest = await Tab.opened(office, office.gus)
    assert [word for word in ("plain", "CANARY", "assign them", "Admin") if word in guest.text] == []

    await office.slack.open_home(office.olga)
    await office.slack.change_person(office.ravi, deleted=True)
    await office.slack.open_home(office.ravi)
    await home.shows("only act for people with an active account")
    assert home.view.buttons == []
    assert office.slack.home(office.olga) is None


async def test_an_account_is_connected_and_disconnected(office, token_app):
    await add_app(office, "tracker", token_app, personal=True)
    assert "tracker" not in (await Tab.opened(office, office.gus)).text
    admin = await Tab.admins(office, "Connections")
    await admin.press("Manage", near="tracker")
    assert "Granted, but not connected\nPriya Nair and Ravi Patel" in admin.text

    home = await Tab.opened(office, office.priya)
    await home.press("Connect", near="tracker")
    await home.open("Use a token")
    assert await home.errors({"Token": token_app.token_for("priya")}) == {}
    await home.shows("I hold your tracker account.")
    assert "account=priya" in (await office.dm(office.priya, "tracker_whoami")).text
    await admin.press("See who")
    assert ("Ravi" in admin.text, "Priya" in admin.text) == (True, False)

    await home.press("‹ Home")
    await home.press("Disconnect")
    assert "Not connected" in home.text
    assert "Use a token" in (await office.dm(office.priya, "tracker_whoami")).buttons

    await office.slash(office.maya, "grant add tracker for @gus")
    guest = await Tab.opened(office, office.gus)
    await guest.press("Connect", near="tracker")
    await guest.open("Use a token")
    assert await guest.errors({"Token": token_app.token_for("gus")}) == {}
    await guest.shows("I hold your tracker account.")
    await office.slash(office.maya, "grant remove tracker for @gus")
    assert "forgotten your tracker account" in await office.slash(office.gus, "disconnect tracker")
    assert "no connection" in await office.slash(office.gus, "disconnect tracker")


async def test_home_waits_while_slack_limits_the_rate(office):
    office.slack.fail("chat.postMessage", status=429, retry_after=1)
    await office.dm(office.priya, "projects_list")

    await office.slack.open_home(office.priya)
    assert "No tasks" in (await office.dm(office.priya, "tasks_list")).text
    assert office.slack.home(office.priya) is None

    assert "tasks_list" in (await office.slack.until(lambda: office.slack.home(office.priya))).plain
