"""Migration 0014 reads every kind of run and call that commit 3b5f645 could store."""

import json
from contextlib import closing

import pytest
import sqlalchemy as sa

from policy.facts import Mark
from policy.sources import Source
from storage import origins
from storage.content import Quote, Role, SlackFile, Text
from storage.database import Database
from storage.runs import ApprovedStep, Call, Run, UndoStep
from storage.transaction import Transaction
from tests.upgrade import fixture

THREAD, CALLER = origins.ToThread(), origins.ToCaller()
MESSAGE = origins.FromMessage("1.2")
STEP = {"surface": "automation", "firing": "f"}
RUNS = [
    ({"message_ts": "1.2"}, MESSAGE, THREAD, "words"),
    ({"message_ts": "1.2", "surface": "voice"}, MESSAGE, THREAD, "words"),
    ({"message_ts": "1.2", "typed": True}, MESSAGE, THREAD, "command"),
    ({"message_ts": "1.2", "pasted": True}, MESSAGE, THREAD, "transcript"),
    ({"surface": "voice", "reported": True}, origins.FromSpeech(), origins.ToReport(), "words"),
    ({"surface": "inline", "view": "V1"}, origins.FromForm(), origins.ToForm("V1"), "words"),
    ({"surface": "api"}, origins.FromApi(), CALLER, "words"),
    ({"surface": "mcp", "typed": True}, origins.FromClient(None), CALLER, "command"),
    ({"surface": "mcp", "allowlist": "[]"}, origins.FromClient(frozenset()), CALLER, "words"),
    ({"surface": "mcp", "allowlist": '["a"]'}, origins.FromClient(frozenset("a")), CALLER, "words"),
    (STEP, origins.FromStep("f", False), CALLER, "words"),
    (STEP | {"unattended": True, "reply_in": "C1"}, origins.FromStep("f", True), origins.ToCaller("C1"), "words"),
    ({"continues": "00", "typed": True}, origins.Continuation("00"), THREAD, "command"),
    ({}, origins.FromControl(), THREAD, "words"),
]
CALLS = [
    *(({"state": state}, None) for state in ("proposed", "connecting", "waiting", "running")),
    *(({"state": state, "result": 'It "ended".'}, state) for state in ("failed", "denied", "expired")),
    ({"state": "done", "result": ""}, "ran"),
    ({"state": "done", "reason": "The same call was made earlier in this request, and is not repeated."}, "repeat"),
    ({"state": "unknown"}, "in_doubt"),
    ({"state": "refused"}, "bad_input"),
    ({"state": "refused", "row": 4}, "refused"),
    ({"state": "refused", "needs_dm": True}, "needs_dm"),
    ({"state": "expired", "result": "Not run, since no tracker account was connected."}, "no_account"),
    ({"state": "withdrawn", "result": "A newer request replaced this one."}, "replaced"),
    ({"state": "withdrawn", "result": "Slack refused its approval card, so it was not run."}, "card_refused"),
    ({"state": "withdrawn", "result": "Not run, since it waited behind a card that nobody decided."}, "held_back"),
    ({"state": "withdrawn", "result": "Not run, since it waited behind a sign-in."}, "held_back"),
    ({"state": "withdrawn", "result": "The request was stopped."}, "run_ended"),
    ({"state": "withdrawn"}, "run_ended"),
]
SOURCES = [{"kind": "project", "value": "hr", "label": "HR", "mark": "colleague"}]
QUOTE = {"user": "U2", "text": "Hi", "name": None, "role": "chosen", "posted_as": None}
FILE = {"id": "F1", "name": "a.txt", "filetype": "text", "is_clip": False, "media_type": ""}
UNDO = {"tool": "tasks_delete", "input": {}, "sources": SOURCES, "left": {}}
APPROVED = {"targets": None, "flows": [], "pinned": "", "by": "U1"}


def store_as_it_was(connection, table, rows, **usual):
    """Each required column that is not given gets an empty value of its type."""
    columns = sa.inspect(connection).get_columns(table)
    empty = {sa.Boolean: False, sa.JSON: "[]", sa.String: ""}
    required = {
        each["name"]: next((value for kind, value in empty.items() if isinstance(each["type"], kind)), 0)
        for each in columns
        if not each["nullable"]
    }
    for number, (given, *_) in enumerate(rows):
        row = required | usual | given | {name: f"{number:02}" for name in ("id", "key") if name in required}
        connection.execute(sa.table(table, *map(sa.column, row)).insert(), row)


@pytest.mark.both_databases
def test_each_kind_of_run_and_call_gets_its_types(database_url):
    with closing(Database(database_url)) as db:
        db.migrate(fixture.REVISION)
        with db.engine.begin() as connection:
            content = {"sources": json.dumps(SOURCES), "quotes": json.dumps([QUOTE]), "files": json.dumps([FILE])}
            store_as_it_was(connection, "runs", RUNS, surface="dm", status="done", **content)
            steps = {"undo": json.dumps(UNDO), "as_written": json.dumps(APPROVED)}
            store_as_it_was(connection, "calls", CALLS, run="00", **steps)
        db.migrate()
        with db.engine.begin() as connection:
            tx = Transaction(connection)
            runs, calls = tx.all(Run, order_by=[Run.id]), tx.all(Call, order_by=[Call.id])

    read = frozenset([Source("project", "hr", "HR", Mark.COLLEAGUE)])
    assert [(run.origin, run.reply_to, run.kind) for run in runs] == [each[1:] for each in RUNS]
    assert [run.parent for run in runs] == [old.get("continues") or old.get("firing") for old, *_ in RUNS]
    assert (runs[0].quotes, runs[0].files) == ((Quote("U2", "Hi", role=Role.CHOSEN),), (SlackFile(**FILE),))
    assert [call.end_reason for call in calls] == [reason for _, reason in CALLS]
    assert [call.parts for call in calls] == [
        (Text(old["result"], read),) if "result" in old else () for old, _ in CALLS
    ]
    assert (calls[0].undo, calls[0].as_written) == (UndoStep("tasks_delete", {}, read, {}), ApprovedStep(**APPROVED))
