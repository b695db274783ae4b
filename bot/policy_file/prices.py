"""`prices`: dollars for a million tokens, by model."""

from bot.access.policies import Policy
from bot.admin import limits
from bot.admin.actor import Edit
from bot.policy_file.changes import Changes
from bot.yaml_nodes import Node
from storage.base import Json
from storage.policies import Agent, Price
from storage.transaction import Transaction


def written(policy: Policy) -> Json:
    return {model: {"input": price.input, "output": price.output} for model, price in sorted(policy.prices.items())}


def set_named(changes: Changes, section: Node) -> None:
    for model, node in section.entries().items():
        fields = node.fields(["input", "output"])
        price = Price(model=model, input=_dollars(fields["input"]), output=_dollars(fields["output"]))
        if price != (now := changes.actor.policy.prices.get(model)):
            edit = limits.set_price(changes.actor, model, price.input, price.output)
            changes.add(node, edit, "~" if now else "+", with_reply=True)


def remove_others(changes: Changes, section: Node) -> None:
    for model in sorted(changes.actor.policy.prices.keys() - section.entries().keys()):
        changes.add(section, _removal(changes, model), "-", with_reply=True)


def _dollars(node: Node) -> float:
    with node.blamed():
        return limits.parse_dollars(node.text())


def _removal(changes: Changes, model: str) -> Edit:
    def change(tx: Transaction) -> str:
        tx.delete(Price, Price.model == model)
        for agent in tx.all(Agent):
            if changes.models.name_for(agent) == model:
                limits.check_priced(tx, changes.models, agent)
        return f"Removed the price of {model}."

    return changes.actor.edit(f"price remove {model}", change)
