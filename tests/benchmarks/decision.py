"""The time of one decision among few rules and among many: python -m tests.benchmarks.decision

Every rule applies to the asker, and a third have wildcards. A decision is finding the rules and walking the table.
"""

import random
import statistics
import time
import timeit

from policy.decision import decide
from policy.facts import Effect, Facts, Grant, Kind, Rule, Surface, ToolFacts
from policy.principals import EVERYONE, Principal
from policy.resources import resource
from policy.rulebook import Rulebook

ASKER = Principal("U1", frozenset([EVERYONE]))
TOOL = ToolFacts("app_change", "app", Kind.WRITE)
GRANTS = (Grant(TOOL.name, EVERYONE),)
# For each kind: a name, a pattern, and a name that the pattern covers.
SHAPES = {
    "project": ("team-{}", "client-{}-*", "client-{}-launch"),
    "doc": ("team-{}/plan", "client-{}/*draft*", "client-{}/first draft"),
    "email": ("dana@press{}.example", "*@partner{}.example", "lee@partner{}.example"),
    "site": ("site{}.example", "*.corp{}.example", "wiki.corp{}.example"),
    "file": ("/srv/team{}/plan.md", "/srv/hr{}/**", "/srv/hr{}/pay/june.csv"),
}
CALLS = 300


def rules_and_targets(count):
    """A third of the calls each meet a plain rule, a wildcard, and no rule."""
    chance, kinds = random.Random(7), list(SHAPES)
    rules, met = [], ([], [])
    for number in range(count):
        kind, is_wild = kinds[number % len(kinds)], number % 3 == 0
        name, pattern, covered = (shape.format(number) for shape in SHAPES[kind])
        effect = chance.choice(list(Effect))
        rules.append(Rule(number, effect, "any", resource(kind, pattern if is_wild else name), EVERYONE))
        met[is_wild].append(resource(kind, covered if is_wild else name))
    unmet = [resource(kind, shapes[2].format(count)) for kind, shapes in SHAPES.items()]
    return rules, [chance.choice(each) for each in (*met, unmet) for _ in range(CALLS // 3)]


def microseconds(count):
    rules, targets = rules_and_targets(count)
    rulebook, connection = Rulebook(rules), resource("connection", TOOL.connection)

    def decide_all():
        bearing = ((target, rulebook.bearing_on(ASKER, TOOL, (target, connection))) for target in targets)
        return [decide(Facts(ASKER, Surface.DM, TOOL, GRANTS, found, (target,))) for target, found in bearing]

    assert sum(decision.rule is not None for decision in decide_all()) == 2 * CALLS // 3
    return (
        statistics.median(timeit.repeat(decide_all, timer=time.process_time, number=5, repeat=21)) / (5 * CALLS) * 1e6
    )


if __name__ == "__main__":
    few, many = microseconds(10), microseconds(10_000)
    print(f"One decision: {few:.1f} µs among 10 rules, {many:.1f} µs among 10,000 ({many / few:.2f} times)")
