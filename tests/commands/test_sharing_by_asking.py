"""What slash commands do to projects and automations can be asked for in words, with the same rights and record."""

from tests.automations.scenes import program, start, step, turn_on
from tests.harness.model import call, leak


def share(who, access, project="board"):
    return call("projects_share", project=project, who=who, access=access)


def shares(office):
    return dict(office.query("SELECT who, level FROM shares WHERE project = 'board'"))


def changes(office, beginning):
    return office.query(f"SELECT who, what FROM records WHERE event = 'policy' AND what LIKE '{beginning}%'")


async def test_sharing_always_asks_and_says_who_gains_what(office):
    priya, ravi = office.priya, office.ravi
    await office.project(priya, "board")
    await office.slash(office.maya, "rule add allow any project:board")

    card = (await office.dm(priya, "let Ravi in", share("ravi", "read"))).cards.only
    assert "(@ravi) read all tasks and documents in the project board" in card.plain
    assert (card.buttons, shares(office)) == (["Approve", "Deny", "Deny with note", "Edit"], {})
    await office.press(priya, card, "Approve")
    assert changes(office, "project share") == [(priya.id, f"project share board user:{ravi.id} read")]
    assert "Only its owner" in (await office.dm(ravi, "let me edit", share("me", "edit"))).text
    assert "no project" in (await office.dm(office.maya, "let me in", share("me", "read"))).text
    assert "priya" not in (await office.mention(ravi, office.launch, "open it", share("everyone", "read"))).text

    mentioned = await office.mention(priya, office.launch, "share it here", share("#launch", "edit"))
    card = (await office.press(priya, mentioned.with_button("Continue in DM").only, "Continue in DM")).cards.only
    assert "#launch is read by everyone in this workspace" in card.plain
    await office.press(priya, card, "Deny")
    await turn_on(office, priya, program(step("projects_share", project="board", who="everyone", access="edit")))
    assert "every full member" in (await start(office, priya)).in_(office.slack.dm(priya)).cards.text
    assert shares(office) == {f"user:{ravi.id}": "read"}

    card = (await office.dm(priya, "take Ravi off", share("@ravi", "none"))).cards.only
    await office.press(priya, card, "Approve")
    assert shares(office) == {}


async def test_automations_are_listed_and_turned_off_by_whoever_could_by_command(office):
    priya, maya, ravi = office.priya, office.maya, office.ravi
    await turn_on(office, priya, program(step("tasks_list"), name="quiet-exit", when={"schedule": "0 9 * * mon"}))
    await turn_on(office, priya, program(step("tasks_list"), name="one-off"))
    await turn_on(office, priya, program(step("automations_disable", name="one-off"), name="one-off"))
    await start(office, priya, "one-off")

    listed = await office.mention(priya, office.launch, "what runs?", call("automations_list"), leak)
    assert (
        "quiet-exit: on, by Priya Nair (@priya). Every Monday at 9:00, London time, I'll list"
        in listed.in_(office.slack.dm(priya)).text
    )
    assert "one-off: off" in listed.text
    near = await office.mention(priya, office.launch, "stop it", call("automations_disable", name="quiet-exi"))
    assert "quiet-exit" not in listed.in_(office.launch).text + near.text
    assert "quiet-exit" not in (await office.dm(ravi, "automations_list")).text
    assert "no automation" in (await office.dm(ravi, "automations_disable name=quiet-exit")).text

    done = await office.dm(maya, "stop hers", call("automations_disable", name="Quiet Exit"))
    assert "An admin has turned off your automation quiet-exit" in done.in_(office.slack.dm(priya)).text
    assert changes(office, "automation disable quiet") == [(maya.id, "automation disable quiet-exit")]
    assert office.query("SELECT name FROM automations WHERE approved IS NOT NULL") == []
