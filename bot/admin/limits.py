"""How much an agent's runs may spend, what tokens cost, and the switch that stops every change."""

import re

from bot.access.policies import Policy
from bot.admin.actor import Actor, Edit
from bot.admin.mistakes import Mistake
from bot.errors import Problem
from bot.models.models import Models
from bot.models.prices import has_price, no_price
from bot.wording import dollars
from storage.policies import DEFAULT_AGENT, Agent, PolicyState, Price, needs_price
from storage.transaction import Transaction

DAILY = "daily-cost"
CEILINGS = {"steps": 1000, "tokens": 100_000_000, "cost": 100_000, "seconds": 86_400, DAILY: 100_000}
IN_DOLLARS = ("cost", DAILY)
NO_LIMIT = ("none", "off")

# Commas only between thousands: half the world would mean 1.5 by "1,5".
_WHOLE = r"(?:[0-9]{1,15}|[1-9][0-9]{0,2}(?:[,_][0-9]{3}){1,4})"


def column_of(unit: str) -> str:
    return f"max_{unit.replace('-', '_')}"


def parse_limit(unit: str, typed: str) -> float | None:
    """`None` lifts a limit on cost. The others always hold."""
    if unit in IN_DOLLARS:
        return None if typed.lower() in NO_LIMIT else parse_dollars(typed)
    if not re.fullmatch(_WHOLE, typed):
        raise Mistake("VALUE is a whole number, such as 50 or 200,000.")
    return int(typed.replace(",", ""))


def parse_dollars(typed: str) -> float:
    found = re.fullmatch(rf"\$?({_WHOLE}(?:\.[0-9]{{1,9}})?|\.[0-9]{{1,9}})\$?", typed)
    if found is None:
        raise Mistake("An amount is in US dollars, with a point before the cents, such as 0.50.")
    return float(found[1].replace(",", ""))


def limit_of(policy: Policy, agent: Agent, unit: str) -> float | None:
    return policy.daily_limit(agent) if unit == DAILY else getattr(agent, column_of(unit))


def set_limit(actor: Actor, models: Models, agent: str, unit: str, value: float | None, *, alone: bool = False) -> Edit:
    """People's daily cost is one limit, so it replaces what other agents hold, unless it is set `alone`."""
    actor.require_admin()
    if value is not None and not 0 < value <= CEILINGS[unit]:
        raise Problem(f"The limit on {unit} is more than 0, and at most {CEILINGS[unit]:,}.")
    if value is None:
        told = f"There is no limit on {unit.replace('-', ' ')} now."
    elif unit == DAILY and agent in actor.policy.agents and actor.policy.agents[agent].service:
        told = f"The requests of {agent} now stop once they have cost {dollars(value)} in a day."
    elif unit == DAILY:
        told = f"A person's requests now stop once they have cost {dollars(value)} in a day, whichever agents answer."
    else:
        told = f"A request now stops at {dollars(value) if unit == 'cost' else f'{value:,} {unit}'}."

    def change(tx: Transaction) -> str:
        if unit == DAILY and not alone and not tx.one(Agent, agent).service:
            tx.update(Agent, ~Agent.service, max_daily_cost=None)
        tx.update(Agent, Agent.name == agent, **{column_of(unit): value})
        if value and unit in IN_DOLLARS:
            binds_all = (agent, unit) == (DEFAULT_AGENT, DAILY)
            for each in tx.all(Agent) if binds_all else [tx.one(Agent, agent)]:
                check_priced(tx, models, each)
        return told

    return actor.edit(f"limit set {agent} {unit} {value}", change)


def set_price(actor: Actor, model: str, read: float, written: float) -> Edit:
    """Dollars for a million tokens."""
    actor.require_admin()

    def change(tx: Transaction) -> str:
        tx.delete(Price, Price.model == model)
        tx.insert(Price(model=model, input=read, output=written))
        return f"A million tokens of {model} now count as {dollars(read)} read and {dollars(written)} written."

    return actor.edit(f"price set {model} {read} {written}", change)


def check_priced(tx: Transaction, models: Models, agent: Agent) -> None:
    name = models.name_for(agent)
    prices = {price.model: price for price in tx.all(Price)}
    if name and needs_price(agent, tx.one(Agent, DEFAULT_AGENT)) and not has_price(prices, models, name):
        raise Problem(no_price(name))


def pause(actor: Actor, *, paused: bool) -> Edit:
    actor.require_admin()

    def change(tx: Transaction) -> str:
        tx.update(PolicyState, paused=paused)
        return (
            "Paused. No change runs, approved or not, until /behalf resume. Reading goes on."
            if paused
            else "Changes can run again."
        )

    return actor.edit("pause" if paused else "resume", change)
