"""SIGTERM is an orderly stop, whenever it comes."""

import asyncio

import pytest


async def exit_code_after_sigterm(server):
    server.terminate()
    await asyncio.to_thread(server.join, 30)
    return server.exitcode


@pytest.mark.both_databases
async def test_while_serving(office):
    await office.dm(office.priya, "tasks_list")

    assert await exit_code_after_sigterm(office.behalf.server) == 0
    assert {line["level"] for line in office.behalf.log_lines()} == {"info"}


async def test_while_starting(unstarted):
    slow_slack = unstarted.slack.hold("auth.test")
    unstarted.behalf.start()
    await unstarted.slack.until(lambda: slow_slack.calls)

    assert await exit_code_after_sigterm(unstarted.behalf.server) == 0
    assert unstarted.behalf.log.read_text() == ""
