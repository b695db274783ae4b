"""An audience covers another only if nobody new would get to read."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policy.audience import NOBODY, WORLD, Audience

EVERYONE = Audience(everyone=True)
MAYA = Audience(members=frozenset(["maya"]))
PRIYA = Audience(members=frozenset(["priya"]))
GUEST = Audience(others=frozenset(["gus"]))

audiences = st.lists(st.sampled_from([EVERYONE, MAYA, PRIYA, GUEST, WORLD]), max_size=3)


@pytest.mark.parametrize(
    ("may_read", "would_read", "covered"),
    [
        (MAYA, MAYA, True),
        (MAYA, MAYA | PRIYA, False),
        (MAYA | PRIYA, EVERYONE, False),
        (EVERYONE, MAYA | PRIYA, True),
        (EVERYONE, GUEST, False),
        (EVERYONE | GUEST, MAYA | GUEST, True),
        (EVERYONE | GUEST, WORLD, False),
        (WORLD, EVERYONE | GUEST, True),
        (NOBODY, MAYA, False),
        (NOBODY, NOBODY, True),
    ],
)
def test_who_covers_whom(may_read, would_read, covered):
    assert may_read.covers(would_read) is covered


@given(audiences, audiences)
def test_covering_is_holding_every_reader(may_read, would_read):
    members = {"maya", "priya", "a future member"}
    people = {MAYA: {"maya"}, PRIYA: {"priya"}, GUEST: {"gus"}, EVERYONE: members, WORLD: members | {"gus", "anyone"}}

    def joined(parts):
        audience, readers = NOBODY, set()
        for part in parts:
            audience, readers = audience | part, readers | people[part]
        return audience, readers

    (allowed, allowed_people), (reached, reached_people) = joined(may_read), joined(would_read)

    assert allowed.covers(reached) is (reached_people <= allowed_people)
