"""Who must decide a card, and how far a yes reaches."""

from dataclasses import replace

import pytest

from policy import approvers
from policy.decision import Verdict, decide
from policy.facts import Approval, Approvers, Mode, Setting
from tests.policy.cast import (
    APP_READ,
    APP_WRITE,
    BUDGET,
    DELETE,
    EMAIL,
    FETCH,
    RUN_CODE,
    SECOND_PERSON,
    THREAD,
    WEB_PAGE,
    WRITE,
    calling,
    rule,
)

LEGAL, FINANCE = Approvers(("group:legal",)), Approvers(("group:finance",))


def asking(who, pattern="project:launch"):
    return replace(rule(f"ask any {pattern}"), approvers=who)


def instead(who):
    return replace(who, second_person=True)


@pytest.mark.parametrize(
    ("of_agent", "rules", "required"),
    [
        (None, [], ()),
        (LEGAL, [], (LEGAL,)),
        (LEGAL, [asking(None)], (LEGAL,)),
        (LEGAL, [asking(FINANCE)], (FINANCE,)),
        (LEGAL, [asking(FINANCE, "project:hr")], (LEGAL,)),
        (instead(LEGAL), [asking(FINANCE)], (instead(FINANCE),)),
        (None, [asking(LEGAL), asking(LEGAL, "project:*")], (LEGAL,)),
        (None, [asking(LEGAL), asking(instead(FINANCE))], (instead(LEGAL), instead(FINANCE))),
    ],
)
def test_who_must_decide_even_where_an_earlier_row_asks(of_agent, rules, required):
    for tool in (WRITE, DELETE):
        assert approvers.required(calling(tool, *rules, approvers=of_agent)) == required


@pytest.mark.parametrize(
    ("facts", "for_the_task", "for_good"),
    [
        (calling(APP_WRITE), True, True),
        (calling(RUN_CODE), True, False),
        (calling(APP_WRITE, mode=Mode.ASK), True, False),
        (calling(APP_WRITE, approvers=SECOND_PERSON), True, False),
        (calling(WRITE, setting=Setting.ASK), True, False),
        (calling(WRITE, THREAD, setting=Setting.ASK), True, False),
        (calling(WRITE, WEB_PAGE), False, False),
        (calling(APP_WRITE, WEB_PAGE, setting=Setting.ASK), False, False),
        (calling(FETCH, WEB_PAGE, fetches_untyped_address=True), True, False),
        (calling(FETCH, BUDGET, fetches_untyped_address=True), False, False),
        (calling(APP_READ, BUDGET, WEB_PAGE, is_query=True), True, False),
        (calling(WRITE, BUDGET), False, False),
        (calling(WRITE, BUDGET, WEB_PAGE), False, False),
        (calling(DELETE), False, False),
        (calling(EMAIL), False, False),
    ],
)
def test_how_long_a_yes_may_last(facts, for_the_task, for_good):
    decision = decide(facts)
    after_an_earlier_yes = decide(replace(facts, approval=Approval(widens_audience=True, for_task=True)))

    assert approvers.may_last_the_task(facts, decision) is for_the_task
    assert approvers.may_last_for_good(facts, decision) is for_good
    assert after_an_earlier_yes.verdict is (Verdict.RUN if for_the_task else Verdict.ASK)
