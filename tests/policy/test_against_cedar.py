"""The rules that match a call are those that Cedar, an independent engine, finds."""

from functools import cache
from random import Random

import pytest

from policy import resources
from policy.decision import matching
from policy.facts import Effect, Facts, Rule, Surface
from policy.principals import ANYONE, EVERYONE, Principal
from policy.resources import Resource
from policy.rulebook import Rulebook
from tests.policy import cedar
from tests.policy.cast import DESIGN, GUEST, MAYBE_IN_DESIGN, PRIYA, RAVI, TOOLS, named

CASES = 250
# What each kind's values are put together from.
PARTS = {
    "project": [["hr", "hr-2", "launch"]],
    "doc": [["hr", "launch"], ["/"], ["pay", "pay/2026", "why?", "why!", "[a]", "a"]],
    "email": [["bo", "bo+news", "al"], ["@"], ["rival.example", "eu.rival.example"]],
    "site": [["", "www.", "a.b."], ["rival", "notrival"], [".example"]],
    "table": [["sales.", "hr."], ["public.", "hr."], ["orders", "hr"]],
    "file": [["/", "/", ""], ["srv/", "home/", ""], ["hr/", "a/b/", ""], ["pay.csv", ".env", "hr", "**"]],
    "connection": [["workspace", "crm", "email"]],
}


def thing(random, kind):
    return named(f"{kind}:{''.join(map(random.choice, PARTS[kind]))}")


def pattern(random, kind):
    parts = [random.choice(choices) for choices in PARTS[kind]]
    for at, part in enumerate(parts):
        if len(part) > 1 and random.random() < 0.4:
            wild = {"file": ["*/", "**/", ""] if part.endswith("/") else ["*", "*.csv"], "table": ["*", ""]}
            parts[at] = random.choice(wild.get(kind, ["*", f"{part[0]}*"]))
    return named(f"{kind}:{''.join(parts) or '*'}")


def case(random):
    kinds = random.sample([kind for kind in PARTS if kind != "connection"], 2)
    tool, targets = random.choice(TOOLS), tuple(thing(random, kind) for kind in kinds)
    rules = []
    for number in range(12):
        effect = random.choice(list(Effect))
        action = random.choice(["any", "any", "read", "write", tool.name, "another_tool"])
        who = random.choice([ANYONE, ANYONE, EVERYONE, DESIGN, "user:U1"])
        covered = pattern(random, random.choice([*kinds, *kinds, "project", "connection"]))
        exact = effect is Effect.ALLOW and random.random() < 0.3
        rules.append(
            Rule(number, effect, action, random.choice([covered, *targets]) if exact else covered, who, exact, exact)
        )
    principal = random.choice([PRIYA, RAVI, GUEST, MAYBE_IN_DESIGN])
    return Facts(principal, Surface.DM, tool, (), tuple(rules), targets)


@cache
def cases_with_cedars_answers():
    cases = [case(Random(seed)) for seed in range(CASES)]
    return [(each, cedar.matched(each.rules, each.principal, each.tool, each.resources)) for each in cases]


def disagreements():
    def differs(facts, expected):
        indexed = Rulebook(facts.rules).bearing_on(facts.principal, facts.tool, facts.resources)
        scanned = [rule for effect in Effect for rule in matching(facts, effect)]
        return not {rule.id for rule in indexed} == {rule.id for rule in scanned} == expected

    return [(facts, expected) for facts, expected in cases_with_cedars_answers() if differs(facts, expected)]


def test_cedar_finds_the_same_rules():
    matched = {facts.rules[number].pattern.kind for facts, numbers in cases_with_cedars_answers() for number in numbers}

    assert disagreements()[:1] == []
    assert matched == set(PARTS)


@pytest.mark.parametrize(
    ("owner", "name", "broken"),
    [
        (Resource, "with_containers", lambda self: (self,)),
        (Resource, "could_match_within", lambda _self, _other: False),
        (resources, "_path_matches", resources._text_matches),
        (resources, "_text_matches", lambda pattern, text: resources.fnmatchcase(text, pattern)),
        (Principal, "might_be_in", Principal.is_in),
        (Principal, "is_in", Principal.might_be_in),
    ],
)
def test_a_fault_in_matching_would_be_noticed(monkeypatch, owner, name, broken):
    monkeypatch.setattr(owner, name, broken)

    assert disagreements()


def test_an_error_in_cedar_would_be_noticed(monkeypatch):
    monkeypatch.setattr(cedar, "_attributes", lambda _resource: {})
    anything = Rule(1, Effect.NEVER, "any", named("project:*"), ANYONE)

    with pytest.raises(AssertionError):
        cedar.matched([anything], PRIYA, TOOLS[0], [named("project:hr")])
