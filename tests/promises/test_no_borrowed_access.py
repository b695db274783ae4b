"""Promise 1: a call can do only what the asker can do now."""

import pytest

from bot.slack.api import READ_ATTEMPTS
from tests.harness.model import call, leak, mail, task
from tests.harness.office import email
from tests.promises.scenes import READ_BUDGET


@pytest.mark.both_databases
async def test_a_second_person_in_a_thread_has_their_own_access(office):
    await office.project(office.priya, "launch", "everyone read")
    await office.mention(office.priya, office.launch, "add one", task("Priya's", "launch"))

    refused = await office.mention(
        office.ravi, office.launch, "add another", task("Ravi's", "launch"), "Done!", thread=office.last_said
    )

    assert office.tasks() == ["Priya's"]
    assert "You can read launch but not change it. Ask @priya, who owns it." in refused.text


@pytest.mark.both_databases
async def test_missing_and_forbidden_read_the_same_even_to_an_admin(office):
    commands = [
        "tasks_list project=diary",
        "tasks_create project=diary title=x",
        "tasks_update task=diary-1 status=done",
        "tasks_delete task=diary-1",
        "docs_read project=diary title=Notes",
        "docs_write project=diary title=Notes content=x",
        "docs_search query=canary project=diary",
        "docs_search query=canary",
        "tasks_list status=all",
        "projects_list",
    ]
    missing = [(await office.dm(office.maya, command)).text for command in commands]
    await office.project(office.priya, "diary")
    await office.dm(office.priya, "tasks_create project=diary title=canary")
    await office.dm(office.priya, "docs_write project=diary title=Notes content=canary")

    assert [(await office.dm(office.maya, command)).text for command in commands] == missing
    assert "no project “diary” that you can see" in missing[0]
    assert office.tasks() == ["canary"]


@pytest.mark.both_databases
async def test_a_guest_has_only_what_is_shared_with_them_or_their_channel(office):
    await office.project(office.priya, "site", "#contractors edit")
    await office.project(office.priya, "open", "#launch edit")

    await office.dm(office.gus, "add them", task("a") + task("b", "open") + task("c", "site"))

    assert office.tasks() == ["c"]
    assert "general" not in office.model.prompts[0].text
    assert "Nobody matches" in (await office.dm(office.gus, "slack_find_person query=Ravi")).text
    assert "@acme.example" not in (await office.dm(office.gus, "slack_find_person query=Priya")).text
    assert "Guests can't create projects" in (await office.dm(office.gus, "projects_create name=mine")).text


async def test_bots_apps_outsiders_and_leavers_have_no_authority(office):
    command = "tasks_create project=general title=x"
    robot = office.slack.add_person("robot", bot=True)
    await office.slack.change_person(office.ravi, deleted=True)

    assert await office.mention(office.priya, office.launch, command, bot_id="B123") == []
    assert await office.mention(office.priya, office.launch, command, subtype="bot_message") == []
    await office.mention(robot, office.launch, command)
    await office.mention(office.ravi, office.launch, command)
    told = await office.mention(office.olga, office.partners, "what is there?")

    assert "only act for people of this organisation" in told.text
    assert office.tasks() == []
    assert office.model.prompts == []


async def test_nothing_runs_until_slack_can_say_who_asks(office):
    outage = office.slack.fail("users.info", status=500, times=None)

    await office.slack.say(office.priya, office.slack.dm(office.priya), "tasks_create project=general title=x")
    await office.slack.until(lambda: outage.hits > 2 * READ_ATTEMPTS)
    assert office.tasks() == []

    outage.clear()
    await office.idle()
    assert office.tasks() == ["x"]


async def test_leaving_a_channel_or_group_ends_its_share_at_once(office):
    await office.project(office.maya, "board", "#leadership edit")
    await office.project(office.maya, "brand", "@design edit")
    await office.dm(office.priya, "before", task("a", "board") + task("b", "brand"))

    await office.slack.leave(office.priya, office.leadership)
    await office.slack.set_group(office.slack.groups["design"], [office.ravi])
    await office.dm(office.priya, "after", task("c", "board") + task("d", "brand"))

    assert office.tasks() == ["a", "b"]


@pytest.mark.both_databases
async def test_an_approved_call_asks_slack_anew_even_if_its_events_were_lost(mailing):
    office = mailing
    await office.project(office.maya, "board", "#leadership edit")
    await office.dm(office.priya, "tasks_create project=board title=Keep")
    deletion = (await office.dm(office.priya, "tasks_delete task=board-1")).only
    letter = (await office.dm(office.ravi, email())).only
    await office.slack.leave(office.priya, office.leadership, notify=False)
    await office.slack.change_person(office.ravi, notify=False, deleted=True)

    await office.press(office.priya, deletion, "Approve")
    await office.press(office.ravi, letter, "Approve")

    assert office.tasks() == ["Keep"]
    assert office.slack.mail == []
    assert "Approved — but not run" in deletion.plain


@pytest.mark.both_databases
async def test_what_the_asker_may_no_longer_read_leaves_the_conversation(secretive):
    office = secretive
    read = await office.dm(office.maya, "read it", call("docs_read", project="board", title="Budget"))
    assert "CANARY" in (await office.dm(office.maya, "again", leak)).text

    await office.slash(office.priya, "project unshare board #leadership")

    assert "CANARY" not in (await office.dm(office.maya, "once more", leak)).text
    await office.slack.click(office.maya, read.only, "Details")
    assert "CANARY" not in office.slack.views(office.maya)[-1].plain


async def test_a_conversation_goes_on_without_what_the_asker_may_no_longer_read(secretive):
    office = secretive
    await office.dm(office.maya, "read it", READ_BUDGET)
    await office.slash(office.priya, "project unshare board #leadership")

    told = await office.dm(office.maya, "once more", leak)

    assert "once more" in told.text
    assert "CANARY" not in told.text


@pytest.mark.both_databases
async def test_the_model_is_not_shown_again_what_the_asker_lost_while_a_card_waited(secretive):
    office = secretive
    await office.grant_email()
    card = (await office.dm(office.maya, "send it", READ_BUDGET, mail())).cards.only
    await office.slash(office.priya, "project unshare board #leadership")
    asked = len(office.model.prompts)

    told = await office.press(office.maya, card, "Deny")

    assert "can no longer read" in told.text
    assert office.model.prompts[asked:] == []


async def test_share_posts_nothing_in_a_channel_that_the_asker_has_left(secretive):
    office = secretive
    answer = (
        (await office.mention(office.priya, office.launch, "the budget?", READ_BUDGET))
        .with_button("Share in #launch")
        .only
    )
    await office.slack.leave(office.priya, office.launch)

    assert "no longer in that channel" in await office.press_in_vain(office.priya, answer, "Share in #launch")


async def test_share_posts_nothing_that_the_asker_may_no_longer_read(secretive):
    office = secretive
    answer = (
        (await office.mention(office.maya, office.launch, "the budget?", READ_BUDGET))
        .with_button("Share in #launch")
        .only
    )
    await office.slash(office.priya, "project unshare board #leadership")

    assert "can no longer read" in await office.press_in_vain(office.maya, answer, "Share in #launch")
