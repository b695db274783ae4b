"""A few requests to a server in this process, so that the processes forked from it find the libraries' caches full.

A new server spends most of its first second on compiling SQL, regular expressions and schemas. Only such caches
are handed on: the server is stopped, its database is deleted, and the product's own globals are put back.
"""

import asyncio
import os
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from unittest.mock import patch

import sqlalchemy as sa
from dbos import DBOS
from prometheus_client import Counter, Histogram

from bot import telemetry
from handlers.app import running
from handlers.settings import load_settings
from handlers.startup import manifest
from sandbox import Sandbox
from tests.harness.model import ScriptedModel, call, mail, task
from tests.harness.office import Office
from tests.harness.process import environment, office_settings

PRODUCT = ("storage", "bot", "handlers")


class CompiledStatements(dict):
    """One cache for all engines. SQLAlchemy's keys begin with the engine's dialect, and these with only its name."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


def share_compiled_statements():
    cache = CompiledStatements()
    sa.event.listen(sa.Engine, "engine_connect", lambda connection: connection.execution_options(compiled_cache=cache))


def rehearse():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(patch.dict(os.environ, environment(folder, {}), clear=True))
        for name, module in list(sys.modules.items()):
            if name.startswith(PRODUCT):
                stack.callback(vars(module).update, dict(vars(module)))
        stack.callback(_reset_metrics)
        stack.callback(DBOS.destroy, destroy_registry=True)
        asyncio.run(_serve(folder))


async def _serve(folder):
    async with Sandbox(manifest()) as slack, ScriptedModel() as model:
        url = f"sqlite:///{folder}/behalf.sqlite"
        os.environ.update(environment(folder, office_settings(slack, model, folder, url)))
        os.environ.update(PYDANTIC_AI_NO_VERSION_CHECK="1", PYDANTIC_AI_NO_BANNER="1")
        office = Office(slack, None, model, url)
        with closing(office.db):
            async with running(load_settings()):
                await _everyday_requests(office)


async def _everyday_requests(office):
    await office.grant_email()
    await office.slash(office.maya, "rule add ask docs_write")
    await office.project(office.priya, "launch", "#launch edit")
    await office.mention(office.priya, office.launch, "Plan", task("Plan", "launch"), call("tasks_list"), "**Done**")
    for label in ("Approve", "Deny"):
        card = (await office.dm(office.priya, label, mail())).cards.only
        await office.press(office.priya, card, label)


def _reset_metrics():
    for metric in vars(telemetry).values():
        if isinstance(metric, Counter | Histogram):
            metric.clear()
