"""The report counts cards by cause, and names the command that ends a needless one."""

import re

import pytest

from bot.insight.report import ENOUGH_CARDS
from tests.harness.model import call, task
from tests.harness.office import email


@pytest.mark.both_databases
@pytest.mark.slow
async def test_each_needless_question_comes_with_the_command_that_ends_it(office):
    maya, priya = office.maya, office.priya
    assert await office.slash(maya, "report") == "0 cards in the last 30 days."
    await office.slash(maya, "rule add ask write doc:hr/*")
    await office.slash(maya, "rule add ask any project:general")
    await office.slash(priya, "my rule add ask read doc:hr/CANARY")

    async def cards(*turns, ending="Approve all"):
        await office.dm(priya, "new")
        replies = await office.dm(priya, "Go on", *turns, "Done.")
        if ending:
            await office.press(priya, replies.with_button(ending)[-1], ending)
        return replies.cards

    def several(make):
        return [each for number in range(ENOUGH_CARDS) for each in make(f"CANARY {number}")]

    await office.slack.say(office.slack.add_person("alerts", bot=True), office.launch, "CANARY")
    needless = [
        [call("slack_read", channel="launch"), several(lambda text: task(text, "hr", notes="An alert"))],
        [several(lambda text: call("docs_write", project="hr", title=text, content="x"))],
        [several(lambda text: call("tracker_create_note", path="/a", text=text))],
        [call("tracker_search", query="x"), several(lambda text: task(text, "hr"))],
    ]
    for turns in needless:
        await cards(*turns)
    await cards(several(lambda text: call("email_send", to=["bo@press.example"], subject=text, body="x")))
    await cards(several(task))
    await cards(call("docs_write", project="general", title="A", content="x"), ending="Deny")
    await office.dm(priya, "docs_read project=hr title=CANARY")
    await office.press(priya, (await office.dm(priya, email())).cards.only, "Deny")

    told = await office.slash(maya, "report 7 days")

    assert told.startswith(
        "33 cards in the last 7 days.\nemail_send, row 5: it always asks\n6 cards: 5 approved, 1 denied."
    )
    assert "docs_write, row 6: rule 1, ask write doc:hr/* for everyone" in told
    assert "tasks_create, row 7: after reading tracker\n5 cards: 5 approved." in told
    assert "docs_read, row 6: a person's own rule, or one that has been removed\n1 card: 1 waiting." in told
    assert "anyone who can put text into tracker" in told
    assert "tasks_create, row 7: after reading messages of Alerts (@alerts)" in told
    assert "anyone who can make @alerts post" in told
    assert "canary" not in told.lower()
    # Not rule 2, under which a card of another tool was denied.
    commands = re.findall(r"/behalf (.*)", told)
    assert sorted(commands) == [
        "bot trust @alerts",
        "connection trust tracker",
        "grant set tracker tracker_create_note allow",
        "rule remove 1",
    ]

    await office.slash(maya, "grant add tracker create_note for @ravi")
    await office.slash(maya, "grant set tracker create_note block for @ravi")
    for command in commands:
        await office.slash(maya, command)
    assert "tracker_create_note (block)" in await office.slash(maya, "grant list")
    assert [await cards(*turns, ending=None) for turns in needless] == [[], [], [], []]
    assert "/behalf" not in await office.slash(maya, "report")

    office.query("UPDATE runs SET said_at = said_at - 2 * 24 * 60 * 60")
    assert await office.slash(maya, "report 1") == "0 cards in the last 1 day."
    assert "DAYS is a number" in await office.slash(maya, "report -1")
    assert "Only admins" in await office.slash(priya, "report")
