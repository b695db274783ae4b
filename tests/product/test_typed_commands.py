"""A command as people really type it gives the same call as a clean one."""

import pytest

from bot.errors import Problem
from bot.runs.typed_commands import parse_typed
from bot.slack.markup import as_typed
from bot.tools.catalog import Catalog, built_in_tools
from bot.tools.mail.smtp import Mailer

CATALOG = Catalog(built_in_tools(Mailer("smtp://127.0.0.1", "behalf@acme.example")))


def parse(as_slack_sends_it):
    return parse_typed(as_typed(as_slack_sends_it, {}), CATALOG)


@pytest.mark.parametrize(
    "text",
    [
        'tasks_create project=launch title="Dana\'s R&amp;D plan"',
        "tasks_create project=launch title=“Dana's R&amp;D plan”",
        "tasks_create project=launch title=„Dana's R&amp;D plan“",
        "tasks_create project='launch' title='Dana's R&amp;D plan'",
        "tasks_create title=Dana's R&amp;D plan project=launch",
        "Tasks_Create Project=launch TITLE=Dana's R&amp;D plan",
        "  tasks_create\u00a0project=launch\ntitle=Dana's R&amp;D plan \n",
        'tasks_create project = launch title = "Dana\'s R&amp;D plan"',
        'tasks_create project=launch, title="Dana\'s R&amp;D plan"',
        "`tasks_create project=launch title=Dana's R&amp;D plan`",
        "```\ntasks_create project=launch title=Dana's R&amp;D plan\n```",
    ],
)
def test_spellings_of_one_command(text):
    assert parse(text) == ("tasks_create", {"project": "launch", "title": "Dana's R&D plan"})


@pytest.mark.parametrize(
    "to",
    [
        "a@x.example,b@x.example",
        "<mailto:a@x.example|a@x.example>; <mailto:b@x.example|b@x.example>",
        '["a@x.example", "b@x.example"]',
        "“a@x.example, b@x.example”",
    ],
)
def test_spellings_of_a_list(to):
    assert parse(f"email_send to={to} subject=s")[1] == {"to": ["a@x.example", "b@x.example"], "subject": "s"}


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ('"set x=1 first"', "set x=1 first"),
        ('"say "hi" to her"', 'say "hi" to her'),
        ("<http://x.example/?a=1&amp;b=2>", "http://x.example/?a=1&b=2"),
        ("<http://x.example|x.example>", "x.example"),
        ("2 + 2 = 4, so a = b", "2 + 2 = 4, so a = b"),
        ("", ""),
    ],
)
def test_values(typed, value):
    assert parse(f"tasks_create title={typed} due=today")[1] == {"title": value, "due": "today"}


@pytest.mark.parametrize("text", ["tasks_list is broken, why?", "please run tasks_list", "my_variable x=1", ""])
def test_prose_is_left_to_the_model(text):
    assert parse(text) is None


@pytest.mark.parametrize(("text", "cause"), [('title="Open', "isn't closed"), ("title=a title=b", "given twice")])
def test_an_ambiguous_command_names_the_cause(text, cause):
    with pytest.raises(Problem, match=f"{cause}.*Usage: tasks_create"):
        parse(f"tasks_create {text}")
