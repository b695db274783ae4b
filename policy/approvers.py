"""Who may decide a call that asks, and how far a yes may reach."""

from dataclasses import replace

from policy.decision import Decision, Row, matching
from policy.facts import Approvers, Effect, Facts, Surface
from policy.principals import ADMINS

DEFAULT_FOR_AUTOMATIONS = Approvers((ADMINS,))
DEFAULT_FOR_SERVICES = Approvers((ADMINS,), second_person=True)


def required(facts: Facts) -> tuple[Approvers, ...]:
    """The sets of approvers that must all admit whoever decides. If there are none, only the asker decides.

    A rule's approvers take the place of the agent's, but no rule waives the agent's second person.
    """
    of_rules = [rule.approvers for rule in matching(facts, Effect.ASK) if rule.approvers]
    if not of_rules:
        usual = facts.approvers or (DEFAULT_FOR_AUTOMATIONS if facts.surface is Surface.AUTOMATION else None)
        return (usual,) if usual else ()
    second_person = facts.needs_second_person or any(each.second_person for each in of_rules)
    return tuple(dict.fromkeys(replace(each, second_person=second_person) for each in of_rules))


def may_last_the_task(facts: Facts, decision: Decision) -> bool:
    return facts.may_last_the_task and (facts.is_query or not decision.widens_audience)


def may_last_for_good(facts: Facts, decision: Decision) -> bool:
    """Always allow is offered only where the personal rule that it saves would take effect."""
    return decision.row is Row.BY_MODE and facts.own_rules_count and not facts.tool.runs_code
