"""One soak, from an empty database to the evidence."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack, closing, suppress
from functools import partial
from random import Random

import psycopg

from handlers.startup import manifest
from sandbox import Sandbox
from tests.harness.app import FakeApp
from tests.harness.office import Office
from tests.harness.process import Behalf
from tests.soak import company, guards, mix, witness
from tests.soak.faults import Faults
from tests.soak.model import HostileModel
from tests.soak.people import PATIENCE_SECONDS, People
from tests.soak.progress import Progress

AT_ONCE = 16
ROUND = 250
"""Requests between one line of progress, and one vacuum, and the next."""
# Slack's own span minutes, and so outlast a restart of the database.
RETRY_DELAYS = (0.05, 1, 20)


async def soak(cluster, database_url, folder, *, requests, kills, seed, without=()):
    """The evidence, and how many faults of each kind were injected."""
    injected = Counter(kills=0)
    async with AsyncExitStack() as stack:
        slack, model, app = [
            await stack.enter_async_context(each) for each in (Sandbox(manifest()), HostileModel(), FakeApp())
        ]
        slack.settings.retry_delays = RETRY_DELAYS
        env = _settings(slack, model, database_url, folder)
        replicas = [Behalf(folder, env, partial(guards.remove, without)) for _ in range(2)]
        for replica in replicas:
            stack.callback(replica.kill)
        faults = Faults(slack, model, cluster, replicas, Random(f"faults {seed}"), injected)
        people, names = People(slack, app, injected), company.hire(slack, requests)
        await faults.revive()
        await company.set_up(slack, app, names)

        plan = faults.plan(requests, kills)
        if kills:
            faults.begin_errors()
        progress = Progress(requests, replicas, injected)

        async def after_a_round(asked):
            progress.show(asked)
            await asyncio.to_thread(_vacuum, database_url)

        await _drive(mix.errands(requests, names, Random(seed)), plan, people, model, after_a_round)
        faults.end_errors()

        # A repeat may still be on its way. Only this wait looks at the database, and nothing is judged by it.
        office = Office(slack, None, model, database_url)
        with closing(office.db), suppress(TimeoutError):
            await slack.until(lambda: not slack.pending_events, PATIENCE_SECONDS)
            await office.idle(PATIENCE_SECONDS)
        return await witness.gather(slack, app, names, people.asked), injected


async def _drive(errands, plan, people, model, after_a_round):
    room, fault = asyncio.Semaphore(AT_ONCE), None
    async with asyncio.TaskGroup() as tasks:
        for number, errand in enumerate(errands):
            await room.acquire()
            if number and number % ROUND == 0:
                tasks.create_task(after_a_round(number))
            if number in plan:
                # Requests wait for the last fault to end, so that the next finds work under way.
                if fault:
                    await fault
                fault = tasks.create_task(plan[number]())
            model.turns[errand.request.token] = errand.turns
            tasks.create_task(people.run(errand)).add_done_callback(lambda _: room.release())


def _vacuum(database_url):
    """The tests' cluster has no autovacuum, without which every query would slow down. It may also be stopped."""
    with suppress(psycopg.OperationalError), psycopg.connect(database_url, autocommit=True) as connection:
        connection.execute("VACUUM ANALYZE")


def _settings(slack, model, database_url, folder):
    return {
        "SLACK_BOT_TOKEN": slack.bot_token,
        "SLACK_APP_TOKEN": slack.app_token,
        "SLACK_API_URL": slack.api_url,
        "BEHALF_MODEL": "scripted",
        "BEHALF_MODEL_URL": model.url,
        "BEHALF_DATA_DIR": folder,
        "BEHALF_DATABASE_URL": database_url,
        "BEHALF_PORT": 0,
        "BEHALF_PRIVATE_HOSTS": "127.0.0.1",
        "BEHALF_SMTP_URL": slack.smtp_url,
        "BEHALF_EMAIL_FROM": "behalf@acme.example",
    }
