"""Explain and replay as forms: what would happen to a call, and what a rule would have done to past ones."""

from collections.abc import Mapping
from zlib import crc32

from bot.admin import rules
from bot.errors import Problem
from bot.slack import blocks, fields
from bot.slack.blocks import Block
from bot.wording import clip, one_line
from handlers.commands import replay
from handlers.commands.explain import SURFACES
from handlers.slack.home import rule_form
from handlers.slack.home.entries import Entries
from handlers.slack.home.rule_words import difference, sentence
from handlers.slack.home.section import Section, live, reshaping
from handlers.slack.home.visit import Visit
from policy.facts import Mark
from storage.database import Database

TOOL = reshaping("tool")
OPTIONAL_FIELDS = 10
FIELDS_AT_MOST = 60
RULES_IN_MENU = 100
READ_FIRST = {
    Mark.NONE.value: ("Nothing", "It is a fresh conversation."),
    Mark.COLLEAGUE.value: ("A colleague's words", "Such as a thread in a channel."),
    Mark.OUTSIDE.value: ("Something from outside", "Such as a web page, an email or a guest's message."),
}

section = Section(position=74, for_admins=True)


@section.summary
async def offers(visit: Visit) -> list[Block]:
    has_rules = bool(rules.visible(visit.actor, personal=False))
    return [
        *blocks.named_row(
            "Explain", "See whether I would run something, ask first or refuse, and why", explain.button("Explain")
        ),
        *blocks.named_row("Replay", "See what would have gone differently in the past. Nothing is changed"),
        *blocks.actions(with_rule.button("With a new rule"), *[without_rule.button("Without a rule")] * has_rules),
    ]


@section.form("What would happen?", "Explain")
async def explain(visit: Visit) -> list[Block]:
    return _call_inputs(visit, {})


@explain.redraws
async def redraw_call(visit: Visit, entries: Entries, _used: str) -> list[Block]:
    return _call_inputs(visit, entries.texts())


@explain.saves
async def answer(visit: Visit, entries: Entries) -> None:
    tool, person, place, channel, agent, read = map(entries.text, (TOOL, "person", "place", "channel", "agent", "read"))
    names = _fields_of(visit, tool)
    entries.shown_once += await visit.command(
        "explain",
        *([f"<@{person}>"] if person else []),
        *(["in", place] if place else []),
        *(["in", f"<#{channel}>"] if channel else []),
        tool,
        *(f"{name}={value}" for name in names if (value := entries.text(_box_of(name)))),
        *(["--after", read] if read != Mark.NONE else []),
        *(["--agent", agent] if agent else []),
        "--brief",
    )


@section.form("Replay with a new rule", "Replay")
async def with_rule(visit: Visit) -> list[Block]:
    return await rule_form.inputs(visit, {}, with_trial=False)


@with_rule.redraws
async def redraw_rule(visit: Visit, entries: Entries, _used: str) -> list[Block]:
    return await rule_form.inputs(visit, entries.texts(), with_trial=False) + await rule_form.verdict(visit, entries)


@with_rule.saves
async def replay_with(visit: Visit, entries: Entries, db: Database) -> None:
    entries.shown_once += await rule_form.tried(visit, db, await rule_form.checked(visit, entries))


@section.form("Replay without a rule", "Replay")
async def without_rule(visit: Visit) -> list[Block]:
    everything = rules.visible(visit.actor, personal=False)[::-1]
    if not everything:
        raise Problem("There are no rules.")
    options = {
        str(rule.id): f"{rule.id}. {await sentence(visit.directory, rule)}" for rule in everything[:RULES_IN_MENU]
    }
    hint = "The rule stays. I only look at what past calls would have done without it."
    if len(everything) > RULES_IN_MENU:
        hint += f" These are the newest {RULES_IN_MENU}. For another: /behalf replay rule remove NUMBER"
    return [fields.labelled("Rule", fields.select("rule", options), hint=hint)]


@without_rule.saves
async def replay_without(visit: Visit, entries: Entries, db: Database) -> None:
    rule = rules.numbered(visit.actor, int(entries.text("rule")), personal=False)
    entries.shown_once += blocks.quote(blocks.bold(f"Rule {rule.id}: "), await sentence(visit.directory, rule))
    entries.shown_once += await replay.without_rule(visit, db, rule, "Without this rule", difference)


def _call_inputs(visit: Visit, texts: Mapping[str, str]) -> list[Block]:
    def menu(label: str, name: str, options: fields.Options, hint: str) -> Block:
        return fields.labelled(label, fields.select(name, options, texts.get(name, "")), hint=hint, optional=True)

    tool = texts.get(TOOL, "")
    does = clip(one_line(visit.catalog[tool].description), 200) if tool in visit.catalog else "Nothing is run."
    boxes = [
        fields.labelled(
            name.replace("_", " ").capitalize(),
            fields.text(_box_of(name), texts.get(_box_of(name), ""), limit=500),
            optional=True,
        )
        for name in _fields_of(visit, tool)
    ]
    person = rule_form.person_picker("person", texts.get("person", ""))
    channel = fields.conversation("channel", texts.get("channel"))
    places = {surface.value: words[0].upper() + words[1:] for surface, words in SURFACES.items()}
    read = fields.radio_buttons("read", READ_FIRST, texts.get("read") or Mark.NONE)
    return [
        live(fields.labelled("Tool", fields.select(TOOL, rule_form.tool_options(visit), tool), hint=does)),
        *([blocks.small_print("Fill in what it would be used on. You can leave the rest empty.")] if boxes else []),
        *boxes,
        fields.labelled("Who asks", person, hint="Leave it empty for yourself.", optional=True),
        menu("How they ask", "place", places, "Leave it empty for a DM, or for a mention if you choose a channel."),
        fields.labelled("In which channel", channel, hint="For a mention or a huddle.", optional=True),
        menu("Agent", "agent", {name: name for name in visit.policy.agents}, "Leave it empty for the usual one there."),
        fields.labelled("What I have read first", read, hint="Other people's text can make me ask."),
    ]


def _fields_of(visit: Visit, tool: str) -> list[str]:
    if tool not in visit.catalog:
        return []
    schema = visit.catalog[tool].schema
    required = [name for name in schema["properties"] if name in schema.get("required", ())]
    optional = [name for name in schema["properties"] if name not in required]
    return [*required, *optional[:OPTIONAL_FIELDS]][:FIELDS_AT_MOST]


def _box_of(field: str) -> str:
    """An app's field can have a longer name than Slack allows an input."""
    return f"field.{crc32(field.encode(errors='replace'))}"
