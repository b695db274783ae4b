"""Gathers the facts on which the policy decides."""

from dataclasses import replace

from bot.access.access import Access
from bot.access.sources import Source
from bot.tools.tool import Caller, Plan, Tool
from policy import principals
from policy.approvers import DEFAULT_FOR_SERVICES
from policy.decision import Decision, Row, Verdict, decide
from policy.facts import Approvers, Facts, SourceFacts, Surface
from policy.principals import Who
from policy.resources import Resource
from storage.policies import Agent, approvers_from
from storage.runs import Run


def place_of(run: Run) -> frozenset[Who]:
    """Who will see the answer."""
    if run.reply_in:
        return frozenset([principals.channel(run.reply_in)])
    if run.in_dm or run.channel is None:
        return frozenset([principals.user(run.principal)])
    return frozenset([principals.channel(run.channel)])


def approvers_of(agent: Agent) -> Approvers | None:
    """A service agent cannot press a button, so someone else always must."""
    stored = approvers_from(agent.approvers) if agent.approvers else None
    return replace(stored or DEFAULT_FOR_SERVICES, second_person=True) if agent.service else stored


def standing_facts(access: Access, agent: str, surface: Surface, tool: Tool, run: Run | None = None) -> Facts:
    """What is known before the tool has any input."""
    policy, its = access.policy, access.policy.agent(agent)
    connection = Resource("connection", tool.facts.connection)
    return Facts(
        principal=access.principal,
        surface=surface,
        tool=tool.facts,
        grants=policy.grants_of(agent, tool.facts),
        rules=policy.rulebook.bearing_on(access.principal, tool.facts, [connection]),
        mode=its.mode,
        approvers=approvers_of(its),
        unattended=run is not None and run.unattended,
        allowlist=None if run is None or run.allowlist is None else frozenset(run.allowlist),
        paused=policy.paused,
        connection_on=policy.connections[tool.facts.connection].enabled,
        held=tool.held,
    )


async def with_plan(facts: Facts, caller: Caller, plan: Plan) -> Facts:
    access = caller.access
    sources = [
        SourceFacts(source.label, source.mark, await _may_reach(caller, source, plan))
        for source in sorted(caller.sources)
    ]
    facts = replace(facts, targets=plan.targets, named_targets=plan.named_targets, destroys=plan.destroys)
    facts = replace(facts, sources=tuple(sources), fetches_untyped_address=plan.fetches_untyped_address)
    return replace(facts, rules=access.policy.rulebook.bearing_on(access.principal, facts.tool, facts.resources))


async def _may_reach(caller: Caller, source: Source, plan: Plan) -> bool:
    # Behalf cannot see who reads what inside an app, so what came from one may go back into it.
    goes_back = source.connection == caller.tool.connection and caller.tool.is_change
    return (goes_back and not plan.fetches_untyped_address) or await caller.access.may_show([source], plan.reaches)


def outlook(access: Access, agent: str, surface: Surface, tool: Tool, run: Run | None = None) -> Decision:
    """The best that any call of this tool could hope for here."""
    decision = decide(standing_facts(access, agent, surface, tool, run))
    # By mode it would ask, but an `allow` rule on the call's target could still let it run.
    if decision.row is Row.BY_MODE and decision.needs_dm:
        return replace(decision, verdict=Verdict.ASK, needs_dm=False)
    return decision
