"""Gathers the facts on which the policy decides."""

from dataclasses import replace

from bot.access.access import Access
from bot.access.audiences import THE_WORLD
from bot.access.sources import Source
from bot.gate import provenance
from bot.tools.tool import Caller, Plan, Query, Tool
from policy import principals
from policy.approvers import DEFAULT_FOR_SERVICES
from policy.decision import Decision, Row, Verdict, decide
from policy.facts import Approvers, Facts, SourceFacts, Surface
from policy.principals import EVERYONE, Who
from policy.resources import NORMALISERS, Resource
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
    access, read = caller.access, caller.sources
    if caller.is_relayed and caller.run and plan.reaches:
        read |= await provenance.read_by_client(caller, caller.run, plan)
    reaches = _reached_by(caller, plan.query) if plan.query else plan.reaches
    sources = [await _source_facts(caller, source, plan, reaches) for source in sorted(read)]
    is_wider = not all(each.readable_at_destination for each in sources)
    if is_wider and plan.query and await provenance.is_known(caller, plan.query):
        sources = [replace(each, readable_at_destination=True) for each in sources]
    facts = replace(facts, targets=plan.targets, named_targets=plan.named_targets, destroys=plan.destroys)
    facts = replace(facts, sources=tuple(sources), fetches_untyped_address=plan.fetches_untyped_address)
    rules = access.policy.rulebook.bearing_on(access.principal, facts.tool, facts.resources)
    return replace(facts, rules=rules, is_query=plan.query is not None)


def _reached_by(caller: Caller, query: Query) -> frozenset[Who]:
    """A connected app may learn what every full member may read, and a trusted one anything."""
    if query.is_open_world:
        return frozenset([THE_WORLD])
    return frozenset() if caller.access.policy.connections[caller.tool.connection].trusted else frozenset([EVERYONE])


async def _source_facts(caller: Caller, source: Source, plan: Plan, reaches: frozenset[Who]) -> SourceFacts:
    goes_back = _goes_back(caller, source, plan)
    is_readable = goes_back or await caller.access.may_show([source], reaches)
    return SourceFacts(source.label, source.mark, is_readable, goes_back and caller.tool.is_change)


def _goes_back(caller: Caller, source: Source, plan: Plan) -> bool:
    """What came from an app or a site may return to it, but not to another part that an admin has mapped."""
    if source.connection != caller.tool.connection:
        return False
    if not caller.tool.uses_credentials:
        return Resource(source.kind, source.value) in plan.targets
    if plan.query:
        return True
    parts = {each.value for each in plan.targets if each.kind == source.kind and each.kind not in NORMALISERS}
    return not plan.fetches_untyped_address and parts <= {source.value}


def outlook(access: Access, agent: str, surface: Surface, tool: Tool, run: Run | None = None) -> Decision:
    """The best that any call of this tool could hope for here."""
    decision = decide(standing_facts(access, agent, surface, tool, run))
    # By mode it would ask, but an `allow` rule on the call's target could still let it run.
    if decision.row is Row.BY_MODE and decision.needs_dm:
        return replace(decision, verdict=Verdict.ASK, needs_dm=False)
    return decision
