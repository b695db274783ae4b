"""What a policy file can hold. Every scalar arrives as the text that was typed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    Discriminator,
    Field,
    PlainValidator,
    Tag,
    create_model,
    model_validator,
)
from pydantic_core import PydanticCustomError, PydanticKnownError, ValidationError

from bot.admin.agent_settings import SETTINGS, AgentSetting, Choice, Switch
from bot.admin.limits import LIMITS, Limit
from bot.admin.prices import parse_dollars
from bot.errors import Problem
from bot.wording import clip, did_you_mean, listed
from policy.decision import Row, Verdict
from policy.facts import Mark, Setting
from storage.policies import Agent


def _parsed_by(parse: Callable[[str], object]) -> PlainValidator:
    def validate(given: object) -> object:
        if not isinstance(given, str):
            raise PydanticKnownError("string_type")
        try:
            return parse(given)
        except Problem as problem:
            raise ValueError(str(problem)) from None

    return PlainValidator(validate)


def _one_of(choices: Iterable[str]) -> PlainValidator:
    """Each word stands for itself, unless `choices` maps it to a value."""
    values = choices if isinstance(choices, Mapping) else {each: each for each in choices}

    def choose(typed: str) -> object:
        if (word := typed.strip().lower()) not in values:
            raise PydanticCustomError("unknown_choice", "", {"choices": listed(values, "or"), "typed": clip(typed, 60)})
        return values[word]

    return _parsed_by(choose)


Flag = Annotated[bool, _one_of({"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False})]
Dollars = Annotated[float, _parsed_by(parse_dollars)]
Texts = Annotated[list[str], BeforeValidator(lambda given: given if isinstance(given, list) else [given])]
OneOrMore = Annotated[Texts, Field(min_length=1)]
ToolSettings = dict[str, Annotated[Setting, _one_of(Setting)]]


class Entry(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _has_the_right_keys(cls, given: object) -> object:
        """Unknown keys come first, since pydantic would report a misspelt key as a missing one."""
        if not isinstance(given, dict):
            return given
        known = {field.alias or name: field for name, field in cls.model_fields.items()}
        if unknown := [key for key in given if key not in known]:
            hint = did_you_mean(unknown[0], known) or f" It takes {listed(known)}."
            error = PydanticCustomError("unknown_key", "", {"hint": hint})
            raise ValidationError.from_exception_data("", [{"type": error, "loc": (unknown[0],), "input": given}])
        if missing := [f"`{key}`" for key, field in known.items() if field.is_required() and key not in given]:
            raise PydanticCustomError("missing_keys", "", {"keys": listed(missing)})
        return given


def _entry_with(settings: Sequence[AgentSetting]) -> Any:
    """A model with a key for each setting, whose default is that of a new agent."""

    def field(setting: AgentSetting) -> Any:
        read = _one_of(list(setting.options)) if isinstance(setting, Choice) else _parsed_by(setting.parse)
        default = Field(setting.value_of(Agent(name="")), alias=setting.name)
        return Flag if isinstance(setting, Switch) else Annotated[Any, read], default

    return create_model("Settings", __base__=Entry, **{each.column: field(each) for each in settings})


class ApproversEntry(Entry):
    who: OneOrMore
    second_person: Flag = Field(False, alias="not-requester")
    channel: str | None = Field(None, alias="in")


class GrantEntry(Entry):
    connection: str
    who: OneOrMore = Field(alias="for")
    tools: Annotated[
        Annotated[ToolSettings, Tag("with settings")] | Annotated[OneOrMore, Tag("by name")],
        Discriminator(lambda given: "with settings" if given and isinstance(given, dict) else "by name"),
    ]


LimitsEntry: Any = _entry_with(LIMITS)


class AgentEntry(_entry_with(SETTINGS)):  # type: ignore[misc]
    service: Flag = False
    skills: dict[str, str] = Field(default_factory=dict)
    limits: LimitsEntry = LimitsEntry()
    approvers: ApproversEntry | None = None
    channels: Texts = Field(default_factory=list)
    grants: list[GrantEntry] = Field(default_factory=list)

    def value_of(self, setting: AgentSetting) -> Any:
        return getattr(self.limits if isinstance(setting, Limit) else self, setting.column)


class PriceEntry(Entry):
    input: Dollars
    output: Dollars


class RuleEntry(Entry):
    rule: str
    who: OneOrMore = Field(alias="for")
    approvers: ApproversEntry | None = None


class ExpectationEntry(Entry):
    person: str
    call: str
    expect: Annotated[Verdict, _one_of(Verdict)]
    place: str | None = None
    agent: str | None = None
    after: Annotated[Mark | None, _one_of([Mark.COLLEAGUE, Mark.OUTSIDE])] = None
    row: Annotated[int | None, _one_of({str(int(each)): int(each) for each in Row})] = None


class PolicyFile(Entry):
    """A section that is absent is `None`, and leaves its part of the policy alone."""

    agents: dict[str, AgentEntry] | None = None
    prices: dict[str, PriceEntry] | None = None
    rules: list[RuleEntry] | None = None
    tests: list[ExpectationEntry] = Field(default_factory=list)
