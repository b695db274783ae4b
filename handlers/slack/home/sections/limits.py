"""Where each agent's requests stop, and what tokens cost."""

from bot.admin import limits
from bot.errors import Problem
from bot.models.models import Models
from bot.slack import blocks, fields
from bot.slack.blocks import Block
from bot.wording import clip, counted, dollars
from handlers.slack.home import lists
from handlers.slack.home.entries import Entries
from handlers.slack.home.section import Section, joined
from handlers.slack.home.visit import Visit
from storage.policies import DEFAULT_AGENT, Agent, Price

LABELS = {
    "steps": ("Steps", "Model turns and calls of one request."),
    "tokens": ("Tokens", "Read and written by one request."),
    "seconds": ("Seconds", "Its working time. Waiting for a person does not count."),
    "cost": ("Cost of a request", "In US dollars. Leave it empty for no limit."),
    "daily-cost": ("Cost of a person's day", "In US dollars, since midnight UTC. It is one limit, for all agents."),
}

section = Section(position=80, for_admins=True)


def in_words(visit: Visit, agent: Agent) -> str:
    daily = visit.policy.daily_limit(agent)
    return joined(
        counted(agent.max_steps, "step"),
        counted(agent.max_tokens, "token"),
        counted(agent.max_seconds, "second"),
        f"{dollars(agent.max_cost)} a request" if agent.max_cost else "",
        f"{dollars(daily)} a person a day" if daily else "",
    )


@section.summary
async def usual(visit: Visit) -> list[Block]:
    return listing.row(in_words(visit, visit.policy.agents[DEFAULT_AGENT]))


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
        blocks.small_print("A request that reaches a limit stops, and says which."),
        *blocks.actions(price.button("Set a price")),
        *await lists.listed(visit, items, row, words=title, empty=""),
    ]


@section.form("Set limits", words="limit set", per_agent=True)
async def edit(visit: Visit, name: str) -> list[Block]:
    agent = visit.policy.agents[visit.actor.require_agent(name)]
    content = [blocks.small_print(f"For the agent {name}.")]
    for unit, (label, hint) in LABELS.items():
        value, is_cost = limits.limit_of(visit.policy, agent, unit), unit in limits.IN_DOLLARS
        shown = "" if value is None else dollars(value) if is_cost else f"{value:,}"
        content.append(fields.labelled(label, fields.text(unit, shown, limit=30), hint=hint, optional=is_cost))
    return content


@edit.saves
async def save_limits(visit: Visit, entries: Entries, name: str, models: Models) -> None:
    visit.actor.require_agent(name)
    for unit in filter(entries.is_changed, LABELS):
        with entries.about(unit) as edits:
            try:
                value = limits.parse_limit(unit, entries.text(unit) or limits.NO_LIMIT[0])
            except Problem as problem:
                raise Problem(str(problem).replace("VALUE", "This")) from None
            edits.append(limits.set_limit(visit.actor, models, name, unit, value))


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
            amounts.append(limits.parse_dollars(entries.text(field)))
    with entries.about("model") as edits:
        if len(entries.text("model").split()) != 1:
            raise Problem("A model's name is one word.")
        edits.append(limits.set_price(visit.actor, entries.text("model"), *amounts))
