"""An automation's program: what sets it off, and its steps."""

import json
import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator

from bot.automations import templates
from bot.automations.schedule import Schedule
from bot.yaml_writing import write_yaml
from storage.automations import Automation
from storage.base import Json
from storage.policies import DEFAULT_AGENT

PROGRAM_CHARACTERS = 20_000
STEP_LIMIT = 20
TRIGGER_FIELDS = {
    "message": ("text", "user", "link"),
    "reaction": ("text", "user", "link", "emoji"),
    "webhook": ("text", "body"),
    "waiting": ("user", "tool", "run"),
}
ALWAYS_THERE = ("date", "time")

Channel = Annotated[str, Field(min_length=1, max_length=200)]


class ProgramModel(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)


class OnMessage(ProgramModel):
    channel: Channel
    contains: str = Field("", max_length=200)


class OnReaction(ProgramModel):
    channel: Channel
    emoji: Annotated[str, AfterValidator(lambda name: name.strip(": ").lower().partition("::")[0])] = Field(
        "", max_length=100
    )


class When(ProgramModel):
    schedule: str | None = Field(None, max_length=200)
    message: OnMessage | None = None
    reaction: OnReaction | None = None
    webhook: bool = False
    waiting: bool = False

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, given: Any) -> Any:
        """`webhook`, `{webhook: }` and `{webhook: {}}` all mean `{webhook: true}`."""
        given = {given: True} if given in ("webhook", "waiting") else given
        if not isinstance(given, dict):
            return given
        return {
            key: True if key in ("webhook", "waiting") and value in (None, {}) else value
            for key, value in given.items()
        }

    @field_validator("message", "reaction", mode="before")
    @classmethod
    def _is_not_empty(cls, given: Any) -> Any:
        return {} if given is None else given

    @field_validator("schedule")
    @classmethod
    def _is_a_schedule(cls, cron: str) -> str:
        Schedule(cron or "")
        return cron

    @model_validator(mode="after")
    def _is_one(self) -> Self:
        if sum(bool(value) for _, value in self) > 1:
            raise ValueError("An automation has one trigger.")
        return self

    @property
    def kind(self) -> str:
        """The name of its trigger, which is empty if it is only ever started by hand."""
        return next((name for name, value in self if value), "")

    @property
    def watched(self) -> OnMessage | OnReaction | None:
        return self.message or self.reaction


class Step(ProgramModel):
    tool: str = Field("", max_length=100)
    input: dict[str, JsonValue] = Field(default_factory=dict)
    agent: str = Field("", max_length=10_000)
    """An agent step's prompt."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if bool(self.tool) == bool(self.agent) or (self.agent and self.input):
            raise ValueError("A step has either a tool with its input, or agent with a prompt.")
        return self

    @property
    def uses(self) -> list[str]:
        return templates.names_in(self.agent or self.input)

    @property
    def earlier_steps(self) -> set[int]:
        """The numbers of the steps whose results it uses."""
        return {number for name in self.uses if (number := templates.step_named(name))}

    @property
    def own_words(self) -> str:
        """What its author wrote, with nothing filled in."""
        return " ".join(templates.texts_in(templates.filled(self.agent or self.input, lambda _name: "…")))

    @property
    def uses_event(self) -> bool:
        """Whether it uses any of the trigger's fields other than the date and the time."""
        taken = {name.removeprefix(templates.TRIGGER) for name in self.uses if name.startswith(templates.TRIGGER)}
        return not taken.issubset(ALWAYS_THERE)


class Program(ProgramModel):
    name: Annotated[str, AfterValidator(lambda name: "-".join(name.lower().split()))]
    when: When = Field(default_factory=When)
    steps: list[Step] = Field(min_length=1, max_length=STEP_LIMIT)
    reply_in: Channel | None = None
    unattended: bool = False
    agent: Annotated[str, AfterValidator(str.lower)] = DEFAULT_AGENT

    @field_validator("name")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
            raise ValueError("A name has up to 40 letters from a to z, digits and hyphens, such as overdue-tasks.")
        return name

    @model_validator(mode="after")
    def _uses_only_what_is_there(self) -> Self:
        if len(json.dumps(self.stored(), ensure_ascii=False)) > PROGRAM_CHARACTERS:
            raise ValueError(f"A program has up to {PROGRAM_CHARACTERS:,} characters.")
        fields = [f"{templates.TRIGGER}{each}" for each in (*TRIGGER_FIELDS.get(self.when.kind, ()), *ALWAYS_THERE)]
        for number, step in enumerate(self.steps, 1):
            known = [*fields, *(f"steps.{earlier}" for earlier in range(1, number))]
            for name in step.uses:
                in_body = self.when.webhook and re.fullmatch(r"trigger\.body(\.[\w-]+)+", name)
                if not (name in fields or in_body or 0 < (templates.step_named(name) or 0) < number):
                    raise ValueError(f"Step {number} can't use {{{{ {name[:60]} }}}}. It can use {', '.join(known)}.")
        return self

    def stored(self) -> Json:
        return self.model_dump(mode="json", exclude_defaults=True)

    def as_yaml(self) -> str:
        """No line is folded, since Slack wraps long lines itself."""
        return write_yaml(self.stored(), width=PROGRAM_CHARACTERS)


def trigger_of(automation: Automation) -> When:
    return When.model_validate(automation.program.get("when", {}))
