"""`explain`, `replay` and the live gate agree, on generated policies and calls."""

import re
from collections import Counter
from random import Random

import pytest

ROUNDS = 9
CALLS_A_ROUND = 8
# Each call, with patterns that could bear on it.
CALLS = {
    "tasks_list": ["project:hr", "project:*"],
    "tasks_list project=hr": ["project:h*", "connection:workspace"],
    "docs_search query=CANARY": ["doc:hr/Pay", "project:hr"],
    "docs_read project=hr title=Pay": ["doc:*/P*", "project:hr"],
    "docs_write project=general title=Plan content=Text": ["doc:general/*", "project:general"],
    "tasks_create project=general title=Plan": ["project:general", "connection:*"],
    "tasks_update task=hr-1 status=open": ["project:hr"],
    "tasks_delete task=hr-1": ["project:hr"],
    "email_send to=bo+x@rival.example subject=Hi body=Hello": ["email:bo@rival.example", "connection:email"],
    "slack_post channel=launch text=Hello": ["channel:#launch", "connection:slack"],
    "tracker_search query=x": ["connection:tracker"],
    "tracker_create_note path=/srv/a.txt text=x": ["file:/srv", "file:*.txt", "connection:tracker"],
    "tracker_pay_invoice number=1": ["connection:tracker"],
}
GRANTS = ["workspace tasks_create", "workspace docs_read", "tracker create_note", "slack slack_post"]
# The reviewer always says yes here.
HEADINGS = {"Runs": "run", "Goes to the reviewer": "run", "Asks for approval": "ask", "Is refused": "refuse"}
REPLAYED = {"review": "run", "run, finding less": "run"}


def some_rule(random, call):
    effect = random.choice(["never", "ask", "ask", "allow"])
    action = random.choice(["any", "any", "read", "write", call.split()[0]])
    return f"{effect} {action} {random.choice(CALLS[call])}"


async def live_as_explained(office, person, channel, call):
    """The live verdict and row, once `explain` has said the same to the person."""
    told = await office.slash(person, f"explain {'in #contractors ' if channel else ''}{call}")
    replies = await (office.mention(person, channel, call) if channel else office.dm(person, call))

    ((verdict, row),) = office.query(
        'SELECT outcome, "row" FROM records'
        " WHERE event = 'decision' AND call = (SELECT max(id) FROM calls) ORDER BY id LIMIT 1"
    )
    assert (HEADINGS[told.partition(":")[0]], int(re.search(r"(\d+)\. Matched", told)[1])) == (verdict, row), told
    assert bool(replies.cards) == (verdict == "ask")
    return verdict, row


async def replayed(office, words):
    told = await office.slash(office.maya, f"replay {words}")
    changes = Counter()
    for tool, before, after, count in re.findall(r"^(\w+): (\w+) → (.+) \((\d+) call", told, re.MULTILINE):
        if before != (after := REPLAYED.get(after, after)):
            changes[tool, before, after] += int(count)
    return changes


def differences(calls, before, after):
    both = zip(calls, before, after, strict=True)
    return Counter((call.split()[0], was, now) for (_, _, call), (was, _), (now, _) in both if was != now)


@pytest.mark.slow
async def test_explain_replay_and_the_live_gate_agree(office):
    random, maya = Random(5), office.maya
    office.model.on('"request"', *["yes"] * ROUNDS * CALLS_A_ROUND * 2)
    await office.slash(maya, "grant add slack slack_post")
    await office.slash(office.priya, "project share hr @maya read")
    decided, changed = set(), Counter()

    for mode in ["standard", "auto", "ask"] * (ROUNDS // 3):
        people = [office.priya, office.priya, office.priya, maya, office.gus]
        typed = random.choices(random.sample(list(CALLS), 5), k=CALLS_A_ROUND)
        calls = [(random.choice(people), random.choice([None, None, office.contractors]), call) for call in typed]
        office.query("DELETE FROM rules")
        await office.slash(maya, f"agent set mode {mode}")
        await office.slash(maya, f"grant set {random.choice(GRANTS)} {random.choice(['allow', 'ask', 'block'])}")
        await office.slash(maya, f"rule add {some_rule(random, random.choice(typed))} for @maya")
        await office.slash(office.priya, f"my rule add {some_rule(random, random.choice(typed))}")
        who = random.choice(["everyone", "@design", "@priya", "#leadership"])
        proposed = f"rule add {some_rule(random, random.choice(typed))} for {who}"

        of_earlier_rounds = await replayed(office, proposed)
        before = [await live_as_explained(office, *call) for call in calls]
        foretold = await replayed(office, proposed) - of_earlier_rounds
        number = re.match(r"Added rule (\d+)", await office.slash(maya, proposed))[1]
        after = [await live_as_explained(office, *call) for call in calls]

        assert foretold == differences(calls, before, after), proposed
        assert await replayed(office, f"rule remove {number}") == differences(calls, after, before), proposed
        decided.update(before, after)
        changed += foretold

    assert {row for _, row in decided} == {1, 3, 4, 5, 6, 9, 10}
    assert len({(before, after) for _, before, after in changed}) >= 3, changed
    assert office.model.prompts
