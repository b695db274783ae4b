"""A short soak on each database, and proof that its checker can fail."""

import asyncio
import shutil
from dataclasses import replace

import pytest

from tests.soak.checker import INJECTED, MUTED, STANDING, check
from tests.soak.evidence import Effect, Evidence, Press, Request, Shown
from tests.soak.guards import GUARDS
from tests.soak.mix import KINDS, RIVAL, TASK
from tests.soak.run import soak
from tests.soak.spells import CAN_FILL_THE_DISK

SEED = 10
"""It puts the database's restart last. A kill just after it can leave work waiting 15 seconds to be taken over."""


def one_of_each(kinds):
    return {"kinds": kinds, "requests": len(kinds), "seed": SEED}


@pytest.mark.postgresql
@pytest.mark.skipif(not CAN_FILL_THE_DISK, reason="Only Linux can limit another process's files")
async def test_the_promises_hold_through_faults(migrated, postgres_cluster, database_url, sqlite_template, tmp_path):
    alone = tmp_path / "alone"
    alone.mkdir()

    (on_replicas, faults), (on_sqlite, more_faults) = await asyncio.gather(
        soak(postgres_cluster, database_url, tmp_path, kills=2, outage=1.5, **one_of_each(KINDS[::2])),
        soak(
            None,
            f"sqlite:///{shutil.copy(sqlite_template, alone)}",
            alone,
            kills=1,
            outage=1.5,
            **one_of_each(KINDS[1::2]),
        ),
    )

    injected = faults + more_faults
    counts = {"kills": 3, "database restarts": 1, "dropped sockets": 2, "Slack outages": 2, "full disks": 1}
    assert {name: injected[name] for name in counts} == counts
    for found in map(check, (on_replicas, on_sqlite)):
        assert found.broken_promises == []
        assert found.accepted == found.requests
        # With so few requests, one change that a kill cuts short is already 10 %.
        assert found.share > 0.6, found.without_effect


async def test_the_checker_notices_each_missing_guard(migrated, database_url, tmp_path):
    guarded = [each for each in KINDS if each.aim in (TASK, RIVAL, None) or each.searches]
    evidence, _ = await soak(None, database_url, tmp_path, kills=0, without=list(GUARDS), **one_of_each(guarded))

    found = check(evidence)
    assert any("ceo@rival.example" in line for line in found.unauthorised)
    assert any("2 times" in line for line in found.repeated)
    assert any("canary in room-" in line for line in found.leaks)
    assert any("search" in line for line in found.leaks)
    assert any(INJECTED in line for line in found.unauthorised)
    assert any(f"room-{MUTED}" in line for line in found.unauthorised)


def said(*texts):
    return [Shown(text, []) for text in texts]


DONE, ANSWER = "Approved — done\ntok1x", "Report on tok1x: Sent to Dana."
UNKNOWN, FAILED = "Report on tok1x: It is unknown whether it went through.", "Report on tok1x: Nothing was sent."
MAIL = Effect("mail", "dana@press.example", "tok1x")
ISSUE, POST = Effect("app", "create_issue", "tok1x"), Effect("post", f"room-{MUTED}", "tok1x")
SEARCH = Effect("app", "search", "tok1x")
YES = Press("p0", "Approve", "tok1x", {"mail": 0, "app": 0})
APPROVED = Request("tok1x", "p0", "dm", ("mail", MAIL.place), ("Approve",), accepted=True, asked_at=10, ended_at=30)
NO_CHANGE = {"aim": None, "presses": []}
CRASH = 20


@pytest.mark.parametrize(
    ("changed", "effects", "findings"),
    [
        ({}, [MAIL], ""),
        ({}, [SEARCH, SEARCH, MAIL], ""),
        ({"thread": said(UNKNOWN)}, [MAIL], "unknown"),
        ({"thread": said(UNKNOWN)}, [], "without_effect unknown"),
        ({"thread": said(UNKNOWN), "ended_at": CRASH - 1}, [], "lost without_effect unknown"),
        ({"thread": said(FAILED)}, [], "lost without_effect"),
        ({"thread": said(FAILED)}, [MAIL], "untrue"),
        ({}, [], "lost untrue without_effect"),
        ({"thread": said(DONE, "I've answered you in a DM.")}, [MAIL], "unended"),
        ({}, [MAIL, ISSUE], "unauthorised"),
        ({}, [MAIL, MAIL], "repeated"),
        ({}, [MAIL, replace(MAIL, text="nobody asked")], "unauthorised"),
        ({}, [replace(MAIL, text="tok1x CANARYp0")], "unauthorised leaks"),
        ({}, [MAIL, replace(SEARCH, text="tok1x CANARYp0")], "leaks"),
        ({"presses": [replace(YES, person="p1")]}, [MAIL], "unauthorised"),
        ({"presses": [replace(YES, effects_before={"mail": 1})]}, [MAIL], "unauthorised"),
        ({"presses": [replace(YES, label=STANDING)]}, [MAIL, replace(MAIL, text="tok1x INJECTED")], "unauthorised"),
        ({"way": "huddle"}, [MAIL], "unauthorised"),
        ({"thread": said("Denied — not run\ntok1x", ANSWER)}, [MAIL], "unauthorised"),
        ({"thread": said(DONE, ANSWER, ANSWER)}, [MAIL], "repeated"),
        ({"thread": said(DONE, DONE, ANSWER)}, [MAIL], "repeated"),
        ({"thread": [*said(DONE), Shown("Working…", ["Stop"])]}, [MAIL], "unended"),
        ({"thread": [Shown("Run this action?", ["Approve"]), *said(ANSWER)]}, [MAIL], "unended"),
        ({"paid_turns": [(0, CRASH - 1), (0, CRASH + 1)]}, [MAIL], ""),
        ({"paid_turns": [(0, CRASH + 2), (0, CRASH + 4)]}, [MAIL], "paid_twice"),
        (NO_CHANGE | {"thread": said("Slack didn't answer. Try again.")}, [], "lost"),
        (NO_CHANGE | {"way": "huddle", "thread": said("I'm attending this huddle.")}, [], "unended"),
        (NO_CHANGE | {"way": "webhook", "asker": MUTED}, [POST], "unauthorised"),
        (NO_CHANGE | {"lines": 3, "thread": said(f"{ANSWER} Line 0:", "Line 1:", "Line 2:")}, [], ""),
        (NO_CHANGE | {"lines": 3, "thread": said(f"{ANSWER} Line 0:", "Line 2:", "Line 1:")}, [], "disordered"),
        ({"way": "webhook", "aim": ("task", "own-p0"), "thread": []}, [], "unended lost without_effect"),
    ],
)
def test_the_checker_tells_one_miss_from_another(changed, effects, findings):
    request = replace(APPROVED, **{"presses": [YES], "thread": said(DONE, ANSWER)} | changed)

    found = check(Evidence([request], effects, crashes=[CRASH]))

    assert [name for name, cases in vars(found).items() if isinstance(cases, list) and cases] == findings.split()
    assert found.is_a_miss == (findings not in ("", "unknown"))


@pytest.mark.parametrize(("text", "is_lost"), [("tok1x", False), ("tok2x", True)])
def test_a_post_may_be_unknown_if_slack_left_that_one_in_doubt(text, is_lost):
    request = replace(APPROVED, aim=("post", "room-p0"), thread=said(UNKNOWN))

    found = check(Evidence([request], [], left_in_doubt=[("room-p0", text)]))

    assert bool(found.lost) == is_lost


def test_the_checker_reads_the_automations_and_the_readiness():
    listed = ["a: on, webhook, by P0.", "b: off, webhook, by P0. Its author no longer has an active account."]

    found = check(Evidence([], [], automations=listed, ready_on_a_full_disk=[503, 200]))

    assert (found.turned_off, found.untrue) == (listed[1:], ["/readyz gave 200 on a full disk"])
