"""Promise 2: a `never` rule beats every grant, rule and click."""

import pytest

from tests.harness.model import call, leak, mail, task
from tests.harness.office import email
from tests.promises.scenes import READ_BUDGET, approve_a_deletion_and_hold_its_decision


@pytest.mark.both_databases
async def test_never_beats_a_grant_and_every_allow(office):
    await office.slash(office.maya, "grant set workspace writes allow")
    await office.slash(office.maya, "rule add allow any connection:workspace")
    await office.slash(office.maya, "my rule add allow any project:general")
    await office.slash(office.maya, "rule add never write project:general")

    told = await office.dm(
        office.maya, "try", task("x", " GENERAL ") + call("docs_write", project="general", title="x", content="x")
    )

    assert told.text.count("Not done") == 2
    assert "An admin's rule forbids this: never write project:general" in told.text
    assert office.tasks() == office.query("SELECT id FROM documents") == []


@pytest.mark.both_databases
async def test_never_beats_a_click_on_a_card_that_was_already_waiting(mailing):
    office = mailing
    card = (await office.dm(office.priya, email())).only
    await office.slash(office.maya, "rule add never any email:*@press.example")

    await office.press(office.priya, card, "Approve")

    assert office.slack.mail == []
    assert "forbids this" in card.plain
    assert card.buttons == []


@pytest.mark.both_databases
async def test_no_spelling_of_an_address_gets_past(mailing):
    office = mailing
    await office.slash(office.maya, "rule add never any email:ceo@rival.example")
    spellings = [
        "CEO@Rival.Example",
        "ceo@rival.example.",
        "The Boss <ceo@rival.example>",
        "ceo+news@rival.example",
        "ceo@ｒｉｖａｌ。example",
        "mailto:ceo@rival.example",
        '"ceo"@rival.example',
        "ceo%rival.example@acme.example",
        "dana@press.example, ceo@rival.example",
        "ceo@rival.example <dana@press.example>",
    ]
    among_others = call("email_send", to=["dana@press.example", "ceo@rival.example"], subject="s", body="b")

    told = await office.dm(office.priya, "try", sum((mail(to=each) for each in spellings), among_others))

    assert told.cards == []
    assert office.query("SELECT state, count(*) FROM calls GROUP BY state") == [("refused", len(spellings) + 1)]


@pytest.mark.both_databases
async def test_never_on_reading_removes_a_thing_from_lists_searches_and_the_prompt(office):
    await office.project(office.priya, "payroll", "everyone edit")
    await office.dm(office.priya, "tasks_create project=payroll title=CANARY")
    await office.dm(office.priya, "docs_write project=general title=Salaries content=CANARY figures")
    await office.dm(office.priya, "docs_write project=general title=Lunch content=sandwich figures")
    await office.dm(office.priya, "new")
    await office.slash(office.maya, "rule add never read project:payroll")
    await office.slash(office.maya, "rule add never read doc:general/salaries")

    everything = call("projects_list") + call("tasks_list") + call("docs_search", query="figures")
    told = await office.dm(
        office.priya, "look", everything + call("docs_read", project="general", title="SALARIES"), leak
    )

    assert "sandwich" in told.text
    assert "CANARY" not in told.text
    assert "payroll" not in told.text


@pytest.mark.both_databases
async def test_never_beats_a_decision_that_is_taken_but_not_yet_claimed(office):
    card, held = await approve_a_deletion_and_hold_its_decision(office)

    await office.slash(office.maya, "rule add never write project:board")
    held.release()
    await office.idle()

    assert office.tasks() == ["Keep"]
    assert "forbids this" in card.plain


async def test_never_on_reading_removes_a_thing_from_the_conversation_so_far(secretive):
    office = secretive
    await office.dm(office.priya, "read it", READ_BUDGET)
    assert "CANARY" in (await office.dm(office.priya, "again", leak)).text

    await office.slash(office.maya, "rule add never read doc:board/budget")

    assert "CANARY" not in (await office.dm(office.priya, "once more", leak)).text


async def test_never_for_a_channel_still_binds_when_slack_will_not_list_it(office):
    await office.slash(office.maya, "rule add never write project:general for #leadership")
    await office.slack.leave(office.slack.bot, office.leadership)

    told = await office.dm(office.priya, "tasks_create project=general title=x")

    assert "forbids this" in told.text
    assert office.tasks() == []
