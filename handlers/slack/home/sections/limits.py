"""Where each agent's requests stop, and what tokens cost."""

from bot.admin import prices
from bot.admin.limits import LIMITS
from bot.errors import Problem
from bot.models.models import Models
from bot.slack import blocks, fields
from bot.slack.blocks import Block
from bot.wording import clip, dollars
from handlers.slack.home import lists
from handlers.slack.home.entries import Entries
from handlers.slack.home.section import Section, joined
from handlers.slack.home.visit import Visit
from storage.policies import DEFAULT_AGENT, Agent, Price

# Costs come last, as they are optional.
IN_ORDER = sorted(LIMITS, key=lambda limit: bool(limit.dollars_for))

section = Section(position=80, for_admins=True)


def in_words(visit: Visit, agent: Agent) -> str:
    return joined(*(each.described(value) for each in IN_ORDER if (value := each.in_force(visit.policy, agent))))


@section.summary
async def usual(visit: Visit) -> list[Block]:
    return listing.row(
        "How far a request may go, and what it may cost", in_words(visit, visit.policy.agents[DEFAULT_AGENT])
    )


@section.page("Limits and prices")
async def listing(visit: Visit) -> list[Block]:
    async def row(item: Agent | Price) -> list[Block]:
        if isinstance(item, Agent):
            return blocks.named_row(title(item), in_words(visit, item), edit.button("Edit", item.name))
        return blocks.named_row(
            title(item), f"A million tokens: {dollars(item.input)} read, {dollars(item.output)} written"
        )

    def title(item: Agent | Price) -> str:
        return f"Limits of {item.name}" if isinstance(item, Agent) else f"Price of {clip(item.model, 200)}"

    items: list[Agent | Price] = [*visit.policy.agents.values(), *visit.policy.prices.values()]
    return [
        blocks.small_print(
            "A request that reaches a limit stops, and says which. "
            "Its cost is worked out from the model's price for tokens, which are pieces of words."
        ),
        *blocks.actions(price.button("Set a price")),
        *await lists.listed(visit, items, row, words=title, empty=""),
    ]


@section.form("Set limits", words="limit set", per_agent=True)
async def edit(visit: Visit, name: str) -> list[Block]:
    agent = visit.policy.agents[visit.actor.require_agent(name)]
    content = [blocks.small_print(f"For the agent {name}.")]
    for limit in IN_ORDER:
        box = fields.text(limit.name, limit.shown(limit.in_force(visit.policy, agent)), limit=30)
        content.append(fields.labelled(limit.label, box, hint=limit.hint, optional=bool(limit.dollars_for)))
    return content


@edit.saves
async def save_limits(visit: Visit, entries: Entries, name: str, models: Models) -> None:
    visit.actor.require_agent(name)
    for limit in IN_ORDER:
        if entries.is_changed(limit.name):
            with entries.about(limit.name) as edits:
                edits.append(
                    await limit.edit(visit.actor, models, name, limit.parse(entries.text(limit.name) or "none"))
                )


@section.form("Set a price")
async def price(visit: Visit, models: Models) -> list[Block]:
    model = fields.text("model", models.default or "", limit=200)
    per_million = "US dollars for a million tokens."
    return [
        fields.labelled("Model", model, hint="Well-known models have a price already. This takes its place."),
        fields.labelled("Tokens read", fields.text("read", example="3.00", limit=30), hint=per_million),
        fields.labelled("Tokens written", fields.text("written", example="15.00", limit=30), hint=per_million),
    ]


@price.saves
async def save_price(visit: Visit, entries: Entries) -> None:
    amounts = []
    for field in ("read", "written"):
        with entries.about(field):
            amounts.append(prices.parse_dollars(entries.text(field)))
    with entries.about("model") as edits:
        if len(entries.text("model").split()) != 1:
            raise Problem("A model's name is one word.")
        edits.append(prices.set_price(visit.actor, entries.text("model"), *amounts))
