"""The manual keeps up with the product."""

import argparse
import re
from pathlib import Path

import pytest

from bot.tools.catalog import built_in_tools
from bot.tools.mail.smtp import Mailer
from handlers.cli import build_parser
from handlers.commands.command import all_commands
from handlers.settings import Settings
from tests.harness.tools import ADDED_LATER

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_settings_are_those_in_the_table():
    documented = re.findall(r"^\| `([A-Z_]+)`", page("settings.md"), re.MULTILINE)

    assert sorted(documented) == sorted(name.upper() for name in Settings.model_fields)


def test_every_command_is_documented_with_its_usage():
    text = page("commands.md").replace("\\|", "|")

    assert [each.usage for each in all_commands() if f"`{each.usage}`" not in text] == []


def command_lines(parser, words=()):
    """Each whole command, with the options that it takes."""
    verbs = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    for name, verb in verbs[0].choices.items() if verbs else ():
        yield from command_lines(verb, (*words, name))
    if not verbs:
        yield " ".join(words), set(re.findall(r"--[a-z-]+", parser.format_usage()))


def test_every_subcommand_is_in_the_table_and_every_option_in_the_manual():
    table = page("commands.md").partition("| `behalf …` |")[2]
    manual = "".join(path.read_text(encoding="utf-8") for path in PAGES)

    for words, options in command_lines(build_parser()):
        assert re.search(rf"`{words}[` ]", table), words
        assert [option for option in options if not re.search(rf"{option}(?![\w-])", manual)] == [], words


def test_every_tool_is_documented_with_its_fields():
    rows = {line.split("`")[1]: line for line in page("using.md").splitlines() if line.startswith("| `")}

    for tool in built_in_tools(Mailer("smtp://127.0.0.1", "behalf@acme.example")) + ADDED_LATER:
        assert [field for field in tool.schema["properties"] if f"`{field}`" not in rows[tool.name]] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_between_pages_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
