"""What a model's tokens cost. A limit on cost holds only for a model that has a price."""

import re

from bot.admin.actor import Actor, Edit
from bot.errors import Mistake
from bot.models.models import Models
from bot.wording import dollars
from storage.policies import DEFAULT_AGENT, Agent, Price, needs_price
from storage.transaction import Transaction

# Commas are taken only between thousands, since half the world would mean 1.5 by "1,5".
WHOLE_NUMBER = r"(?:[0-9]{1,15}|[1-9][0-9]{0,2}(?:[,_][0-9]{3}){1,4})"


def parse_dollars(typed: str) -> float:
    found = re.fullmatch(rf"\$?({WHOLE_NUMBER}(?:\.[0-9]{{1,9}})?|\.[0-9]{{1,9}})\$?", typed)
    if found is None:
        raise Mistake("An amount is in US dollars, with a point before the cents, such as 0.50.")
    return float(found[1].replace(",", ""))


def set_price(actor: Actor, model: str, read: float, written: float) -> Edit:
    """Both amounts are dollars for a million tokens."""
    actor.require_admin()

    def change(tx: Transaction) -> str:
        tx.delete(Price, Price.model == model)
        tx.insert(Price(model=model, input=read, output=written))
        return f"A million tokens of {model} now count as {dollars(read)} read and {dollars(written)} written."

    return actor.edit(f"price set {model} {read} {written}", change)


def remove_price(actor: Actor, models: Models, model: str) -> Edit:
    actor.require_admin()

    def change(tx: Transaction) -> str:
        tx.delete(Price, Price.model == model)
        for agent in tx.all(Agent):
            if models.name_for(agent) == model:
                check_priced(tx, models, agent)
        return f"Removed the price of {model}."

    return actor.edit(f"price remove {model}", change)


def check_priced(tx: Transaction, models: Models, agent: Agent) -> None:
    name = models.name_for(agent)
    prices = {price.model: price for price in tx.all(Price)}
    if name and needs_price(agent, tx.one(Agent, DEFAULT_AGENT)):
        models.require_price(prices, name)
