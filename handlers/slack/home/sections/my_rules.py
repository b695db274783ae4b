"""A person's own rules, with those that Always allow has saved."""

from bot.admin import rules
from bot.slack import blocks
from bot.slack.blocks import Block
from handlers.slack.home import lists
from handlers.slack.home.rule_words import sentence
from handlers.slack.home.section import Section
from handlers.slack.home.visit import Visit
from policy.facts import Rule

NONE_YET = "None. Always allow on a card saves one here, and so does /behalf my rule add."

section = Section(position=60)


@section.listing("Your rules")
async def mine(visit: Visit) -> list[Block]:
    async def row(rule: Rule) -> list[Block]:
        origin = "Saved by Always allow" if rule.exact else rules.fault_of(visit.policy, visit.catalog, rule)
        return blocks.row(await sentence(visit.directory, rule), origin, remove.button("Remove", str(rule.id)))

    newest_first = rules.visible(visit.actor, personal=True)[::-1]
    return await lists.listed(visit, newest_first, row, words=str, empty=NONE_YET)


@section.action
async def remove(visit: Visit, number: str) -> str:
    return await visit.commit(await rules.remove(visit.actor, int(number), personal=True))
