"""The inputs that make a rule. The kind of thing brings a picker that fits it, and the rule is read back."""

from collections.abc import Mapping
from typing import NamedTuple

from bot.admin import rule_patterns, rules
from bot.connections.apps.targets import NOTHING
from bot.errors import Problem
from bot.slack import blocks, fields
from bot.slack.blocks import Block
from handlers.commands import replay
from handlers.slack.home.entries import Entries
from handlers.slack.home.rule_words import difference, sentence
from handlers.slack.home.section import live, reshaping
from handlers.slack.home.visit import Visit
from handlers.slack.home.who_fields import who_entered, who_inputs
from handlers.slack.interactions import WrongField
from policy.facts import Effect, Rule
from policy.resources import PERSON
from storage.base import Json
from storage.database import Database


class Kind(NamedTuple):
    choice: str
    label: str
    hint: str
    example: str = ""
    """Only a kind that is typed has one."""


EFFECT, ACTION, KIND, TOOL, TRY = map(reshaping, ("effect", "action", "kind", "picked_tool", "try"))
TYPED, TYPED_TOOL = "resource", "tool"
EFFECTS = {
    Effect.NEVER.value: ("Never", "I refuse, whatever is granted and whoever would approve."),
    Effect.ASK.value: ("Ask", "I ask for approval every time."),
    Effect.ALLOW.value: ("Allow", "I don't ask, unless something stricter applies."),
}
ACTIONS = {"any": "Anything", "read": "Reading", "write": "Changing"}
ANY_TEXT = "A * stands for any text."
KINDS = {
    "project": Kind(
        "A project", "Project", "With its tasks and documents. For one that you can't read, type the rule."
    ),
    "doc": Kind("A document", "Document", f"Its project, a slash and its title. {ANY_TEXT}", "hr/Salaries*"),
    "channel": Kind("A channel", "Channel", "If it is private, invite me there first."),
    PERSON: Kind("A person", "Person", "The rule covers the direct messages that I send them."),
    "connection": Kind("An app or other connection", "Connection", "The rule covers all its tools."),
    "automation": Kind("An automation", "Automation", "The rule covers writing and starting it."),
    "email": Kind("An email address", "Email address", "One address, or *@ and a domain for all.", "*@rival.example"),
    "site": Kind("A website", "Website", f"Its name, with no page. {ANY_TEXT}", "rival.example"),
    "file": Kind("A file or folder", "File or folder", "Its whole path. A folder covers all in it.", "/srv/hr"),
    "table": Kind("A database table", "Table", f"The database, a dot and the table. {ANY_TEXT}", "shop.pay"),
    "tool": Kind("A tool, whatever it is used on", "Tool", "The rule covers every use of it."),
}
RESOURCES = (
    "Instead of choosing above, you can type project:, doc:, channel:, person:, email:, site:, file:, table:, "
    f"automation: or connection: and a name. {ANY_TEXT}"
)


async def inputs(visit: Visit, texts: Mapping[str, str], *, with_trial: bool = True) -> list[Block]:
    kinds, kind = _kinds(visit), texts.get(KIND, "")
    effect = fields.radio_buttons(EFFECT, EFFECTS, texts.get(EFFECT) or Effect.NEVER)
    menu = fields.select(KIND, {name: each.choice for name, each in kinds.items()} | {TYPED: "Let me type it"}, kind)
    action = fields.select(ACTION, ACTIONS, texts.get(ACTION) or "any")
    use = live(fields.labelled("Applies to", action, hint="Changing includes sending, posting and deleting."))
    if kind in kinds:
        picker = await _picker(visit, kind, kinds[kind], texts.get(_field_of(kind), ""))
        thing = live(fields.labelled(kinds[kind].label, picker, hint=kinds[kind].hint))
        tool = fields.select(TOOL, {"any": "Any tool", **tool_options(visit)}, texts.get(TOOL, ""))
    else:
        box = fields.text(TYPED, texts.get(TYPED, ""), example="project:hr", limit=rule_patterns.PATTERN_CHARACTERS)
        thing = fields.labelled("Resource", box, hint=RESOURCES, optional=True)
        tool = fields.text(TYPED_TOOL, texts.get(TYPED_TOOL, ""), example="tasks_delete", limit=100)
    only = fields.labelled("Or only to this tool", tool, hint="Leave it empty for every tool.", optional=True)
    return [
        live(fields.labelled("Effect", effect)),
        live(fields.labelled("Kind of thing", menu, hint="What the rule is about.", optional=True)),
        thing,
        *([] if kind == "tool" else [use, live(only) if kind in kinds else only]),
        *await who_inputs(visit, "Whose requests it binds. Leave both empty for everyone.", texts),
        *blocks.actions(*[blocks.button("Try it on past calls", TRY, "try")] * with_trial),
    ]


async def verdict(visit: Visit, entries: Entries, trying_on: Database | None = None) -> list[Block]:
    """What stands under the inputs: the rule as a sentence, or what is still wrong with it."""
    try:
        rule = await checked(visit, entries)
    except Problem as problem:
        return [blocks.small_print(str(problem))]
    return await tried(visit, trying_on, rule) if trying_on else await _read_back(visit, rule)


async def tried(visit: Visit, db: Database, rule: Rule) -> list[Block]:
    return await _read_back(visit, rule) + await replay.with_rule(visit, db, rule, "With this rule", difference)


async def checked(visit: Visit, entries: Entries) -> Rule:
    draft, field = await entered(visit, entries)
    with entries.about(field):
        return await rules.checked(visit.actor, visit.catalog, draft)


async def entered(visit: Visit, entries: Entries) -> tuple[rules.Draft, str]:
    """Returns the rule, and the field beside which any fault in it belongs."""
    texts, kind = entries.texts(), entries.text(KIND)
    is_typed = kind in ("", TYPED)
    field = TYPED if is_typed else _field_of(kind)
    if not (value := entries.text(field)):
        # The form can be submitted before the picker of a new kind has arrived.
        raise WrongField(field if field in texts else KIND, "Say what the rule is about.")
    tool = entries.text(TYPED_TOOL).lower() or entries.text(TOOL)
    action = entries.text(ACTION) if tool in ("", "any") else tool
    if kind == "tool":
        action, pattern = (
            value,
            f"connection:{visit.catalog[value].facts.connection if value in visit.catalog else '*'}",
        )
    else:
        mention = {"channel": f"<#{value}>", PERSON: f"<@{value}>"}
        pattern = value if is_typed else f"{kind}:{mention.get(kind, value)}"
    if TYPED_TOOL in texts and action not in ACTIONS and action not in visit.catalog:
        field = TYPED_TOOL
    return rules.Draft(Effect(entries.text(EFFECT)), action, pattern, await who_entered(visit, entries)), field


def tool_options(visit: Visit) -> dict[str, str]:
    return {name: name for name in sorted(visit.catalog)}


def person_picker(name: str, chosen: str) -> Json:
    return fields.conversation(name, chosen) | {"filter": {"include": ["im"], "exclude_bot_users": True}}


async def _read_back(visit: Visit, rule: Rule) -> list[Block]:
    return blocks.quote(blocks.bold("The rule: "), await sentence(visit.directory, rule))


def _field_of(kind: str) -> str:
    """Each kind has an input of its own, since Slack would otherwise keep the last kind's entry in it."""
    return reshaping(f"which_{kind}")


def _kinds(visit: Visit) -> dict[str, Kind]:
    """The usual kinds, and those to which an admin has mapped an app's arguments."""
    own = sorted(rule_patterns.mapped_kinds(visit.policy) - {NOTHING, TYPED, *KINDS})
    return KINDS | {kind: Kind(f"An app's {kind}", kind.capitalize(), ANY_TEXT, "name") for kind in own}


async def _picker(visit: Visit, name: str, kind: Kind, chosen: str) -> Json:
    field = _field_of(name)
    match name:
        case "channel":
            return fields.conversation(field, chosen)
        case "person":
            return person_picker(field, chosen)
        case "tool":
            return fields.select(field, tool_options(visit), chosen)
        case "project":
            names = [each.name for each in await visit.access.readable_projects()]
        case "connection":
            names = list(visit.policy.connections)
        case "automation":
            names = [each.name for each in visit.actor.automations]
        case _:
            return fields.text(field, chosen, example=kind.example, limit=rule_patterns.PATTERN_CHARACTERS)
    return fields.select(field, {"*": f"Any {name}", **{each: each for each in sorted(names)}}, chosen)
