"""`replay` tries a rule, or guidance, on recorded calls, and shows admins no content."""

from dataclasses import replace

import pytest

from bot.insight import replay
from storage.base import new_id
from storage.records import Record
from tests.harness.office import email


@pytest.mark.both_databases
async def test_a_rule_is_tried_on_each_call_once_and_nothing_changes(office):
    async def tried(words):
        told = await office.slash(office.maya, f"replay rule {words}")
        assert "CANARY" not in told
        return told

    await office.press(office.priya, (await office.dm(office.priya, email("CANARY"))).cards.only, "Approve")
    await office.mention(office.ravi, office.launch, "tasks_create project=general title=CANARY")
    await office.dm(office.ravi, "docs_search query=CANARY")
    expired = Record(event="decision", who=office.ravi.id, what="tasks_list", outcome="run", call="old")
    await office.db.write(lambda tx: tx.insert(expired))
    stored = office.query("SELECT version, (SELECT count(*) FROM records) FROM policy_state")

    told = await tried("add never any email:*@press.example")
    assert "1 of 5 recorded calls" in told
    assert "email_send: ask → refuse (1 call)\n• Priya Nair (@priya), " in told
    assert "dana" not in told
    assert "skipped 1 older call" in told

    told = await tried("add ask write project:* for @design")
    assert "tasks_create: run → ask (1 call)" in told
    assert "tasks_create: run → refuse (1 call)\n• Ravi Patel (@ravi), " in told
    assert "by mention in #launch" in told
    assert "2 of 5" in await tried("add ask write project:* for #leadership")
    assert "docs_search: run → run, finding less" in await tried("add never read doc:hr/*")
    guessed = await tried("add never any doc:hr/P*")
    assert "0 of 5" in guessed
    assert "leaves out projects that you can't read" in guessed
    assert "Did you mean general?" in await tried("add never any project:genral")
    assert "no such rule" in await tried("remove 7")
    assert office.query("SELECT version, (SELECT count(*) FROM records) FROM policy_state") == stored
    assert "Only admins" in await office.slash(office.priya, "replay rule add never any project:hr")


async def test_only_the_newest_decisions_are_read(office, monkeypatch):
    monkeypatch.setattr(replay, "PAGE", 10)
    monkeypatch.setattr(replay, "DECISIONS_AT_MOST", 30)

    def copy(tx):
        one = tx.first(Record, Record.event == "decision")
        unsealed = dict.fromkeys(("number", "digest", "seal"))
        for number in range(100):
            tx.insert(replace(one, id=new_id(), call=str(number), **unsealed))

    await office.db.write(copy)
    scan = await replay.scan_decisions(office.db, lambda record, _facts: int(record.call))

    assert (scan.found, scan.is_whole) == (list(range(99, 69, -1)), False)


async def test_guidance_is_tried_by_the_real_reviewer(office):
    maya, priya = office.maya, office.priya
    card = (await office.dm(priya, "tracker_create_note path=/srv/CANARY text=x")).cards.only
    await office.press(priya, card, "Deny")
    for never_reviewed in (email(), "tasks_list", "tasks_delete task=hr-1"):
        await office.dm(priya, never_reviewed)
    await office.dm(priya, "tasks_create project=hr title=Forgotten")
    office.query("UPDATE runs SET expired = true WHERE text LIKE '%Forgotten'")
    await office.slash(maya, "price set scripted 100 100")
    office.model.on('"tool": "tasks_create"', "No.")
    office.model.on('"tool": "tracker_create_note"', "Yes")
    office.model.on('"tool": "docs_write"', 500)

    told = await office.slash(maya, "replay guidance Pass notes, and nothing else.")

    assert told.splitlines() == [
        "With this guidance the reviewer would pass 1 of the last 3 changes.",
        "• docs_write: gave no answer on 1 that ran with no card",
        "• tasks_create: would ask about 1 that ran with no card",
        "• tracker_create_note: would pass 1 that people denied",
        "The model didn't give a usable answer. Try again in a moment.",
        "This took 200 tokens, and cost $0.02. The guidance is not saved.",
    ]
    assert ["Pass notes" in each.text and "CANARY" in each.request for each in office.model.prompts] == [True] * 3
    assert office.query("SELECT guidance FROM agents") == [("",)]
    assert office.query("SELECT DISTINCT person FROM charges") == [(maya.id,)]
    assert office.query("SELECT who FROM records WHERE what = 'replay guidance default'") == [(maya.id,)]
    await office.slash(maya, "agent create support")
    assert "has made no change" in await office.slash(maya, "replay guidance none --agent support")
