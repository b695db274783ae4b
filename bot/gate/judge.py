"""Plans a call, gathers its facts, and has the policy decide. It changes nothing."""

from dataclasses import dataclass, replace

from bot.access import sources
from bot.access.access import Access, People
from bot.errors import NoAccess, Problem
from bot.gate.facts import place_of, standing_facts, with_plan
from bot.slack.outbox import Outbox
from bot.tools.catalog import NOT_SET_UP, Catalog
from bot.tools.tool import Caller, Plan
from bot.wording import clip, did_you_mean
from policy.decision import Decision, Row, decide
from policy.facts import Approval, Facts
from storage.approvals import Card
from storage.database import Database
from storage.runs import Call, Run


@dataclass(frozen=True)
class Judgement:
    decision: Decision
    facts: Facts
    access: Access
    plan: Plan | None = None
    """Empty only if the call was refused before it could be planned."""


class Judge:
    def __init__(self, db: Database, people: People, catalog: Catalog, outbox: Outbox) -> None:
        self._db = db
        self._people = people
        self._catalog = catalog
        self._outbox = outbox

    async def judge(self, run: Run, call: Call, approved: Card | None) -> Judgement:
        """Raises `Problem` where there is nothing to decide: no such tool or person, or senseless input."""
        tool = self._catalog.get(call.tool)
        if tool is None:
            unknown = f"There is no tool {clip(call.tool, 60)}.{did_you_mean(call.tool, self._catalog)}"
            raise Problem(NOT_SET_UP.get(call.tool.partition("_")[0], unknown))
        access = await self._people.access(run.principal, fresh=approved is not None)
        facts = standing_facts(access, run.agent, run.surface, tool)
        if (decision := decide(facts)).row is Row.NOT_GRANTED:
            return Judgement(decision, facts, access)

        context = sources.loaded(run.sources)
        caller = Caller(
            access, tool.facts, place_of(run), facts.can_ask, context, self._db, self._outbox, self._people, call.undoes
        )
        try:
            plan = await tool.plan(caller, call.input)
        except NoAccess as denial:
            facts = replace(facts, lacks_access=str(denial))
            return Judgement(decide(facts), facts, access)
        facts = await with_plan(facts, caller, plan)
        if approved and approved.fingerprint == plan.fingerprint(call.tool):
            facts = replace(facts, approval=Approval(approved.widens_audience))
        elif call.undoes:
            facts = replace(facts, approval=Approval())
        return Judgement(decide(facts), facts, access, plan)
