"""The JSON that goes in and out. These docstrings are the OpenAPI document's descriptions."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from bot.approvals.deciding import NOTE_CHARACTERS
from storage.approvals import CardState
from storage.base import Json
from storage.runs import CallState

# As much as a Slack message holds.
INPUT_CHARACTERS = 40_000
WITHOUT_NUL = r"^[^\x00]*$"

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9._:-]+$", max_length=100)]
Status = Literal["running", "waiting", "done", "failed"]


class Shape(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class NewRun(Shape, extra="forbid"):
    input: str = Field(min_length=1, max_length=INPUT_CHARACTERS, pattern=WITHOUT_NUL, examples=["What's overdue?"])
    """A request in words, or a typed command. Not blank."""
    agent: Name | None = None
    """Without it, `default`. An organisation key must name a service agent."""
    conversation: Name | None = None
    """Any name. Runs that share one see the earlier ones, and take turns. Without it, a new conversation."""

    @field_validator("input")
    @classmethod
    def _not_blank(cls, text: str) -> str:
        if not text.strip():
            raise ValueError("it is blank")
        return text


class Decision(Shape, extra="forbid"):
    decision: Literal["approve", "deny"]
    reason: Annotated[str, Field(max_length=NOTE_CHARACTERS, pattern=WITHOUT_NUL)] | None = None
    """With a denial, the note that the model is told. With an approval it is not kept."""


class Approval(Shape):
    id: str
    run: str
    status: CardState
    principal: str
    """For whom the call would run: a Slack user id, or `agent:NAME`."""
    tool: str
    summary: str
    input: Json
    """All of it, exactly as it would run."""
    shown: dict[str, str]
    """The input as the card in Slack words it, with names for ids and invisible characters spelled out."""
    changes: str
    """Before and after, for an edit."""
    reason: str
    """Why it asks."""
    approvers: str
    """Who may decide besides the asker, in words."""
    needs_second_person: bool
    expires_at: datetime
    decided_by: str | None
    note: str


class Step(Shape):
    tool: str
    status: CallState


class Run(Shape):
    id: str
    status: Status
    """A run that was stopped has `failed`."""
    answer: str | None
    """Once it has ended; for a failed run, why. Null if it is withheld, or retention has removed it."""
    withheld: bool
    """The answer drew on something that its principal may no longer read."""
    approvals: list[Approval]
    """Those that wait, and that this key can see."""
    calls: list[Step]
    """A run can be `done` although a call was refused, denied or failed."""
    principal: str
    agent: str
    conversation: str | None
    """Null for a step of an automation."""
    created_at: datetime


class Page(Shape):
    next_cursor: str | None
    """The `cursor` of the next page. Only null says that there is none."""


class RunPage(Page):
    runs: list[Run]


class ApprovalPage(Page):
    approvals: list[Approval]
