"""What the gate would decide about a call, found by the gate's own judge. Nothing is stored, and nothing runs."""

from contextlib import suppress
from dataclasses import dataclass, replace

from bot.access.access import Access, project_name
from bot.approvals import deciders
from bot.connections.apps import definitions
from bot.connections.apps.targets import targets_of
from bot.errors import NoAccess, Problem
from bot.gate.facts import standing_facts, with_targets
from bot.gate.judge import Judge
from bot.gate.own_words import TYPED_ON
from bot.gate.reviewer import hangs_on_review
from bot.runs.typed_commands import parse_typed
from bot.slack.identity import service_of
from bot.tools.tool import Situation, Tool
from policy import approvers
from policy.decision import Decision, Row, Verdict, decide
from policy.facts import WORKSPACE, Facts, Mark, SourceFacts, Surface
from policy.resources import Resource
from policy.sources import Source
from storage.base import Json
from storage.policies import Level
from storage.runs import is_dm

# The built-in tools' fields for which any text will do, if none was typed.
PROSE = ("title", "subject", "body", "text", "content", "query")


@dataclass(frozen=True)
class Explanation:
    decision: Decision
    """The decision before any approval, and before auto mode's reviewer is asked."""
    facts: Facts
    fault: str | None = None
    """Why the gate would turn the input down. The decision then rests on as much of it as makes sense."""

    @property
    def unless_steered(self) -> str | None:
        """If row 7 holds the call up, the case in which it would run all the same."""
        facts = self.facts
        if self.decision.row is not Row.INFLUENCED or facts.tool.automates or facts.surface not in TYPED_ON:
            return None
        earlier = tuple(replace(each, is_earlier=True) for each in facts.sources)
        if not hangs_on_review(replace(facts, sources=earlier, spelled_out=True)):
            return None
        return (
            "It runs with no card if only an earlier request read that, the request's own words spell out the whole "
            "input, and the reviewer agrees."
        )


def usual_surface(principal: str) -> Surface:
    return Surface.AUTOMATION if service_of(principal) else Surface.DM


async def explain(
    judge: Judge,
    access: Access,
    *,
    agent: str,
    surface: Surface,
    channel: str | None,
    call: str,
    after: Mark | None = None,
    for_onlooker: bool = False,
) -> Explanation:
    """Explains the typed command `call`, supposing that something marked `after` was read first.

    An onlooker's answer never depends on what the projects hold, so that it reveals nothing of them.
    """
    service = service_of(access.person.id) or (agent if access.policy.agent(agent).service else None)
    is_itself = agent == service_of(access.person.id) and surface in (Surface.AUTOMATION, Surface.API)
    if service and not is_itself:
        raise Problem(f"{service} is a service agent. It acts only as agent:{service}, in automation or in api.")
    text = call.strip()
    # Everyone may read a site, so only the mark of this source affects the decision.
    supposed = frozenset([Source("site", "", "as you suppose", after)] if after else [])
    is_private = surface in (Surface.DM, Surface.INLINE) or is_dm(channel)
    situation = Situation(agent, surface, None if is_private else channel, text, supposed)
    catalog = judge.catalog(access.policy)
    name, given = parse_typed(text, catalog) or (next(iter(text.split()), ""), None)
    if name not in catalog:
        # This raises the gate's own refusal of a tool that does not exist.
        await judge.weigh(access, situation, name, {})
    if given is None:
        raise Problem(f"Write the input as key=value words. Usage: {catalog[name].usage}")

    supposed_call = _SupposedCall(judge, access, situation, catalog[name])
    try:
        explained = await supposed_call.weigh(given, for_onlooker=for_onlooker)
    except Problem as problem:
        explained = replace(await supposed_call.sketch(given), fault=str(problem))
    return await _unless_nobody_could_approve(access, explained)


@dataclass(frozen=True)
class _SupposedCall:
    judge: Judge
    access: Access
    situation: Situation
    tool: Tool

    async def weigh(self, given: Json, *, for_onlooker: bool) -> Explanation:
        if for_onlooker and self._names_a_task(given):
            return await self._by_project_of(str(given["task"]))
        if for_onlooker and self.tool.name == "automations_draft":
            raise Problem("Checking its steps would tell what the projects hold.")
        # Only a typed write is compared with the text that it would replace.
        situation = replace(self.situation, is_command=not for_onlooker)
        judged = await self.judge.weigh(self.access, situation, self.tool.name, given)
        if for_onlooker and judged.facts.named_targets is not None:
            return await self._decided_on(judged.facts, judged.facts.named_targets)
        return _explanation(judged.facts)

    async def sketch(self, given: Json) -> Explanation:
        """Decides input that is incomplete or wrong by the resources that it does name."""
        with suppress(Problem):
            if self.tool.in_app:
                policy = self.access.policy
                row = next(row for row in policy.app_tools if row.name == self.tool.name)
                targets = targets_of(policy.connections[row.connection], definitions.accepted(row), given)
                return await self._decided_on(self._facts_without_input(), targets.resources)
            required = self.tool.schema["required"]
            outline = {name: "…" for name in PROSE if name in required}
            outline |= {name: value for name, value in given.items() if value and name in (*required, "project")}
            return await self.weigh(outline, for_onlooker=True)
        return await self._decided_on(self._facts_without_input(), ())

    def _names_a_task(self, given: Json) -> bool:
        return self.tool.facts.connection == WORKSPACE and "task" in given.keys() & self.tool.schema["properties"]

    async def _by_project_of(self, task: str) -> Explanation:
        """Decides by the task's project alone, since planning the call would reveal whether the task exists."""
        level = Level.EDIT if self.tool.facts.is_change else Level.READ
        try:
            project = await self.access.project(project_name(task).rpartition("-")[0] or task, level)
        except NoAccess as denial:
            return await self._decided_on(replace(self._facts_without_input(), lacks_access=str(denial)), ())
        return await self._decided_on(self._facts_without_input(), (Resource("project", project.name),))

    def _facts_without_input(self) -> Facts:
        read = tuple(SourceFacts(source.label, source.mark) for source in self.situation.sources)
        return replace(standing_facts(self.access, self.situation, self.tool), sources=read)

    async def _decided_on(self, facts: Facts, targets: tuple[Resource, ...]) -> Explanation:
        return _explanation(await with_targets(facts, self.access, targets))


def _explanation(facts: Facts) -> Explanation:
    """The reason quotes a rule as it is stored, with no channel's name, since an onlooker may not see that name."""
    return Explanation(decide(replace(facts, channel_names=())), facts)


async def _unless_nobody_could_approve(access: Access, explained: Explanation) -> Explanation:
    """The gate raises no card that nobody could answer."""
    decision = explained.decision
    if decision.verdict is Verdict.ASK:
        try:
            await deciders.route(access, approvers.required(explained.facts), (), widens=False)
        except Problem as nobody:
            refused = replace(decision, verdict=Verdict.REFUSE, remarks=(*decision.remarks, str(nobody)))
            return replace(explained, decision=refused)
    return explained
