"""`behalf admin` runs the slash command's words while the server runs."""

import pytest

from tests.commands.probes import EMAIL, level, outcome


async def admin(office, *words):
    finished = await office.behalf.run("admin", *words)
    assert finished.code == 0, finished.output
    return finished.output


@pytest.mark.both_databases
async def test_a_change_takes_effect_at_once_and_is_on_the_record(office):
    assert await outcome(office, office.priya, EMAIL) == "refused"

    assert await admin(office, "grant", "add", "email") == "Granted email_send to everyone.\n"

    assert await outcome(office, office.priya, EMAIL) == "asks"
    changes = [(each["who"], each["what"]) for each in await office.behalf.records() if each["event"] == "policy"]
    assert changes == [("operator", "grant add default email")]


async def test_people_are_named_as_a_shell_allows(office):
    await admin(office, "project", "create", "Q3 Plan")
    spellings = {
        "Ravi Patel": "Ravi Patel (@ravi)",
        "gus@acme.example": "Gus Lindqvist (@gus)",
        office.maya.id: "Maya Chen (@maya)",
        office.slack.groups["design"].id: "@design",
        office.leadership.id: "#leadership",
    }

    for typed, meant in spellings.items():
        assert f"{meant} can now read" in await admin(office, "project", "share", "q3-plan", typed, "read")
    await admin(office, "--agent default project share 'Q3 Plan' #contractors edit")

    assert [await level(office, person, "q3-plan") for person in (office.ravi, office.gus)] == ["read", "edit"]


async def test_a_mistake_exits_non_zero_and_help_does_not(unstarted):
    for words, told in {"grant add emial": "Did you mean email?", "my rule list": "run it in Slack"}.items():
        finished = await unstarted.behalf.run("admin", *words.split())
        assert finished.code == 1
        assert told in finished.output

    assert "grant prune" in await admin(unstarted, "--help")
