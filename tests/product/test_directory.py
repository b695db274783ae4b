"""Finding people and channels, within Slack's rate limits."""

import pytest


@pytest.mark.parametrize("gone", ["deactivated", "outsider"])
@pytest.mark.one_database
async def test_a_mention_never_means_somebody_else(office, gone):
    sam = office.slack.add_person("sam", "Sam Jones", outsider=gone == "outsider")
    await office.slack.announce(office.slack.add_person("slee", "Sam Lee"))
    await office.slack.change_person(sam, deleted=gone == "deactivated")

    told = await office.dm(office.priya, "tasks_create project=general title=Contract assignee=@sam")

    assert "Sam Lee" not in told.text


@pytest.mark.one_database
async def test_a_greeting_costs_no_look_up_for_each_project(office):
    for number in range(60):
        channel = office.slack.add_channel(f"team-{number}", [office.maya], private=number % 2 == 0)
        office.query(f"INSERT INTO projects (name, owner, last_task) VALUES ('p{number}', '{office.maya.id}', 0)")
        office.query(f"INSERT INTO shares (project, who, level) VALUES ('p{number}', 'channel:{channel.id}', 'edit')")
    await office.project(office.maya, "reload")
    seen = len(office.slack.calls)

    await office.dm(office.priya, "hello", "Hi.")

    look_ups = [method for method, _ in office.slack.calls[seen:]].count("conversations.info")
    assert look_ups < 50, "Slack allows 50 a minute"


@pytest.mark.one_database
async def test_many_changed_people_cost_no_look_up_each(office):
    await office.dm(office.priya, "slack_find_person query=Ravi")
    for number in range(120):
        await office.slack.announce(office.slack.add_person(f"new{number}"))
    seen = len(office.slack.calls)

    await office.dm(office.priya, "tasks_create project=general title=X assignee=Ravi")

    assert [method for method, _ in office.slack.calls[seen:]].count("users.info") < 100, "Slack allows 100 a minute"
