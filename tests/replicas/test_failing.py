"""A replica that dies, stops or loses its database leaves no request without an ending."""

import asyncio
import os
import signal

import pytest

from tests.harness.model import hang, task

pytestmark = pytest.mark.postgresql


async def at_work(office, second, *turns):
    """Asks for a task, and returns the server that is on it once the model has been asked again."""
    office.model.on("go", task("Once"), *turns)
    await office.slack.say(office.priya, office.slack.dm(office.priya), "go")
    await office.slack.until(lambda: len(office.model.prompts) == 2)
    [(name,)] = office.query("SELECT executor_id FROM dbos.workflow_status WHERE status = 'PENDING'")
    return (office.behalf if name == "server" else second).server


def answers(office):
    return [each for each in office.slack.bot_messages if each.plain.startswith("All done")]


async def test_a_frozen_server_is_replaced_within_30_seconds_and_gives_way_when_it_wakes(office, second):
    thawed = asyncio.Event()

    async def late(_prompt):
        await thawed.wait()
        return task("Twice")

    busy = await at_work(office, second, late, "All done")

    os.kill(busy.pid, signal.SIGSTOP)
    await office.slack.until(lambda: answers(office), timeout=30)
    thawed.set()
    os.kill(busy.pid, signal.SIGCONT)
    await office.slack.until(lambda: len(office.query("SELECT 1 FROM replicas")) == 2 or not busy.is_alive())
    await office.idle()

    assert office.tasks() == ["Once"]
    assert len(answers(office)) == 1


async def test_a_killed_server_takes_up_its_own_work_when_it_restarts(office, second):
    busy = await at_work(office, second, hang, "All done")
    behalf = office.behalf if busy is office.behalf.server else second

    behalf.kill()
    behalf.start()

    await office.slack.until(lambda: answers(office), timeout=30)
    assert office.tasks() == ["Once"]


async def test_sigterm_lets_work_under_way_finish(office, second):
    stopping = asyncio.Event()

    async def slow(_prompt):
        await stopping.wait()
        return "All done"

    busy = await at_work(office, second, slow)

    busy.terminate()
    await office.slack.until(lambda: office.slack.connections == 1)
    stopping.set()
    await asyncio.to_thread(busy.join, 30)

    assert busy.exitcode == 0
    await office.idle()
    assert len(answers(office)) == 1
    assert len(office.model.prompts) == 2


async def test_both_outlast_a_restart_of_the_database(office, second, postgres_cluster):
    is_down = asyncio.Event()

    async def meanwhile(_prompt):
        await is_down.wait()
        return "All done"

    await at_work(office, second, meanwhile, "All done")

    await asyncio.to_thread(postgres_cluster.stop)
    try:
        is_down.set()
        await office.slack.until(
            lambda: "job will be tried again" in office.behalf.log.read_text() + second.log.read_text()
        )
    finally:
        await asyncio.to_thread(postgres_cluster.start)

    await office.slack.until(lambda: answers(office), timeout=30)
    for title in ("First", "Second"):
        await office.dm(office.priya, f"tasks_create project=general title={title}")
    assert office.tasks() == ["Once", "First", "Second"]
    assert len(answers(office)) == 1
    assert office.behalf.is_ready
    assert second.is_ready
