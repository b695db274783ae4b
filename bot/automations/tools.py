"""The model can write an automation and start one that is on. It has no way to turn one on."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from bot.automations.authoring import Authoring
from bot.automations.program import PROGRAM_CHARACTERS
from bot.automations.reading import as_text, read_program
from bot.automations.triggers import Triggers
from bot.errors import NoAccess
from bot.tools.tool import Caller, Input, Local, Plan, Result, Tool, tool
from bot.wording import clip
from policy import principals
from policy.facts import WORKSPACE, Kind
from policy.resources import resource
from storage.automations import firing_of
from storage.base import new_id
from storage.transaction import Transaction

PROGRAM = """YAML, such as:
name: overdue-tasks
when: {schedule: "0 9 * * mon-fri"}
steps:
  - tool: tasks_list
    input: {project: launch, due: overdue}
reply_in: launch
`when` is a cron schedule on the person's clock, {message: {channel, contains}},
{reaction: {channel, emoji}}, webhook or waiting.
A step is a tool with its input, or `agent: PROMPT` where judgement is needed.
Its text can use "{{ trigger.text }}" and an earlier result, "{{ steps.1 }}".
`reply_in` is a channel for the last result."""


class Draft(Input):
    program: Annotated[str, BeforeValidator(as_text)] = Field(
        min_length=1, max_length=PROGRAM_CHARACTERS, description=PROGRAM
    )


class Start(Input):
    name: str = Field(min_length=1, max_length=100)


def automation_tools(authoring: Authoring, triggers: Triggers) -> list[Tool]:
    @tool(WORKSPACE, Kind.WRITE, automates=True)
    async def automations_draft(caller: Caller, args: Draft) -> Plan:
        """Set up work that recurs or that an event starts, or replace one of that name. The person then turns it on."""
        program = read_program(args.program)
        save = await authoring.draft(caller.access, program, caller.possible_sources)
        return Plan(
            f"Save the automation {program.name}, turned off",
            Local(lambda tx: Result(save(tx))),
            {"program": program.as_yaml()},
            targets=(resource("automation", program.name),),
            # Admins can read every program, and a model could write into one whatever it has read.
            reaches=caller.access.alone | {principals.ADMINS},
        )

    @tool(WORKSPACE, Kind.WRITE, reaches_others=True, automates=True)
    async def automations_run(caller: Caller, args: Start) -> Plan:
        """Start one of the person's automations now. It must be on."""
        automation = caller.access.policy.automations.get(args.name.lower())
        if automation is None or automation.author != caller.access.person.id:
            raise NoAccess(f"There is no automation “{clip(args.name, 60)}” of yours.")

        def start(tx: Transaction) -> Result:
            cause = firing_of(tx, caller.run) if caller.run else None
            triggers.set_off(tx, automation, new_id(), {"by_hand": cause is None}, cause.depth + 1 if cause else 0)
            return Result(f"Started {automation.name}.")

        targets = (resource("automation", automation.name),)
        return Plan(f"Start the automation {automation.name}", Local(start), {"name": automation.name}, targets=targets)

    return [automations_draft, automations_run]
