"""The people, tools and facts from which the policy's tests are written."""

from dataclasses import replace

from policy.facts import (
    WORKSPACE,
    Approvers,
    Effect,
    Facts,
    Grant,
    Kind,
    Mark,
    Rule,
    Setting,
    SourceFacts,
    Surface,
    ToolFacts,
)
from policy.principals import ANYONE, EVERYONE, Principal
from policy.resources import resource

DESIGN = "group:S1"
PRIYA = Principal("U1", frozenset(["user:U1", DESIGN, EVERYONE, ANYONE]))
RAVI = Principal("U2", frozenset(["user:U2", EVERYONE, ANYONE]))
GUEST = Principal("U3", frozenset(["user:U3", ANYONE]))
MAYBE_IN_DESIGN = replace(RAVI, unsure=frozenset([DESIGN]))

READ = ToolFacts("tasks_list", WORKSPACE, Kind.READ)
WRITE = ToolFacts("tasks_create", WORKSPACE, Kind.WRITE)
DELETE = ToolFacts("tasks_delete", WORKSPACE, Kind.DESTRUCTIVE)
WRITE_DOC = ToolFacts("docs_write", WORKSPACE, Kind.WRITE, writes_documents=True)
EMAIL = ToolFacts("email_send", "email", Kind.WRITE, sends_email=True, uses_credentials=True, reaches_others=True)
POST = ToolFacts("slack_post", "slack", Kind.WRITE, reaches_others=True)
FETCH = ToolFacts("web_fetch", "web", Kind.READ)
APP_READ = ToolFacts("crm_find", "crm", Kind.READ, uses_credentials=True)
APP_WRITE = ToolFacts("crm_update", "crm", Kind.WRITE, uses_credentials=True)
PAY = ToolFacts("crm_pay", "crm", Kind.BINDING, uses_credentials=True)
MOVE = ToolFacts("crm_move", "crm", Kind.WRITE, uses_credentials=True, also_reads=True)
RUN_CODE = ToolFacts("crm_run", "crm", Kind.WRITE, uses_credentials=True, runs_code=True)
AUTOMATE = ToolFacts("automations_run", WORKSPACE, Kind.WRITE, reaches_others=True, automates=True)
TOOLS = [MOVE, READ, WRITE, DELETE, WRITE_DOC, EMAIL, POST, FETCH, APP_READ, APP_WRITE, PAY]

SECOND_PERSON = Approvers((EVERYONE,), second_person=True)

OWN_NOTES = SourceFacts("my notes", Mark.NONE)
THREAD = SourceFacts("the thread", Mark.COLLEAGUE)
WEB_PAGE = SourceFacts("a web page", Mark.OUTSIDE)
BUDGET = SourceFacts("the budget", Mark.NONE, readable_at_destination=False)


def named(text):
    return resource(*text.split(":", 1))


def rule(text, who=ANYONE, *, number=1, personal=False):
    """`rule("never write project:launch")`."""
    effect, action, pattern = text.split(maxsplit=2)
    return Rule(number, Effect(effect), action, named(pattern), who, personal)


def my_rule(text):
    return rule(text, "user:U1", number=2, personal=True)


def always_allowed(text):
    """As the button saves it."""
    return replace(my_rule(f"allow {text}"), exact=True)


def calling(tool, *context, on=("project:launch",), setting=Setting.UNSET, **facts):
    """Priya calls a tool that anyone is granted, in a DM, under these rules and after reading these sources."""
    usual = Facts(
        principal=PRIYA,
        surface=Surface.DM,
        tool=tool,
        grants=(Grant(tool.name, ANYONE, setting),),
        rules=tuple(each for each in context if isinstance(each, Rule)),
        sources=tuple(each for each in context if isinstance(each, SourceFacts)),
        targets=tuple(map(named, on)),
    )
    return replace(usual, **facts)
