"""The limits on what an agent's runs may spend, and the switch that stops every change."""

import re
from dataclasses import dataclass

from bot.access.policies import Policy
from bot.admin.actor import Actor, Edit
from bot.admin.agent_settings import AgentSetting
from bot.admin.prices import WHOLE_NUMBER, check_priced, parse_dollars
from bot.errors import Mistake, Problem
from bot.models.models import Models
from bot.wording import counted, dollars
from storage.policies import DEFAULT_AGENT, Agent, PolicyState
from storage.transaction import Transaction


@dataclass(frozen=True, kw_only=True)
class Limit(AgentSetting):
    ceiling: int
    dollars_for: str = ""
    """What a limit in dollars pays for, such as "a request". Only such a limit can be lifted, with `None`."""

    @property
    def column(self) -> str:
        return f"max_{super().column}"

    def in_force(self, policy: Policy, agent: Agent) -> float | None:
        return policy.daily_limit(agent) if self is DAILY_COST else getattr(agent, self.column)

    def parse(self, typed: str) -> float | None:
        if self.dollars_for:
            return None if typed.lower() in ("none", "off") else parse_dollars(typed)
        if not re.fullmatch(WHOLE_NUMBER, typed):
            raise Mistake("This limit is a whole number, such as 50 or 200,000.")
        return int(typed.replace(",", ""))

    def shown(self, value: float | None) -> str:
        return "" if value is None else dollars(value) if self.dollars_for else f"{value:,}"

    def described(self, value: float) -> str:
        return f"{dollars(value)} {self.dollars_for}" if self.dollars_for else counted(int(value), self.name[:-1])

    async def edit(self, actor: Actor, models: Models, agent: str, value: float | None, *, alone: bool = False) -> Edit:
        """People's daily cost is one limit, so it replaces what other agents hold, unless it is set `alone`."""
        actor.require_admin()
        if value is not None and not 0 < value <= self.ceiling:
            raise Problem(f"The limit on {self.name} is more than 0, and at most {self.ceiling:,}.")

        def change(tx: Transaction) -> str:
            if self is DAILY_COST and not alone and not tx.one(Agent, agent).service:
                tx.update(Agent, ~Agent.service, max_daily_cost=None)
            tx.update(Agent, Agent.name == agent, **{self.column: value})
            if value and self.dollars_for:
                binds_all = self is DAILY_COST and agent == DEFAULT_AGENT
                for each in tx.all(Agent) if binds_all else [tx.one(Agent, agent)]:
                    check_priced(tx, models, each)
            return self._told(actor.policy, agent, value)

        return actor.edit(f"limit set {agent} {self.name} {value}", change)

    def _told(self, policy: Policy, agent: str, value: float | None) -> str:
        if value is None:
            return f"There is no limit on {self.name.replace('-', ' ')} now."
        if self is not DAILY_COST:
            return f"A request now stops at {dollars(value) if self.dollars_for else f'{value:,} {self.name}'}."
        if agent in policy.agents and policy.agents[agent].service:
            return f"The requests of {agent} now stop once they have cost {dollars(value)} in a day."
        return f"A person's requests now stop once they have cost {dollars(value)} in a day, whichever agents answer."


DAILY_COST = Limit(
    name="daily-cost",
    label="Cost of a person's day",
    hint="The most that one person may spend, in US dollars, from midnight UTC. It is one limit, for all agents.",
    ceiling=100_000,
    dollars_for="a person a day",
)
LIMITS = [
    Limit(name="steps", label="Steps", hint="How many times one request may think or use a tool.", ceiling=1000),
    Limit(
        name="tokens",
        label="Tokens",
        hint="How much one request may read and write. A token is about three quarters of a word.",
        ceiling=100_000_000,
    ),
    Limit(
        name="cost",
        label="Cost of a request",
        hint="The most that one request may cost, in US dollars. Leave it empty for no limit.",
        ceiling=100_000,
        dollars_for="a request",
    ),
    Limit(
        name="seconds",
        label="Seconds",
        hint="How long one request may work. Waiting for a person does not count.",
        ceiling=86_400,
    ),
    DAILY_COST,
]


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
