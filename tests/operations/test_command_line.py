"""`behalf --help` and `behalf audit export`."""

import subprocess
import sys
from datetime import UTC, datetime

import pytest


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "handlers", "--help"]

    finished = subprocess.run(command, capture_output=True, text=True, check=True)

    imported = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert "handlers.cli" in imported
    assert not imported & {"aiohttp", "dbos", "pydantic", "pydantic_ai", "slack_sdk", "sqlalchemy"}
    assert all(name in finished.stdout for name in ("demo", "serve", "doctor", "admin", "audit"))


@pytest.mark.both_databases
async def test_the_export_says_who_where_what_and_why_but_holds_no_text(office):
    started = datetime.now(UTC)
    await office.slash(office.maya, "rule add never write project:general for @ravi")
    for person in (office.priya, office.ravi):
        await office.dm(person, "tasks_create project=general title=Confidential")

    records = await office.behalf.records()

    decisions = [each for each in records if each["event"] == "decision"]
    assert [(each["who"], each["surface"], each["what"], each["outcome"]) for each in decisions] == [
        (office.priya.id, "dm", "tasks_create", "run"),
        (office.ravi.id, "dm", "tasks_create", "refuse"),
    ]
    assert decisions[1]["why"] == "An admin's rule forbids this: never write project:general."
    assert (records[0]["event"], records[0]["who"]) == ("policy", office.maya.id)
    assert all(datetime.fromisoformat(each["at"]) >= started for each in records)
    assert "Confidential" not in str(records)
