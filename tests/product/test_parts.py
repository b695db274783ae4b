"""A tool that returns a file is one function, and every call's end is counted with its reason."""

import pytest

from bot.errors import Problem
from bot.tools.slack import people
from bot.tools.tool import Caller, Input, NewFile, Plan, Result, ready, tool
from policy.facts import WORKSPACE, Kind
from policy.sources import Source
from storage.tasks import Task
from tests.harness.model import call, mail, task
from tests.harness.office import email
from tests.operations.test_http import fetch


@tool(WORKSPACE, Kind.READ)
async def board_export(caller: Caller, args: Input) -> Plan:
    """Export the board's budget."""
    file = NewFile("budget.csv", "item,cost\nCANARY,7", goes_with_answer=True)
    return Plan(
        "Export", ready(Result("Exported.", frozenset([Source("project", "board", "board")]), files=(file,))), {}
    )


@tool(WORKSPACE, Kind.DESTRUCTIVE)
async def board_close(caller: Caller, args: Input) -> Plan:
    """Close the board, unless it has tasks."""
    if await caller.services.db.read(lambda tx: tx.first(Task)):
        raise Problem("It still has tasks.")
    minutes = NewFile("minutes.txt", "All agreed", goes_with_answer=True)
    return Plan("Close", ready(Result("Closed.", files=(minutes,))), {})


@tool(WORKSPACE, Kind.READ)
async def board_garble(caller: Caller, args: Input) -> Plan:
    """Read a text that was cut in the middle of a character."""
    return Plan("Garble", ready(Result("Cut \ud83d\0")), {})


def with_the_tools():
    people.board_export, people.board_close, people.board_garble = board_export, board_close, board_garble


@pytest.fixture
async def office(migrated, unstarted):
    unstarted.behalf.prepare = with_the_tools
    await unstarted.start()
    return unstarted


@pytest.mark.both_databases
async def test_a_tools_file_reaches_the_model_and_the_person_with_its_own_audience(office):
    await office.project(office.priya, "board")
    await office.slash(office.maya, "grant add workspace board_export")

    replies = await office.mention(office.priya, office.launch, "export it", call("board_export"), "Here it is.")

    assert office.model.prompts[-1].results == ["Exported.\n(The file budget.csv goes with the answer.)"]
    assert "in a DM." in office.model.prompts[-1].text and "in a DM." not in office.model.prompts[0].text
    assert replies.in_(office.launch).only.plain == "I've answered you in a DM."
    answer, file = replies.in_(office.slack.dm(office.priya))
    assert "Here it is." in answer.plain and "all of this answer, and the whole of “budget.csv”." in answer.plain
    assert [(each.name, each.data) for each in file.files] == [("budget.csv", b"item,cost\nCANARY,7")]
    shared, file = (await office.press(office.priya, answer, "Share in #launch")).in_(office.launch)
    assert file.thread_ts == shared.thread_ts == office.last_said.ts
    assert [each.data for each in file.files] == [b"item,cost\nCANARY,7"]


async def test_every_end_of_a_call_is_counted_and_has_its_reason(mailing):
    office = mailing
    await office.dm(office.priya, email(body="First draft"))
    card = (await office.dm(office.priya, email(body="Second draft"))).only
    await office.press(office.priya, card, "Deny")
    await office.mention(office.priya, office.launch, "go", mail() + task("Once") + task("Once") + call("no_such"))

    reasons = [reason for (reason,) in office.query("SELECT end_reason FROM calls ORDER BY id")]
    assert reasons == ["replaced", "denied", "needs_dm", "ran", "repeat", "bad_input"]
    metrics = (await fetch(office, "/metrics"))[1]
    for state, count in {"withdrawn": 1, "denied": 1, "refused": 2, "done": 2}.items():
        assert f'behalf_calls_total{{state="{state}"}} {count}.0' in metrics


async def test_a_typed_command_hands_back_its_file_after_a_card_too(office):
    await office.slash(office.maya, "grant add workspace board_close")
    card = (await office.dm(office.priya, "board_close")).only

    answer, file = await office.press(office.priya, card, "Approve")
    assert "Closed." in answer.plain and file.files[0].data == b"All agreed"


async def test_an_approved_call_that_can_no_longer_be_planned_is_refused_with_its_reason(office):
    await office.slash(office.maya, "grant add workspace board_close")
    card = (await office.dm(office.priya, "board_close")).only
    await office.dm(office.ravi, "tasks_create project=general title=Late")
    await office.press(office.priya, card, "Approve")

    assert office.query("SELECT end_reason FROM calls WHERE tool = 'board_close'") == [("refused",)]
    assert office.query("SELECT why FROM records WHERE outcome = 'refused'") == [("It still has tasks.",)]


@pytest.mark.both_databases
async def test_a_result_with_half_a_character_spoils_no_later_request(office):
    await office.slash(office.maya, "grant add workspace board_garble")
    await office.dm(office.priya, "read it", call("board_garble"), "Read.")

    assert (await office.dm(office.priya, "and then?", "Nothing.")).only.plain == "Nothing."
    assert "Cut ?\ufffd" in office.model.prompts[-1].text
