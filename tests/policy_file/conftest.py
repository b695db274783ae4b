import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from bot.admin.actor import Actor
from bot.policy_file.export import export
from bot.policy_file.proposal import propose
from handlers.commands.dispatch import dispatch_as_operator
from handlers.commands.words import split_words
from handlers.core import Core, open_core
from handlers.settings import load_settings
from tests.harness.process import without_settings


@dataclass
class Operator:
    """The command line's work, without the cost of a process for each file."""

    core: Core

    async def actor(self):
        return Actor(await self.core.people.policies.current(), self.core.directory)

    async def admin(self, *commands):
        for words in commands:
            await dispatch_as_operator(self.core, split_words(words))

    async def export(self):
        return await export(await self.actor())

    async def propose(self, text):
        core, actor = self.core, await self.actor()
        return await propose(core.db, actor, core.toolbox.catalog(actor.policy), core.models, core.outbox, text)

    async def apply(self, text):
        return await self.core.db.write((await self.propose(text)).commit)

    async def misses(self, text):
        proposal = await self.propose(text)
        _, policy = await self.core.db.write(proposal.rehearse)
        return [await each.miss(self.core.people, self.core.judge, policy) for each in proposal.expectations]


@pytest.fixture
async def operator(migrated, unstarted, monkeypatch):
    for name in os.environ.keys() - without_settings(os.environ).keys():
        monkeypatch.delenv(name)
    settings = load_settings(**{name.lower(): value for name, value in unstarted.behalf.env.items()})
    async with open_core(settings) as core:
        yield Operator(core)


@pytest.fixture
def example():
    """The one in the manual."""
    page = (Path(__file__).parents[2] / "docs/policy-file.md").read_text(encoding="utf-8")
    return page.partition("```yaml\n")[2].partition("```")[0]
