"""The admins' rules."""

from bot.admin import approvers as approval_rules
from bot.admin import rule_patterns, rules
from bot.slack import blocks, fields
from bot.slack.blocks import Block
from bot.slack.directory import Directory
from bot.wording import counted
from handlers.slack.home import lists
from handlers.slack.home.entries import Entries
from handlers.slack.home.section import Section, joined
from handlers.slack.home.sections import approvers
from handlers.slack.home.visit import Visit
from handlers.slack.home.who_fields import who_entered, who_inputs
from policy import principals
from policy.facts import Effect, Rule

EFFECTS = {
    Effect.NEVER.value: ("Never", "Beats every grant, rule and click."),
    Effect.ASK.value: ("Ask", "Needs approval every time."),
    Effect.ALLOW.value: ("Allow", "Runs with no card, unless something stricter applies."),
}
ACTIONS = {"any": "Anything", "read": "Reading", "write": "Changing"}
EFFECT_WORDS = {Effect.NEVER: "Never", Effect.ASK: "Ask first", Effect.ALLOW: "Allow"}
ACTION_WORDS = {"any": "anything on", "read": "reading", "write": "changing"}
RESOURCES = "Starts with project:, doc:, channel:, email:, site:, file:, table: or connection:, and * matches any text."

section = Section(position=70, for_admins=True)


@section.summary
async def count(visit: Visit) -> list[Block]:
    return listing.row(
        "What is off limits, or needs approval", counted(len(rules.visible(visit.actor, personal=False)), "rule")
    )


@section.page("Rules")
async def listing(visit: Visit) -> list[Block]:
    directory, newest_first = visit.directory, rules.visible(visit.actor, personal=False)[::-1]

    async def row(rule: Rule) -> list[Block]:
        words, number = await phrase(directory, rule), str(rule.id)
        deciders = f"decided by {await approval_rules.described(directory, rule.approvers)}" if rule.approvers else ""
        buttons = [blocks.confirmed(remove.button("Remove", number), f"Remove rule {number}?", words)]
        buttons += [approvers.for_rule.button("Approvers", number)] * (rule.effect is Effect.ASK)
        fault = rules.fault_of(visit.policy, visit.catalog, rule)
        return blocks.row(words, joined(f"Rule {number}", deciders, fault), *buttons)

    # Only a filter needs the words of every rule, and so the names of all their channels.
    searched = newest_first if visit.location.filter else []
    named = [
        each for rule in searched for each in (principals.split(rule.who), (rule.pattern.kind, rule.pattern.value))
    ]
    await directory.conversations.expect(slack_id for kind, slack_id in named if kind == "channel")
    words = {rule.id: f"rule {rule.id} {await phrase(directory, rule)}" for rule in searched}
    return [
        blocks.small_print("A rule protects a thing, whichever agent or tool reaches for it."),
        *blocks.actions(add.button("Add a rule", style="primary")),
        *await lists.listed(visit, newest_first, row, words=lambda rule: words[rule.id], empty="There are no rules."),
    ]


@section.form("Add a rule", "Add", words="rule add")
async def add(visit: Visit) -> list[Block]:
    resource = fields.text("resource", example="email:*@rival.example", limit=rule_patterns.PATTERN_CHARACTERS)
    return [
        fields.labelled("Effect", fields.radio_buttons("effect", EFFECTS, Effect.NEVER)),
        fields.labelled("Resource", resource, hint=RESOURCES),
        fields.labelled("Applies to", fields.select("action", ACTIONS, "any")),
        fields.labelled("Or only to this tool", fields.text("tool", example="tasks_delete", limit=100), optional=True),
        *await who_inputs(visit, "Leave both empty for everyone."),
    ]


@add.saves
async def save_new(visit: Visit, entries: Entries) -> None:
    tool, who = entries.text("tool").lower(), await who_entered(visit, entries)
    draft = rules.Draft(Effect(entries.text("effect")), tool or entries.text("action"), entries.text("resource"), who)
    is_known = draft.action in ACTIONS or draft.action in visit.catalog
    with entries.about("resource" if is_known else "tool") as edits:
        edits.append(await rules.add(visit.actor, visit.catalog, draft))
    visit.location = listing.at()


@section.action
async def remove(visit: Visit, number: str) -> str:
    return await visit.commit(await rules.remove(visit.actor, int(number), personal=False))


async def phrase(directory: Directory, rule: Rule) -> str:
    """The rule in words that are meant to be read, where the slash command shows those that would be typed."""
    what = (await rules.described(directory, rule)).removeprefix(f"{rule.effect} {rule.action} ")
    action = ACTION_WORDS.get(rule.action, f"{rule.action} on")
    return f"{EFFECT_WORDS[rule.effect]}: {action} {what.removesuffix(' for you') if rule.personal else what}"
