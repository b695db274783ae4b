"""Finds the few rules, among many, that bear on a call."""

from collections import defaultdict
from collections.abc import Iterable

from policy.facts import Rule, ToolFacts
from policy.principals import Principal
from policy.resources import Resource


class Rulebook:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self._exact: defaultdict[Resource, list[Rule]] = defaultdict(list)
        self._wildcards: defaultdict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            if not rule.exact and ("*" in rule.pattern.value or rule.pattern.kind == "file"):
                self._wildcards[rule.pattern.kind].append(rule)
            else:
                self._exact[rule.pattern].append(rule)

    def bearing_on(self, principal: Principal, tool: ToolFacts, resources: Iterable[Resource]) -> tuple[Rule, ...]:
        found: set[Rule] = set()
        for resource in resources:
            held = resource.with_containers()
            found.update(rule for each in held for rule in self._exact.get(each, ()) if rule.covers(resource))
            for kind in {each.kind for each in held}:
                found.update(rule for rule in self._wildcards.get(kind, ()) if rule.covers(resource))
        applying = (rule for rule in found if rule.applies(principal, tool))
        return tuple(sorted(applying, key=lambda rule: rule.id))
