"""Random facts from a small world, so that rules often match and the late rows are often reached."""

from dataclasses import replace

from hypothesis import strategies as st

from policy.facts import Approval, Effect, Facts, Grant, Mark, Mode, Rule, Setting, SourceFacts, Surface
from policy.principals import ANYONE, EVERYONE
from tests.policy.cast import DESIGN, GUEST, MAYBE_IN_DESIGN, PRIYA, RAVI, SECOND_PERSON, TOOLS, named

TARGETS = ["project:launch", "project:hr", "doc:hr/pay", "email:bo+x@rival.example", "file:/srv/a/b.txt"]
TARGETS += ["file:/srv/**", "file:**", "table:sales.public.orders"]
PATTERNS = [
    *TARGETS,
    *["project:*", "doc:*/p*", "email:bo@rival.example", "email:*@rival.example", "file:/srv", "file:/**/*.txt"],
    *["file:*", "connection:*", "connection:workspace", "connection:crm"],
    *["file:**/*.env", "table:orders", "table:sales.orders", "table:public.*"],
]

principals = st.sampled_from([PRIYA, RAVI, GUEST, MAYBE_IN_DESIGN])
whos = st.sampled_from([ANYONE, ANYONE, EVERYONE, DESIGN, "user:U1"])
tools = st.sampled_from(TOOLS)
targets = st.lists(st.sampled_from([named(each) for each in TARGETS]), max_size=3).map(tuple)
sources = st.builds(
    SourceFacts,
    st.sampled_from(["a", "b"]),
    st.sampled_from(Mark),
    st.booleans(),
    is_earlier=st.booleans(),
)
approvals = st.builds(Approval, st.booleans(), st.booleans())


def rarely(unusual, usual):
    return st.sampled_from([usual] * 15 + [unusual])


def rules(*effects):
    actions = st.sampled_from(["any", "any", "read", "write", "tasks_create", "crm_update"])
    patterns = st.sampled_from([named(each) for each in PATTERNS])
    drawn = st.builds(Rule, st.just(0), st.sampled_from(effects), actions, patterns, whos, st.booleans(), st.booleans())
    # Only Always allow makes exact rules.
    return drawn.map(lambda rule: replace(rule, exact=rule.exact and rule.personal and rule.effect is Effect.ALLOW))


def rule_lists(longest):
    def numbered(drawn):
        return tuple(replace(rule, id=number) for number, rule in enumerate(drawn, 1))

    return st.lists(rules(Effect.ALLOW, *Effect), max_size=longest).map(numbered)


def _calls_of(tool):
    settings = st.sampled_from([Setting.UNSET, Setting.UNSET, Setting.ALLOW, *Setting])
    grants = st.lists(st.builds(Grant, st.just(tool.name), whos, settings), max_size=2)
    to_anyone = rarely((), (Grant(tool.name, ANYONE),))
    return st.builds(
        Facts,
        principal=principals,
        surface=st.sampled_from(Surface),
        tool=st.just(tool),
        grants=st.builds(lambda usual, more: (*usual, *more), to_anyone, grants),
        rules=rule_lists(4),
        targets=targets,
        lacks_access=rarely("No.", None),
        sources=st.lists(sources, max_size=2).map(tuple),
        fetches_untyped_address=st.booleans(),
        follows_link=st.just(False) if tool.is_change else st.booleans(),
        spelled_out=st.booleans(),
        is_query=st.just(False) if tool.is_change else st.booleans(),
        mode=st.sampled_from(Mode),
        connection_on=rarely(False, True),
        held=rarely(True, False),
        approvers=rarely(SECOND_PERSON, None),
        paused=rarely(True, False),
        unattended=rarely(True, False),
        allowlist=rarely(frozenset(), None),
        reviewer_agrees=st.booleans(),
        approval=st.none() | approvals,
    )


facts = st.one_of([_calls_of(tool) for tool in TOOLS])
