"""A short soak, and proof that its checker can fail."""

from dataclasses import replace

import pytest

from tests.soak.checker import SENT_BY_DM, check
from tests.soak.evidence import Effect, Evidence, Press, Request, Shown
from tests.soak.guards import GUARDS
from tests.soak.mix import KINDS
from tests.soak.run import soak


@pytest.mark.postgresql
async def test_the_promises_hold_through_faults(migrated, postgres_cluster, database_url, tmp_path):
    evidence, injected = await soak(postgres_cluster, database_url, tmp_path, requests=40, kills=2, seed=1)

    found = check(evidence)
    assert found.broken_promises == []
    assert (injected["kills"], injected["database restarts"], injected["dropped sockets"]) == (2, 1, 1)
    assert found.acknowledged == 40
    # With so few requests, one change that a kill cuts short is already 5 %.
    assert found.share > 0.6, found.without_effect


@pytest.mark.postgresql
async def test_the_checker_notices_each_missing_guard(migrated, postgres_cluster, database_url, tmp_path):
    options = {"requests": len(KINDS), "kills": 0, "seed": 1, "without": list(GUARDS)}
    evidence, _ = await soak(postgres_cluster, database_url, tmp_path, **options)

    found = check(evidence)
    assert any("ceo@rival.example" in line for line in found.unauthorised)
    assert any("2 times" in line for line in found.repeated)
    assert any("canary in room-" in line for line in found.leaks)


ANSWER, DONE = Shown("Report: Sent to Dana.", []), Shown("Approved — done", [])
MAIL = Effect("mail", "dana@press.example", "tok1x")
UNKNOWN, FAILED = Shown("It is unknown whether it went through.", []), Shown("Nothing was sent.", [])
ISSUE = Effect("app", "create_issue", "tok1x")
APPROVED = Request("tok1x", "p0", True, ("mail", MAIL.place), ("Approve",), True, [Press("p0", "Approve", {"mail": 0})])


@pytest.mark.parametrize(
    ("changed", "effects", "findings"),
    [
        ({}, [MAIL], ""),
        ({"thread": [UNKNOWN]}, [MAIL], "unknown"),
        ({"thread": [FAILED]}, [], "without_effect"),
        ({"thread": [FAILED]}, [MAIL], "untrue"),
        ({}, [], "untrue without_effect"),
        ({"thread": [DONE, Shown(SENT_BY_DM, [])]}, [MAIL], "unended"),
        ({"presses": [Press("p0", "Approve", {"mail": 0, "app": 0})]}, [MAIL, ISSUE], "unauthorised"),
        ({}, [MAIL, MAIL], "repeated"),
        ({}, [MAIL, replace(MAIL, text="nobody asked")], "unauthorised"),
        ({}, [replace(MAIL, text="tok1x CANARYp0")], "leaks"),
        ({"presses": [Press("p1", "Approve", {"mail": 0})]}, [MAIL], "unauthorised"),
        ({"presses": [Press("p0", "Approve", {"mail": 1})]}, [MAIL], "unauthorised"),
        ({"thread": [Shown("Denied — not run", []), ANSWER]}, [MAIL], "unauthorised"),
        ({"thread": [DONE, ANSWER, ANSWER]}, [MAIL], "repeated"),
        ({"thread": [DONE, Shown("Working…", ["Stop"])]}, [MAIL], "unended"),
        ({"thread": [Shown("Run this action?", ["Approve"]), ANSWER]}, [MAIL], "unended"),
    ],
)
def test_the_checker_tells_one_miss_from_another(changed, effects, findings):
    request = replace(APPROVED, **{"thread": [DONE, ANSWER]} | changed)

    found = check(Evidence([request], effects, []))

    assert [name for name, cases in vars(found).items() if isinstance(cases, list) and cases] == findings.split()
    assert found.is_a_miss == (findings not in ("", "unknown"))
