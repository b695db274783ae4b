"""Admins say who may use which tool, and whether it asks."""

import pytest

from tests.commands.probes import EMAIL, outcome

CREATE = "tasks_create project=general title=Probe"


@pytest.mark.both_databases
async def test_a_tool_works_only_while_it_is_granted(office):
    assert await outcome(office, office.ravi, EMAIL) == "refused"

    assert await office.slash(office.maya, "grant add email for @design") == "Granted email_send to @design."
    assert "email for @design: email_send" in await office.slash(office.maya, "grant list")
    assert await outcome(office, office.ravi, EMAIL) == "asks"
    assert await outcome(office, office.maya, EMAIL) == "refused"

    assert "Removed" in await office.slash(office.maya, "grant remove email")
    assert await outcome(office, office.ravi, EMAIL) == "refused"
    assert "no such grant" in await office.slash(office.maya, "grant remove email")


@pytest.mark.both_databases
async def test_settings(office):
    for setting, expected in {"ask": "asks", "block": "refused", "unset": "runs"}.items():
        await office.slash(office.maya, f"grant set workspace writes {setting}")
        assert await outcome(office, office.priya, CREATE) == expected
        assert await outcome(office, office.priya, "tasks_list") == "runs"

    assert "will still ask" in await office.slash(office.maya, "grant set workspace tasks_delete allow")
    assert "tasks_delete (allow)" in await office.slash(office.maya, "grant list")
    assert await outcome(office, office.priya, "tasks_delete task=general-1") == "asks"


async def test_a_grant_without_tools_gives_the_reads(office):
    await office.slash(office.maya, "grant remove workspace for everyone")
    await office.slash(office.maya, "grant add workspace")

    assert await outcome(office, office.priya, "tasks_list") == "runs"
    assert await outcome(office, office.priya, CREATE) == "refused"


async def test_a_guest_gets_the_companys_email_only_by_name(office):
    await office.grant_email()
    assert await outcome(office, office.gus, EMAIL) == "refused"

    await office.slash(office.maya, "grant add email for @gus")
    assert await outcome(office, office.gus, EMAIL) == "asks"

    await office.slack.change_person(office.gus, deleted=True)
    assert "Removed" in await office.slash(office.maya, "grant remove email for @gus")
    await office.slack.change_person(office.gus, deleted=False)
    assert await outcome(office, office.gus, EMAIL) == "refused"


async def test_a_new_grant_does_not_lift_a_block_and_says_so(office):
    await office.slash(office.maya, "grant set workspace tasks_create block")

    told = await office.slash(office.maya, "grant add workspace tasks_create for @ravi")

    assert "A block on tasks_create still wins" in told
    assert await outcome(office, office.ravi, CREATE) == "refused"


async def test_a_setting_that_singles_someone_out_is_loosened_only_by_name(office):
    async def after(words):
        told = await office.slash(office.maya, f"grant {words}")
        return told, [await outcome(office, person, CREATE) for person in (office.priya, office.ravi)]

    await office.slash(office.maya, "grant add workspace tasks_create for @ravi")
    await office.slash(office.maya, "grant set workspace tasks_create block for @ravi")

    await office.slash(office.maya, "grant set workspace writes ask")
    told, outcomes = await after("set workspace tasks_create allow")
    assert ("for particular people stay" in told, outcomes) == (True, ["runs", "refused"])
    assert (await after("set workspace tasks_create ask for @ravi"))[1] == ["runs", "asks"]
    await office.slash(office.maya, "grant set workspace writes block")
    assert (await after("set workspace writes unset"))[1] == ["runs", "asks"]
    await office.slash(office.maya, "grant set workspace tasks_create block for @ravi")
    await office.slash(office.maya, "grant set workspace writes block")
    assert (await after("set workspace writes unset"))[1] == ["runs", "refused"]
    told, outcomes = await after("remove workspace for @ravi")
    assert ("Removed the block on tasks_create" in told, outcomes) == (True, ["runs", "runs"])

    await office.slash(office.maya, "grant add workspace tasks_create for @ravi")
    assert (await after("set workspace tasks_create block"))[1] == ["refused", "refused"]
    assert (await after("set workspace tasks_create unset"))[1] == ["runs", "runs"]

    # Where nobody is singled out, a block is lifted the way that it was set.
    for words in ("add email for @ravi", "add email for @priya", "set email writes block", "set email writes unset"):
        await office.slash(office.maya, f"grant {words}")
    assert await outcome(office, office.ravi, EMAIL) == "asks"


async def test_pruning_drops_the_grants_of_tools_that_are_gone(office):
    await office.grant_email()
    await office.restart(BEHALF_SMTP_URL=None)

    assert "email_send (no longer offered)" in await office.slash(office.maya, "grant list")
    assert "BEHALF_SMTP_URL" in await office.slash(office.maya, "grant add email")
    assert "Removed 1 grant " in await office.slash(office.maya, "grant prune")
    assert "email" not in await office.slash(office.maya, "grant list")
    assert await outcome(office, office.priya, CREATE) == "runs"


async def test_admins_are_slacks_and_the_members_whom_the_operator_names(unstarted):
    office = unstarted
    await office.start(BEHALF_ADMINS=f"{office.ravi.id}, {office.gus.id}")
    commands = [
        *["grant add email", "grant remove workspace", "grant set workspace writes block", "grant list", "grant prune"],
        *["rule add never any project:general", "rule remove 1", "rule list", "limit set steps 1"],
    ]

    for person in (office.priya, office.gus):
        for typed in commands:
            assert "Only admins can do that" in await office.slash(person, typed), typed
    assert await outcome(office, office.priya, CREATE) == "runs"
    assert await outcome(office, office.priya, EMAIL) == "refused"

    assert "Granted" in await office.slash(office.ravi, "grant add email")
    assert await outcome(office, office.priya, EMAIL) == "asks"
