"""An agent's settings. Its slash command, its field in App Home and its key in YAML are made from one declaration.

To add a setting, give `Agent` a column of the same name, and list the setting in `SETTINGS`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from bot.admin import agents
from bot.admin.actor import Actor, Edit
from bot.admin.prices import check_priced
from bot.errors import Problem
from bot.models.models import Models
from bot.wording import quoted
from policy.facts import Mode
from storage.policies import DEFAULT_AGENT, Agent
from storage.transaction import Transaction


@dataclass(frozen=True, kw_only=True)
class AgentSetting:
    name: str
    """Its word in a slash command, and its key in YAML."""
    summary: str = ""
    """Its line in `/behalf help`."""
    label: str = ""
    """The title of its field in App Home. A setting that has none is left out of the form."""
    hint: str = ""
    reply: Callable[[str, Any], str] = lambda agent, _: f"Changed the settings of {agent}."
    """What the admin is told, given the agent's name and the new value."""

    @property
    def column(self) -> str:
        return self.name.replace("-", "_")

    def value_of(self, agent: Agent) -> Any:
        return getattr(agent, self.column)

    def parse(self, typed: str) -> Any:
        return typed.strip()

    def shown(self, value: Any) -> str:
        """The text that `parse` reads as this value."""
        return str(value or "")

    async def edit(self, actor: Actor, models: Models, agent: str, value: Any) -> Edit:
        actor.require_admin()

        def change(tx: Transaction) -> str:
            agents.existing(tx, agent)
            tx.update(Agent, Agent.name == agent, **{self.column: value})
            return self.reply(agent, value)

        return actor.edit(f"agent set {agent} {self.name}", change)


@dataclass(frozen=True, kw_only=True)
class Text(AgentSetting):
    example: str = ""

    async def edit(self, actor: Actor, models: Models, agent: str, value: str) -> Edit:
        return await super().edit(actor, models, agent, agents.checked_text(value))


@dataclass(frozen=True, kw_only=True)
class Choice(AgentSetting):
    options: Mapping[str, str]
    """What each word means, in the 75 characters that Slack allows."""


class Switch(Choice):
    def parse(self, typed: str) -> bool:
        return typed == "on"

    def shown(self, value: bool) -> str:
        return "on" if value else "off"


class _Draft(Switch):
    async def edit(self, actor: Actor, models: Models, agent: str, value: bool) -> Edit:
        if value and agent == DEFAULT_AGENT:
            raise Problem("The default agent answers wherever no other is chosen, so it can't be a draft.")
        edit, what_stops = await super().edit(actor, models, agent, value), await agents.what_stops(actor, agent)
        return (lambda tx: edit(tx) + what_stops(tx)) if value else edit


class _Model(AgentSetting):
    def parse(self, typed: str) -> str | None:
        """`None` stands for the operator's model."""
        return None if typed in ("", "default") else typed

    async def edit(self, actor: Actor, models: Models, agent: str, value: str | None) -> Edit:
        actor.require_admin()
        try:
            if value:
                models.named(value)
        except Problem as problem:
            raise Problem(f"The model {quoted(value or '')} {problem}") from None

        def change(tx: Transaction) -> str:
            check_priced(tx, models, replace(agents.existing(tx, agent), model=value))
            tx.update(Agent, Agent.name == agent, model=value)
            return f"{agent} now uses {value or models.default or 'no model'}."

        return actor.edit(f"agent set {agent} model {value or 'default'}", change)


DRAFT = _Draft(
    name="draft",
    summary="Whether only admins can try it.",
    options={"on": "Only admins can try it until you release it.", "off": "Anyone can choose it."},
    reply=lambda agent, on: f"{agent} is a draft, which only admins can try." if on else f"{agent} can now be chosen.",
)
MODEL = _Model(
    name="model",
    summary="Which model it uses.",
    label="Model",
    hint="The AI model that it thinks with. Leave it empty for the usual one:",
)
INSTRUCTIONS = Text(
    name="instructions",
    summary="What it is told before every request.",
    label="Instructions",
    hint="What it is told before every request. They give no permission. Grants do.",
    example="Answer as our support team would.",
    reply=lambda agent, text: (
        f"{agent} has new instructions. They give no permission."
        if text
        else f"{agent} has no instructions of its own."
    ),
)
SETTINGS = [
    DRAFT,
    Choice(
        name="mode",
        summary="What happens to a change that no rule covers.",
        label="Mode",
        hint="Whether a change asks for approval, when no rule or grant says.",
        options={**agents.MODES, Mode.AUTO: "A reviewer model passes what was plainly asked for. The rest asks."},
        reply=lambda agent, mode: f"{agent} is now in {mode} mode. {agents.MODES[mode]}",
    ),
    MODEL,
    INSTRUCTIONS,
    Text(
        name="guidance",
        summary="What auto mode's reviewer is told, in plain English.",
        label="Reviewer's guidance",
        hint="Tells the reviewer which changes to pass without asking. Used in auto mode only.",
        example="Pass new tasks, never a new due date.",
        reply=lambda agent, text: f"In auto mode, the reviewer of {agent} now has {'this' if text else 'no'} guidance.",
    ),
]
