"""Finds the few rules, among many, that bear on a call."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from policy.facts import Rule, ToolFacts
from policy.principals import Principal
from policy.resources import Resource


class Rulebook:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self._exact: defaultdict[Resource, list[Rule]] = defaultdict(list)
        self._wildcards: defaultdict[str, _Wildcards] = defaultdict(_Wildcards)
        self._on_files: list[Rule] = []
        for rule in rules:
            if not rule.exact and "*" in rule.pattern.value:
                self._wildcards[rule.pattern.kind].add(rule)
            else:
                self._exact[rule.pattern.plain].append(rule)
            if rule.pattern.kind == "file":
                self._on_files.append(rule)

    def bearing_on(self, principal: Principal, tool: ToolFacts, resources: Iterable[Resource]) -> tuple[Rule, ...]:
        found = {
            rule.id: rule
            for resource in resources
            for rule in self._candidates(resource)
            if rule.applies(principal, tool) and rule.covers(resource)
        }
        return tuple(found[number] for number in sorted(found))

    def _candidates(self, resource: Resource) -> Iterator[Rule]:
        if resource.is_whole_folder:
            yield from self._on_files
            return
        for each in resource.with_containers():
            yield from self._exact.get(each, ())
            if wildcards := self._wildcards.get(each.kind):
                yield from wildcards.candidates(each.value)


class _Wildcards:
    """An index of patterns by the text before their first `*` and after their last, which any match must share."""

    def __init__(self) -> None:
        self._lengths: set[tuple[int, int]] = set()
        self._by_ends: defaultdict[tuple[str, str], list[tuple[str, Rule]]] = defaultdict(list)

    def add(self, rule: Rule) -> None:
        # A `**` can stand for no folder at all, so a slash beside it need not be in the match.
        start, *between, end = rule.pattern.plain.value.split("*")
        start, end = start.rstrip("/"), end.lstrip("/")
        within = max((text.strip("/") for text in between), key=len, default="")
        self._lengths.add((len(start), len(end)))
        self._by_ends[start, end].append((within, rule))

    def candidates(self, value: str) -> Iterator[Rule]:
        size = len(value)
        for start, end in self._lengths:
            if sharing := self._by_ends.get((value[:start], value[size - end :])):
                yield from (rule for within, rule in sharing if within in value)
