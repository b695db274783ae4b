"""A tool that returns a file is one function, and every call's end is counted with its reason."""

import pytest

from bot.tools import people
from bot.tools.tool import Caller, Input, Plan, Result, ready, tool
from policy.facts import WORKSPACE, Kind
from policy.sources import Source
from storage.content import Attachment
from tests.harness.model import call, mail, task
from tests.harness.office import email
from tests.operations.test_http import fetch


@tool(WORKSPACE, Kind.READ)
async def board_export(caller: Caller, args: Input) -> Plan:
    """Export the board's budget."""
    file = Attachment("budget.csv", "item,cost\nCANARY,7", frozenset([Source("project", "board", "board")]))
    return Plan("Export", ready(Result("Exported.", more=(file,))), {})


def with_the_tool():
    people.board_export = board_export


@pytest.fixture
async def office(migrated, unstarted):
    unstarted.behalf.prepare = with_the_tool
    await unstarted.start()
    return unstarted


@pytest.mark.both_databases
async def test_a_tools_file_reaches_the_model_and_the_person_with_its_own_audience(office):
    await office.project(office.priya, "board")
    await office.slash(office.maya, "grant add workspace board_export")

    replies = await office.mention(office.priya, office.launch, "export it", call("board_export"), "Here it is.")

    assert office.model.prompts[-1].results == ["Exported.\nThe file budget.csv:\nitem,cost\nCANARY,7"]
    assert "in a DM." in office.model.prompts[-1].text and "in a DM." not in office.model.prompts[0].text
    assert replies.in_(office.launch).only.plain == "I've answered you in a DM."
    answer = replies.in_(office.slack.dm(office.priya)).only
    assert "Here it is.\nbudget.csv\nitem,cost\nCANARY,7" in answer.plain
    assert "CANARY,7" in (await office.press(office.priya, answer, "Share in #launch")).in_(office.launch).text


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
