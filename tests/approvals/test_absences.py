"""A waiting card follows its approvers, and a deputy stands in for one who is away."""

from datetime import date
from types import SimpleNamespace

import pytest

from bot.admin.absences import last_day
from bot.errors import Problem
from tests.approvals.test_approvers import cards_of, set_approvers
from tests.harness.model import task
from tests.harness.office import email
from tests.home.tab import Tab


async def card_of(office, person):
    (card,) = await office.slack.until(lambda: cards_of(office, person))
    return card


async def hears(office, person, words):
    dm = office.slack.dm(person)
    await office.slack.until(lambda: any(it.channel is dm and words in it.plain for it in office.slack.bot_messages))


@pytest.mark.both_databases
async def test_a_stack_follows_rules_groups_and_leavers_until_its_asker_may_approve(careful):
    office, slack = careful, careful.slack
    await office.project(office.priya, "launch", "everyone edit")
    await set_approvers(office, "@maya --not-requester")
    await office.dm(office.priya, "add both", task("One", "launch") + task("Two", "launch"))
    own, mayas = await card_of(office, office.priya), await card_of(office, office.maya)
    stale = mayas.snapshot()
    await office.restart()

    await office.slash(office.maya, "rule add ask write project:launch")
    await set_approvers(office, "@design --not-requester --rule 1")
    ravis = await card_of(office, office.ravi)
    await slack.until(lambda: not mayas.buttons and "@design" in own.plain)
    assert "Two" in ravis.plain
    assert "approvers have changed" in await office.press_in_vain(office.maya, stale, "Approve all")

    await slack.change_person(office.ravi, deleted=True)
    await slack.until(lambda: "none of them can decide" in own.plain and not ravis.buttons)
    await hears(office, office.maya, "To name other approvers")
    await slack.set_group(slack.groups["design"], [office.maya])
    assert await card_of(office, office.maya) is not mayas

    await office.slash(office.maya, "approvers clear")
    await office.slash(office.maya, "rule remove 1")
    await slack.until(lambda: "Approve all" in own.buttons and not cards_of(office, office.maya))
    await office.press(office.priya, own, "Approve all")
    assert office.tasks() == ["One", "Two"]


@pytest.mark.parametrize("where", ["", " in #leadership"])
async def test_sending_to_one_approver_shows_nothing_to_the_next(secretive, where):
    office = secretive
    lena = office.slack.add_person("lena")
    await set_approvers(office, "@ravi --not-requester")
    own = (await office.dm(office.priya, "tasks_delete task=board-1")).only
    await office.press(office.priya, own, "Send to approvers")
    ravis = await card_of(office, office.ravi)

    await set_approvers(office, f"<@{lena.id}>{' @maya' * bool(where)} --not-requester{where}")
    await office.slack.until(lambda: not ravis.buttons)

    assert "Nothing is waiting" in await office.slash(lena, "approvals")
    assert cards_of(office, lena) == []
    if not where:
        await office.slack.until(lambda: "Send to approvers" in own.buttons)
        await office.press(office.priya, own, "Send to approvers")
        await office.press(lena, await card_of(office, lena), "Approve")
        assert office.tasks() == []


@pytest.mark.both_databases
async def test_an_allowed_deputy_decides_until_the_day_ends(mailing):
    office = mailing
    lena = office.slack.add_person("lena")
    away = f"approvers away until tomorrow to <@{lena.id}>"
    await set_approvers(office, "@ravi --not-requester")
    own = (await office.dm(office.priya, email("Waiting"))).in_(office.slack.dm(office.priya)).only
    assert "haven't allowed" in await office.slash(office.ravi, away)
    assert "full member" in await office.slash(office.maya, "approvers away until tomorrow to @gus for @ravi")
    assert "Only admins" in await office.slash(office.priya, "approvers away until tomorrow for @ravi to @priya")
    assert "aren't an approver" in await office.slash(office.priya, "approvers away until tomorrow to @maya")

    await office.slash(office.maya, f"approvers deputies allow <@{lena.id}>")
    assert "gets their cards" in await office.slash(office.ravi, away)
    await hears(office, lena, "You are their deputy")
    await office.slack.until(lambda: "@lena stands in" in own.plain)
    assert "@lena stands in" in await office.slash(office.maya, "approvers list")
    assert "@lena stands in" in await office.slash(office.priya, "explain email_send")
    assert "can't stand in" in await office.slash(lena, "approvers away until tomorrow to @ravi")
    await office.press(lena, await card_of(office, lena), "Approve")
    assert [each.message["Subject"] for each in office.slack.mail] == ["Waiting"]
    assert "standing in for @ravi" in own.plain
    assert office.query("SELECT who FROM records WHERE why LIKE 'Standing in for @ravi%'") == [(lena.id,)]

    await office.dm(office.priya, email("New"))
    lenas = await card_of(office, lena)
    stale = lenas.snapshot()
    assert cards_of(office, office.ravi) == []
    office.query("UPDATE absences SET ends_at = 1")
    await office.restart()

    assert "New" in (await card_of(office, office.ravi)).plain
    await office.slack.until(lambda: not lenas.buttons)
    assert "aren't among" in await office.press_in_vain(lena, stale, "Approve")
    assert len(office.slack.mail) == 1


async def test_nobody_is_their_own_second_person_through_a_deputy(mailing):
    office = mailing
    await set_approvers(office, "@ravi --not-requester")
    await office.slash(office.maya, "approvers away until today to @priya for @ravi")
    await hears(office, office.priya, "You are their deputy")
    await hears(office, office.ravi, "An admin has marked you as away")

    asked = await office.dm(office.priya, email())
    own, ravis = (asked.in_(office.slack.dm(each)).only for each in (office.priya, office.ravi))
    assert "@ravi is away until" in own.plain
    assert "stands in" not in own.plain
    assert "@ravi is away until" in await office.slash(office.maya, "approvers list")
    assert "needs a second person" in await office.press_in_vain(office.priya, ravis, "Approve")
    await hears(office, office.maya, "To name a deputy")

    await set_approvers(office, "@ravi @maya --not-requester")
    # Priya's card may be reaching Maya at the same moment.
    (ravis_own,) = [each for each in (await office.dm(office.ravi, email("Mine"))).cards if "Mine" in each.plain]
    assert "aren't among" in await office.press_in_vain(office.priya, ravis_own, "Approve")
    assert office.slack.mail == []


async def test_an_approver_goes_away_and_comes_back_in_app_home(mailing):
    office = mailing
    await set_approvers(office, "@ravi --not-requester")
    await office.dm(office.priya, email())
    assert "Time away" not in (await Tab.opened(office, office.priya)).text
    tab = await Tab.opened(office, office.ravi)
    form = await tab.open("Set time away")
    day = form.blocks[1]["element"]["options"][3]["text"]["text"]

    assert "haven't allowed" in str(await tab.errors({"Last day away": day, "Deputy": office.priya}))
    await tab.save({"Last day away": day, "Deputy": office.maya})
    await tab.shows(f"@ravi is away until {day}, and @maya stands in.")
    mayas = await card_of(office, office.maya)

    await tab.press("End time away")
    await office.slack.until(lambda: not mayas.buttons)
    await hears(office, office.maya, "no longer stand in")
    assert len(cards_of(office, office.ravi)) == 1


ON_A_WEDNESDAY = SimpleNamespace(today=lambda: date(2026, 12, 30))


@pytest.mark.parametrize(
    ("typed", "day"),
    [("today", "2026-12-30"), ("Friday", "2027-01-01"), ("8 Jan", "2027-01-08"), ("March 3rd, 2027", "2027-03-03")],
)
def test_a_last_day_as_people_type_it(typed, day):
    assert last_day(typed, ON_A_WEDNESDAY).isoformat() == day


@pytest.mark.parametrize(
    ("typed", "why"),
    [("yesterday", "in the past"), ("28 Dec", "in the past"), ("9999-12-31", "a year off"), ("01/02", "can't be sure")],
)
def test_a_last_day_that_cannot_be_meant_is_refused(typed, why):
    with pytest.raises(Problem, match=why):
        last_day(typed, ON_A_WEDNESDAY)
