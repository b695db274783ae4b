"""Plans a call, gathers its facts, and has the policy decide. It changes nothing."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from bot.access import sources
from bot.access.access import Access
from bot.connections.toolbox import Toolbox
from bot.errors import NoAccess, Problem
from bot.gate.facts import outlook, place_of, standing_facts, with_plan
from bot.tools.catalog import Catalog
from bot.tools.tool import Caller, Plan, Services, Tool
from bot.wording import clip, did_you_mean, listed
from policy.decision import Decision, Row, decide
from policy.facts import Approval, Facts
from storage.approvals import Card
from storage.runs import Call, Run


@dataclass(frozen=True)
class Judgement:
    decision: Decision
    facts: Facts
    access: Access
    plan: Plan | None = None
    """Empty only if the call was refused before it could be planned."""


class Judge:
    def __init__(self, services: Services, toolbox: Toolbox) -> None:
        self._services = services
        self._toolbox = toolbox

    async def judge(self, run: Run, call: Call, approved: Card | None) -> Judgement:
        """Raises `Problem` where there is nothing to decide: no such tool or person, or senseless input."""
        access = await self._services.people.access(run.principal, fresh=approved is not None)
        catalog = self._toolbox.catalog(access.policy)
        tool = catalog.get(call.tool)
        if tool is None:
            raise Problem(_no_such_tool(call.tool, catalog, access, run))
        facts = standing_facts(access, run.agent, run.surface, tool)
        if (decision := decide(facts)).row is Row.NOT_GRANTED:
            return Judgement(decision, facts, access)

        caller = Caller(
            access=access,
            agent=run.agent,
            tool=tool.facts,
            place=place_of(run),
            can_ask=facts.can_ask,
            own_words=run.text,
            sources=access.as_trusted(sources.loaded(run.sources)),
            services=self._services,
            undoes=call.undoes,
        )
        try:
            plan = await tool.plan(caller, call.input)
        except NoAccess as denial:
            facts = replace(facts, lacks_access=str(denial))
            return Judgement(decide(facts), facts, access)
        facts = await with_plan(facts, caller, plan)
        if approved and approved.fingerprint == plan.fingerprint(tool.name):
            facts = replace(facts, approval=Approval(approved.widens_audience))
        elif call.undoes:
            facts = replace(facts, approval=Approval())
        return Judgement(decide(facts), facts, access, plan)


def _no_such_tool(name: str, catalog: Catalog, access: Access, run: Run) -> str:
    def granted(tools: Iterable[Tool]) -> list[str]:
        return [tool.name for tool in tools if outlook(access, run.agent, run.surface, tool).row is not Row.NOT_GRANTED]

    if len(candidates := granted(catalog.candidates(name))) > 1:
        return f"{clip(name, 60)} doesn't say which connection to use. It could be {listed(candidates, 'or')}."
    hint = did_you_mean(name, granted(catalog.values()))
    return catalog.not_set_up(name) or f"There is no tool {clip(name, 60)}.{hint}"
