"""Finding people and channels, within Slack's rate limits."""

import pytest

from tests.automations.scenes import program, start, step, turn_on
from tests.harness.model import call, mail
from tests.harness.office import email
from tests.home.tab import Tab


@pytest.mark.parametrize("gone", ["deactivated", "outsider"])
async def test_a_mention_never_means_somebody_else(office, gone):
    sam = office.slack.add_person("sam", "Sam Jones", outsider=gone == "outsider")
    await office.slack.announce(office.slack.add_person("slee", "Sam Lee"))
    await office.slack.change_person(sam, deleted=gone == "deactivated")

    told = await office.dm(office.priya, "tasks_create project=general title=Contract assignee=@sam")

    assert "Sam Lee" not in told.text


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


async def test_many_changed_people_cost_no_look_up_each(office):
    await office.dm(office.priya, "slack_find_person query=Ravi")
    for number in range(120):
        await office.slack.announce(office.slack.add_person(f"new{number}"))
    seen = len(office.slack.calls)

    await office.dm(office.priya, "tasks_create project=general title=X assignee=Ravi")

    assert [method for method, _ in office.slack.calls[seen:]].count("users.info") < 100, "Slack allows 100 a minute"


def calls_of(office, method, seen=0):
    return [name for name, _ in office.slack.calls[seen:]].count(method)


async def test_a_large_company_is_served_before_it_is_listed(migrated, unstarted):
    office, slack = unstarted, unstarted.slack
    crowd, priya = slack.add_crowd(20_000), office.priya
    team = slack.add_channel("team", [priya, *crowd[-33:]])
    mixed = slack.add_channel("mixed", [priya, *crowd[-32:], slack.add_person("temp", guest=True)])
    hall = slack.add_channel("hall", [priya, *crowd[-5000:]])
    slack.hold("users.list", when=lambda args: args.get("cursor"))
    await office.start()

    assigned = await office.dm(priya, "tasks_create project=general title=CANARY assignee=@person19000")
    assert "assigned you" in assigned.in_(slack.dm(office.person19000)).text
    assert "@mention" in (await office.dm(priya, "tasks_create project=general title=x assignee=Ravi")).text
    assert "CANARY" in (await office.mention(priya, team, "tasks_list project=general")).in_(team).text
    for channel in (mixed, hall):
        replies = await office.mention(priya, channel, "tasks_list project=general")
        assert replies.in_(channel).only.plain == "I've answered you in a DM."
    assert "Hi." in (await office.mention(priya, hall, "hello", "Hi.")).in_(hall).text

    assert "are decided by" in await office.slash(office.maya, "approvers set @maya @design --not-requester")
    assert (await office.dm(priya, "tasks_delete task=general-1")).in_(slack.dm(office.maya)).cards
    assert "Nobody is waiting" in (await Tab.admins(office, "Requests for access")).view.plain
    assert calls_of(office, "users.list") == 2
    assert calls_of(office, "users.info") < 100


async def test_many_groups_and_channels_in_rules_cost_a_few_calls(mailing):
    office, slack = mailing, mailing.slack
    groups = [f"group:{slack.add_group(f'g{n}', [office.ravi]).id}" for n in range(10)]
    rooms = [slack.add_channel(f"room-{n}", [office.ravi], private=True) for n in range(120)]
    for number, who in enumerate([*groups, *(f"channel:{room.id}" for room in rooms)], 100):
        office.query(
            "INSERT INTO rules (id, effect, action, kind, value, who, personal, exact) "
            f"VALUES ({number}, 'never', 'any', 'connection', 'email', '{who}', false, false)"
        )
    await office.project(office.maya, "reload")
    assert not (await office.dm(office.ravi, email())).cards
    seen = len(slack.calls)

    for subject in ("One", "Two"):
        await office.press(office.priya, (await office.dm(office.priya, email(subject))).only, "Approve")
    card = (await office.dm(office.priya, email("Three"))).only
    await slack.join(office.priya, rooms[-1], notify=False)
    await office.press(office.priya, card, "Approve")

    assert [each.message["Subject"] for each in slack.mail] == ["One", "Two"]
    assert calls_of(office, "usergroups.users.list") == calls_of(office, "conversations.members", seen) == 0
    assert calls_of(office, "usergroups.list", seen) <= 3, "one for each approval"
    assert calls_of(office, "users.conversations", seen) < 10


async def test_a_missing_scope_turns_no_automation_off(office):
    await office.project(office.maya, "board", "@design edit")
    await turn_on(office, office.priya, program(step("tasks_create", project="board", title="Kept")))

    for method in ("users.info", "usergroups.list"):
        refusal = office.slack.fail(method, "missing_scope", times=None)
        assert "missing_scope" in (await start(office, office.priya)).text
        refusal.clear()
    await start(office, office.priya)

    assert office.tasks() == ["Kept"]


async def test_an_email_needs_no_look_up_by_address(migrated, unstarted):
    office, slack = unstarted, unstarted.slack
    slack.add_crowd(2000)
    slack.hold("users.list", when=lambda args: args.get("cursor"))
    slack.fail("users.lookupByEmail", "unknown_method", times=None)
    await office.start()
    await office.grant_email()
    await office.dm(office.priya, "tasks_create project=general title=Logo")

    told = await office.dm(office.priya, "mail the list", call("tasks_list"), mail())

    assert told.cards, told.text


@pytest.mark.parametrize("error", ["unknown_method", "invalid_arguments"])
async def test_a_group_has_members_though_its_list_names_none(office, error):
    assert "Granted" in await office.slash(office.maya, "grant add email for @design")
    office.slack.fail("usergroups.list", error, times=None, when=lambda args: args.get("include_users"))
    await office.restart()

    told = await office.dm(office.ravi, email())
    assert told.cards, told.text
    await office.press(office.ravi, told.only, "Approve")

    assert len(office.slack.mail) == 1
