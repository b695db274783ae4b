"""A replica that dies, stops or loses its database leaves no request without an ending."""

import asyncio
import os
import signal
from types import SimpleNamespace

import pytest

from storage import replicas
from storage.seal import OtherKey
from tests.apps.scenes import add_app
from tests.harness.app import FakeApp
from tests.harness.model import call, hang, task
from tests.harness.office import email
from tests.harness.process import Behalf, free_port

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
            lambda: "work will be tried again" in office.behalf.log.read_text() + second.log.read_text()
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


async def test_an_outcome_that_arrives_while_the_database_is_away_is_kept(office, postgres_cluster):
    for command in ("grant add slack slack_post", "grant set slack slack_post allow"):
        await office.slash(office.maya, command)
    office.model.on("go", call("slack_post", channel="#launch", text="Hello"))
    held = office.slack.hold("chat.postMessage", when=lambda post: post["channel"] == office.launch.id)

    async with office.watching() as replies:
        await office.slack.say(office.priya, office.slack.dm(office.priya), "go")
        await office.slack.until(lambda: held.calls)
        await asyncio.to_thread(postgres_cluster.stop)
        try:
            held.release()
            await office.slack.until(lambda: "work will be tried again" in office.behalf.log.read_text())
        finally:
            await asyncio.to_thread(postgres_cluster.start)

    assert len(replies.in_(office.launch)) == 1
    assert "Posted in #launch" in replies.text


async def test_a_mail_that_is_accepted_while_the_database_is_away_counts_as_sent(mailing, postgres_cluster):
    office = mailing
    card = (await office.dm(office.priya, email())).cards.only
    office.slack.mailbox.hold()
    await office.slack.click(office.priya, card, "Approve")
    await office.slack.until(lambda: office.slack.mail)

    await asyncio.to_thread(postgres_cluster.stop)
    try:
        office.slack.mailbox.release()
        await office.slack.until(lambda: "work will be tried again" in office.behalf.log.read_text())
    finally:
        await asyncio.to_thread(postgres_cluster.start)

    await office.idle()
    assert card.plain.startswith("Approved — done")
    assert len(office.slack.mail) == 1


async def test_a_server_does_not_repeat_its_notice_that_a_dead_one_had_posted(office):
    slack, port, dm = office.slack, free_port(), office.slack.dm(office.priya)
    by_http = {"SLACK_APP_TOKEN": None, "SLACK_SIGNING_SECRET": slack.signing_secret, "BEHALF_PORT": port}
    survivor = Behalf(office.behalf.folder, office.behalf.env | by_http)
    survivor.start()
    try:
        await slack.until(lambda: survivor.is_ready, timeout=60)
        # The first server is sending to this DM, so it also gets what the survivor has to say there.
        earlier = slack.hold("chat.postMessage")
        await slack.say(office.priya, dm, "stop")
        await slack.until(lambda: earlier.calls)
        slack.request_url = f"http://127.0.0.1:{port}/slack/events"
        await slack.say(office.priya, dm, "new")
        later = slack.hold("chat.postMessage")
        earlier.release()
        await slack.until(lambda: later.calls)

        office.behalf.kill()
        later.release()
        office.query("UPDATE replicas SET seen_at = 0 WHERE name = 'server'")
        await office.idle(timeout=40)
    finally:
        survivor.kill()

    assert sum("Starting fresh" in each.plain for each in slack.bot_messages) == 1


async def test_a_call_that_is_claimed_but_not_yet_made_waits_for_the_database(migrated, unstarted, postgres_cluster):
    office, is_reached, is_down = unstarted, asyncio.Event(), asyncio.Event()

    class SlowToList(FakeApp):
        async def _answer(self, method, params, account):
            if method == "tools/list" and office.model.prompts:
                is_reached.set()
                await is_down.wait()
            return await super()._answer(method, params, account)

    await office.start(BEHALF_PRIVATE_HOSTS="127.0.0.1")
    async with SlowToList() as app:
        app.offer("add_note", destructive=False)
        await add_app(office, "tracker", app)
        card = (await office.dm(office.priya, "go", call("tracker_add_note"))).cards.only
        await office.slack.click(office.priya, card, "Approve")
        await office.slack.until(is_reached.is_set)
        await asyncio.to_thread(postgres_cluster.stop)
        try:
            is_down.set()
            await office.slack.until(lambda: "work will be tried again" in office.behalf.log.read_text())
        finally:
            await asyncio.to_thread(postgres_cluster.start)
        await office.idle()

    assert card.plain.startswith("Approved — done")
    assert len(app.calls) == 1


async def test_a_newcomer_finds_a_dead_seat_at_once(migrated, unstarted, monkeypatch):
    """Or servers that keep restarting would leave its work lying for good."""
    office = unstarted
    monkeypatch.setattr(replicas, "DEAD_SECONDS", 2)
    await office.slack.until(lambda: office.query("SELECT 1 WHERE now() - pg_postmaster_start_time() > '2s'"))
    office.query("UPDATE record_chain SET key_check = 'key'")
    office.query("INSERT INTO replicas (name, holder, seen_at) VALUES ('server-9', 'gone', 1)")
    seat = replicas.Seat(office.db, "key")

    seat.take()
    silent = seat.beat()
    seat.leave()

    assert silent == ["server-9"]


async def test_a_clock_that_jumps_kills_no_live_seat_and_hides_no_dead_one(migrated, unstarted, monkeypatch):
    office = unstarted
    office.query("UPDATE record_chain SET key_check = 'key'")
    watcher, other = replicas.Seat(office.db, "key"), replicas.Seat(office.db, "key")
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(replicas, "time", clock)
    watcher.take()
    other.take()

    def found_dead(at):
        clock.monotonic = lambda: at
        dead = []
        for name in watcher.beat():
            with watcher.clearing(name) as is_dead:
                dead += [name] * is_dead
        return dead

    office.query("UPDATE replicas SET seen_at = seen_at - 3600")
    assert found_dead(at=100) == []
    office.query("UPDATE replicas SET seen_at = seen_at + 7200")
    assert (found_dead(at=102), found_dead(at=118)) == ([], [other.name])
    watcher.leave()
    other.leave()


async def test_a_server_that_was_cut_off_while_the_key_was_changed_gets_no_seat(migrated, unstarted):
    unstarted.query("UPDATE record_chain SET key_check = 'new'")

    with pytest.raises(OtherKey):
        replicas.Seat(unstarted.db, "old").beat()
