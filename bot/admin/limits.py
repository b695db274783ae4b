"""How much one run of an agent may spend."""

from bot.admin.actor import Actor, Edit
from bot.errors import Problem
from storage.policies import Agent
from storage.transaction import Transaction

CEILINGS = {"steps": 1000, "tokens": 100_000_000}


def set_limit(actor: Actor, agent: str, unit: str, value: int) -> Edit:
    actor.require_admin()
    if not 1 <= value <= CEILINGS[unit]:
        raise Problem(f"The limit on {unit} is a whole number from 1 to {CEILINGS[unit]:,}.")

    def change(tx: Transaction) -> str:
        tx.update(Agent, Agent.name == agent, **{f"max_{unit}": value})
        return f"A request now stops at {value:,} {unit}."

    return actor.edit(f"limit set {agent} {unit} {value}", change)
