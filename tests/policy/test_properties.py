"""What holds for every decision, whatever the facts."""

from collections import Counter
from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from policy import approvers
from policy.decision import Row, Verdict, decide
from policy.facts import Approval, Effect, Grant, Mark, Mode, Rule, Setting, Surface
from policy.principals import ANYONE
from policy.resources import resource
from policy.rulebook import Rulebook
from tests.policy import strategies as some
from tests.policy.cast import PRIYA, TOOLS, WEB_PAGE

FREEDOM = [Verdict.REFUSE, Verdict.ASK, Verdict.RUN]


def freedom(facts, **changes):
    return FREEDOM.index(decide(replace(facts, **changes)).verdict)


def with_each_tool(facts):
    """Drawing facts costs far more than deciding on them, so each draw is put to every tool."""
    return [
        replace(
            facts,
            tool=tool,
            grants=tuple(replace(grant, tool=tool.name) for grant in facts.grants),
            is_query=facts.is_query and not tool.is_change,
        )
        for tool in TOOLS
    ]


def test_the_random_facts_reach_every_row_and_verdict():
    rows, verdicts = Counter(), Counter()

    @settings(max_examples=600)
    @given(some.facts)
    def count(facts):
        decision = decide(facts)
        rows[decision.row] += 1
        verdicts[decision.verdict] += 1

    count()
    assert [row for row in Row if rows[row] < 2] == []
    assert [verdict for verdict in Verdict if verdicts[verdict] < 5] == []


@given(some.facts, st.data())
def test_never_wins(facts, data):
    held = [each for resource in facts.resources for each in resource.with_containers()]
    action = st.sampled_from(["any", facts.tool.name, "write" if facts.tool.is_change else "read"])
    who = st.sampled_from(sorted(facts.principal.within | facts.principal.unsure))
    never = data.draw(st.builds(Rule, st.just(99), st.just(Effect.NEVER), action, st.sampled_from(held), who))

    decision = decide(replace(facts, rules=(*facts.rules, never)))

    assert decision.verdict is Verdict.REFUSE
    assert not decision.needs_dm


@given(some.facts)
def test_no_grant_no_call(facts):
    to_others = [grant for grant in facts.grants if grant.who not in facts.principal.within]
    of_another_tool = Grant("another_tool", ANYONE, Setting.ALLOW)

    decision = decide(replace(facts, grants=(*to_others, of_another_tool)))

    assert (decision.verdict, decision.row) == (Verdict.REFUSE, Row.NOT_GRANTED)


@given(some.facts, some.rule_lists(12), st.randoms())
def test_order_is_irrelevant(facts, rules, random):
    facts = replace(facts, rules=rules)
    lists = {name: getattr(facts, name) for name in ("rules", "grants", "targets", "sources")}
    shuffled = {name: tuple(random.sample(items, len(items))) for name, items in lists.items()}

    assert decide(replace(facts, **shuffled)) == decide(facts)


@given(some.facts, some.rules(Effect.NEVER, Effect.ASK))
def test_adding_a_never_or_an_ask_loosens_nothing(drawn, rule):
    for facts in with_each_tool(drawn):
        on_this_call = replace(rule, action="any", pattern=facts.connection, who=ANYONE)

        assert freedom(facts, rules=(*facts.rules, rule)) <= freedom(facts)
        assert freedom(facts, rules=(*facts.rules, on_this_call)) <= freedom(facts)


@given(some.facts, some.sources)
def test_adding_a_source_loosens_nothing(drawn, source):
    for facts in with_each_tool(drawn):
        assert freedom(facts, sources=(*facts.sources, source)) <= freedom(facts)


@given(some.facts)
def test_no_surface_allows_more_than_dm(drawn):
    for facts in with_each_tool(drawn):
        in_dm = freedom(facts, surface=Surface.DM, unattended=False, allowlist=None)

        assert max(freedom(facts, surface=surface) for surface in Surface) <= in_dm


@given(some.facts)
def test_a_place_that_cannot_ask_never_asks(facts):
    assert facts.can_ask or decide(facts).verdict is not Verdict.ASK


@given(some.facts, some.approvals)
def test_approval_never_lifts_rows_1_to_4(facts, approval):
    without = decide(replace(facts, approval=None))
    approved = decide(replace(facts, approval=approval))

    assert approved == without if without.row <= Row.FORBIDDEN else approved.row == without.row


@given(some.facts)
def test_a_wider_audience_is_reached_only_with_an_approval_that_was_warned_of_it(facts):
    is_wider = not all(source.readable_at_destination for source in facts.sources)
    approval = facts.approval
    was_warned = approval is not None and approval.widens_audience and (facts.is_query or not approval.for_task)
    is_unsteered_query = facts.is_query and Mark.OUTSIDE not in {source.mark for source in facts.sources}

    assert was_warned or is_unsteered_query or not is_wider or decide(facts).verdict is not Verdict.RUN


@given(some.facts, st.booleans())
def test_after_outside_content_no_change_runs_on_an_earlier_calls_approval(drawn, widens):
    steered = replace(drawn, sources=(*drawn.sources, WEB_PAGE), approval=Approval(widens, for_task=True))

    for facts in with_each_tool(steered):
        assert not facts.tool.is_change or decide(facts).verdict is not Verdict.RUN


@given(some.facts)
def test_a_reviewer_that_always_says_yes_changes_no_outcome_of_rows_1_to_9_unless_it_is_spelled_out(drawn):
    for facts in with_each_tool(replace(drawn, mode=Mode.AUTO, spelled_out=False)):
        without, passed = (decide(replace(facts, reviewer_agrees=agrees)) for agrees in (False, True))

        assert passed == without or (without.row is Row.BY_MODE and not facts.reaches_others)


@given(some.facts)
def test_own_words_lift_no_row_before_7_and_nothing_that_this_request_read(drawn):
    for facts in with_each_tool(replace(drawn, approval=None, reviewer_agrees=True, spelled_out=True)):
        plain = decide(replace(facts, spelled_out=False))
        after_a_page = decide(replace(facts, sources=(*facts.sources, WEB_PAGE)))

        assert plain.row > Row.TOLD_TO_ASK or (decide(facts).verdict, decide(facts).row) == (plain.verdict, plain.row)
        assert not facts.tool.is_change or after_a_page.verdict is not Verdict.RUN


@given(some.facts)
def test_always_allow_is_offered_only_where_its_rules_end_the_card(drawn):
    for facts in with_each_tool(replace(drawn, approval=None)):
        decision = decide(facts)
        if decision.verdict is Verdict.ASK and approvers.may_last_for_good(facts, decision):
            me, things = f"user:{facts.principal.id}", facts.targets or [facts.connection]
            saved = [Rule(99, Effect.ALLOW, facts.tool.name, each, me, personal=True, exact=True) for each in things]

            assert decide(replace(facts, rules=(*facts.rules, *saved))).verdict is Verdict.RUN


@given(some.facts, some.rule_lists(25))
def test_the_rulebook_finds_what_a_scan_of_every_rule_finds(facts, rules):
    scanned = tuple(
        rule for rule in rules if rule.applies(facts.principal, facts.tool) and any(map(rule.covers, facts.resources))
    )

    found = Rulebook(reversed(rules)).bearing_on(facts.principal, facts.tool, facts.resources)

    assert found == scanned
    assert decide(replace(facts, rules=found)) == decide(replace(facts, rules=rules))


@pytest.mark.parametrize("kind", ["file", "doc"])
def test_the_rulebook_misses_no_short_pattern(kind):
    def spellings(*pieces):
        texts = ("".join(each) for length in range(1, 5) for each in product(pieces, repeat=length))
        return sorted({resource(kind, text) for text in texts}, key=str)

    patterns = spellings("a", "/", "*", "**")
    rules = [Rule(number, Effect.NEVER, "any", each, ANYONE) for number, each in enumerate(patterns)]
    rulebook = Rulebook(rules)

    for target in spellings("a", "/", "a/b", "/**"):
        assert rulebook.bearing_on(PRIYA, TOOLS[0], [target]) == tuple(rule for rule in rules if rule.covers(target))
