"""The whole form, for a new automation or a saved one."""

import re
from contextlib import suppress

from pydantic import ValidationError

from bot.admin.actor import Edit
from bot.automations.authoring import Authoring
from bot.automations.checking import Checker
from bot.automations.program import Program
from bot.automations.reading import read_program
from bot.errors import Problem
from bot.gate.facts import outlook
from bot.slack import blocks, fields
from bot.slack.blocks import Block
from bot.tools.tool import Situation
from handlers.slack.home.automation_form import Texts, steps, timing, trigger, yaml_boxes
from handlers.slack.home.section import live, reshaping
from handlers.slack.home.visit import Visit
from handlers.slack.interactions import WrongField
from policy.decision import Verdict
from policy.facts import Surface
from storage.automations import Automation
from storage.base import Json
from storage.policies import DEFAULT_AGENT

AGENT, TO_YAML = reshaping("agent"), reshaping("yaml")
AGENTS_IN_MENU = 100
NO_YAML = "One step is too long for a box of YAML. You can change the rest here."


class Editor:
    def __init__(self, visit: Visit, saved: Automation | None, authoring: Authoring, checker: Checker) -> None:
        self._visit = visit
        self._authoring = authoring
        self._checker = checker
        self._colleague = saved.author if saved and saved.author != visit.actor.id else ""
        self._saved = Program(**saved.program) if saved else None
        self._steps = steps.Steps(visit.catalog, self._saved.steps if self._saved else [])

    async def opened(self) -> list[Block]:
        if (saved := self._saved) is None:
            return await self._inputs({trigger.MENU: "schedule"})
        settings = {"reply_in": saved.reply_in or "", "unattended": "on" * saved.unattended, AGENT: saved.agent}
        return await self._inputs(trigger.texts_of(saved.when) | self._steps.texts() | settings)

    async def redrawn(self, texts: Texts, used: str) -> list[Block]:
        if used != TO_YAML:
            return await self._inputs(texts)
        if as_yaml := yaml_boxes.inputs(self._written(texts)):
            return [self._heading(), *as_yaml]
        return [*await self._inputs(texts), blocks.small_print(NO_YAML)]

    async def saving(self, texts: Texts) -> tuple[str, Edit] | None:
        """Returns its name and the edit that saves it, or `None` if nothing was changed. Raises `WrongField`."""
        is_yaml = yaml_boxes.FIRST in texts
        if texts.get(trigger.MENU) == "schedule" and timing.is_behind(texts):
            raise WrongField(timing.MENU, "The form was still changing. Check the days and the time, and save again.")
        try:
            program = read_program(yaml_boxes.joined(texts)) if is_yaml else _validated(self._written(texts), texts)
            if self._saved and program.name != self._saved.name:
                raise Problem(f"Its name stays {self._saved.name}. For another name, make a new automation.")
            if program == self._saved and not self._colleague:
                return None
            return program.name, await self._draft(program, texts)
        except Problem as problem:
            field = problem.field if isinstance(problem, WrongField) else _step_blamed(str(problem), texts)
            # The form can be submitted before the inputs of a new choice have arrived.
            there = next(each for each in (field, trigger.MENU, yaml_boxes.FIRST) if each in texts)
            raise WrongField(there, str(problem)) from None

    async def _draft(self, program: Program, texts: Texts) -> Edit:
        """The checker's refusal does not say which setting is at fault, so each is added in its turn."""
        author = self._visit.access
        try:
            return await self._authoring.draft(author, program, replacing=self._colleague)
        except Problem as problem:
            if _step_blamed(str(problem), texts):
                raise
            field, bare = AGENT, program.model_copy(update={"steps": [], "reply_in": None})
            with suppress(Problem):
                await self._checker.actor(author, program)
                field = "channel"
                await self._checker.check(author, bare)
                field = "reply_in"
            raise WrongField(field, str(problem)) from None

    def _written(self, texts: Texts) -> Json:
        """What was entered is laid over the saved program, so that a key with no input in the form is kept."""
        saved = self._saved.stored() if self._saved else {}
        agent = texts.get(AGENT) or saved.get("agent")
        entered = {
            "name": saved.get("name") or texts["name"],
            "when": trigger.written(texts, self._saved.when if self._saved else None),
            "steps": self._steps.written(texts),
            "reply_in": texts["reply_in"],
            "unattended": bool(texts["unattended"]),
            "agent": agent != DEFAULT_AGENT and agent,
        }
        return {key: value for key, value in (saved | entered).items() if value or key in ("name", "steps")}

    async def _inputs(self, texts: Texts) -> list[Block]:
        visit, agent = self._visit, texts.get(AGENT) or DEFAULT_AGENT
        usable = [name for name, each in visit.policy.agents.items() if visit.actor.is_admin or each.can_be_chosen]
        agents = {name: self._agent_label(name, usable) for name in (*usable[:AGENTS_IN_MENU], agent)}
        name = fields.text("name", texts.get("name", ""), example="overdue-tasks", limit=40)
        whose = fields.labelled("Agent", fields.select(AGENT, agents, agent), hint="Whose grants and settings apply.")
        reply_in = await trigger.channel_picker(visit, "reply_in", texts)
        unattended = fields.checkbox(
            "unattended", "Unattended", "It does without whatever would ask.", checked=bool(texts.get("unattended"))
        )
        return [
            self._heading() if self._saved else fields.labelled("Name", name),
            *await trigger.inputs(visit, texts),
            *([live(whose)] if len(agents) > 1 else []),
            blocks.small_print(
                f"A step's text can use {trigger.placeholders(texts)} and an earlier result, such as {{{{ steps.1 }}}}."
            ),
            *self._steps.inputs(texts, await self._tools(agent if agent in usable else DEFAULT_AGENT)),
            fields.labelled("Post the last answer in", reply_in, hint="Otherwise it comes by DM.", optional=True),
            fields.labelled("Approvals", unattended, optional=True),
            *blocks.actions(blocks.button("Go on in YAML", TO_YAML, "yaml")),
        ]

    def _heading(self) -> Block:
        if self._saved is None:
            return blocks.small_print("It starts off. I'll send you all that it would do, with Turn on.")
        return blocks.sentence(f"Saving turns {self._saved.name} off{' and makes it yours' * bool(self._colleague)}.")

    def _agent_label(self, name: str, usable: list[str]) -> str:
        return f"{name} (service agent)" if name in usable and self._visit.policy.agents[name].service else name

    async def _tools(self, agent: str) -> list[str]:
        visit = self._visit
        actor = await self._checker.actor(visit.access, Program.model_construct(name="", steps=[], agent=agent))
        return [
            tool.name
            for tool in visit.catalog.values()
            if outlook(actor, Situation(agent, Surface.AUTOMATION), tool).verdict is not Verdict.REFUSE
        ]


def _validated(written: Json, texts: Texts) -> Program:
    try:
        return Program.model_validate(written)
    except ValidationError as failure:
        error = failure.errors()[0]
    told = error["msg"].removeprefix("Value error, ")
    match error["loc"]:
        case ("steps",):
            raise WrongField(next(name for name in texts if name.startswith(steps.MENU)), "It needs a step.")
        case ("steps", int(at), *_):
            raise WrongField(steps.menus(texts)[at], told)
        case (*_, str(field)):
            raise WrongField(field, told)
    raise Problem(told)


def _step_blamed(told: str, texts: Texts) -> str:
    found, menus = re.match(r"Step (\d+)", told), steps.menus(texts)
    return menus[int(found[1]) - 1] if found and menus else ""
