"""Handlers are given what they name, and leave the tables to storage."""

import inspect
import os
import re
from pathlib import Path

from handlers.assembly import assembled
from handlers.commands.command import Invocation, all_commands
from handlers.settings import load_settings
from handlers.slack.home.entries import Entries
from handlers.slack.home.layout import CONTROLS, SECTIONS
from handlers.slack.home.visit import Visit
from tests.harness.process import without_settings


def test_no_handler_calls_a_method_of_a_transaction():
    """A lambda can do so without an import, which is all that import-linter sees."""
    files = (Path(__file__).parents[1] / "handlers").rglob("*.py")

    assert [file.name for file in files if re.search(r"\btx\.", file.read_text(encoding="utf-8"))] == []


async def test_every_component_that_a_command_or_a_section_names_is_assembled(migrated, unstarted, monkeypatch):
    for name in os.environ.keys() - without_settings(os.environ).keys():
        monkeypatch.delenv(name)
    members = [value for each in (*all_commands(), *CONTROLS.values(), *SECTIONS) for value in vars(each).values()]
    signatures = map(inspect.signature, filter(inspect.isfunction, members))
    named = {each.annotation for signature in signatures for each in signature.parameters.values()}
    components = named - {Invocation, Visit, Entries, str}

    async with assembled(
        load_settings(**{key.lower(): value for key, value in unstarted.behalf.env.items()})
    ) as registry:
        assert components
        assert {type(registry[each]) for each in components} == components
