"""Ordinary requests are answered in place, with no card and no detour."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.harness.model import call


@pytest.fixture(params=["launch", "leadership"])
async def channel(request, office):
    """A public channel, and a private one, each with a project of its own."""
    await office.project(office.maya, "launch", f"#{request.param} edit")
    return office.slack.channels[request.param]


def answer_in_place(office, replies, channel, *buttons):
    answer = replies.in_(channel).only
    assert answer.thread_ts == (office.last_said.thread_ts or office.last_said.ts)
    assert replies.buttons == [*buttons, "Details"]
    return answer.plain


@pytest.mark.both_databases
async def test_add_a_task_for_a_colleague(office, channel):
    replies = await office.mention(
        office.maya,
        channel,
        "add a launch task for Priya, due Friday",
        call("slack_find_person", query="Priya"),
        call("tasks_create", project="launch", title="Press kit", assignee="Priya", due="Friday"),
    )

    today = datetime.now(ZoneInfo(office.maya.tz)).date()
    friday = today + timedelta((4 - today.weekday()) % 7)
    assert f"launch-1: Press kit — for Priya Nair, due Fri {friday}" in answer_in_place(
        office, replies, channel, "Undo"
    )
    assert "Maya Chen assigned you launch-1: Press kit" in replies.in_(office.slack.dm(office.priya)).text


@pytest.mark.both_databases
async def test_make_a_task_from_a_thread(office, channel):
    root = await office.slack.say(office.priya, channel, "The pricing page has a typo")

    replies = await office.mention(
        office.maya,
        channel,
        "make a task from this thread",
        call("tasks_create", project="here", title="Fix the typo"),
        thread=root,
    )

    assert "Created launch-1" in answer_in_place(office, replies, channel, "Undo")
    assert 'Priya Nair (@priya): "The pricing page has a typo"' in office.model.prompts[0].text
    assert 'use the project "here"' in office.model.prompts[0].text


@pytest.mark.both_databases
async def test_what_is_overdue(office, channel):
    await office.dm(office.priya, "tasks_create project=launch title=Late due=yesterday")
    await office.dm(office.priya, "tasks_create project=general title=Later due=2020-01-01")
    await office.dm(office.priya, "tasks_create project=launch title=Early due=2999-01-01")

    replies = await office.mention(office.priya, channel, "what's overdue?", call("tasks_list", due="overdue"))

    answer = answer_in_place(office, replies, channel)
    assert "general-1: Later" in answer
    assert "launch-1: Late" in answer
    assert "Early" not in answer


async def test_a_task_from_a_thread_that_began_with_a_forwarded_message(office):
    forwarded = [{"is_share": True, "author_id": office.ravi.id, "text": "The pricing page has a typo"}]
    root = await office.slack.say(office.priya, office.launch, "FYI", attachments=forwarded)

    await office.mention(office.maya, office.launch, "make a task from this thread", thread=root)

    assert 'Ravi Patel (@ravi): "The pricing page has a typo"' in office.model.prompts[0].text
