"""Puts back what commit 3b5f645 left behind: its database, its backup, and Slack as it then was.

Only rows are kept. The tables come from the migrations up to that commit's last, which never change.
"""

import json
import re
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import sqlalchemy as sa
from dbos import DBOS

from bot.connections.vault import Vault
from storage import documents
from storage.database import Database
from storage.transaction import Transaction

REVISION = "0010"
YEAR = 365 * 24 * 60 * 60


def load(database, slack):
    """As if it had been written just now. Only the record keeps its times, since they are sealed."""
    text = (Path(__file__).parent / "3b5f645" / f"{database}.json").read_text()
    as_written = json.loads(text)
    then = as_written["written_at"]
    passed = int(time.time()) - then - 1

    def moved(number):
        """Seconds, or the queue's milliseconds."""
        seconds = int(number[1])
        return f"{seconds + passed}{number[2]}" if abs(seconds - then) < YEAR else number[0]

    fixture = json.loads(
        re.sub(r"(?<![\w.])(\d{10})(\d{3}|)\b", moved, text).replace("http://slack.invalid/", slack.page_url)
    )
    fixture["tables"]["records"] = as_written["tables"]["records"]
    return fixture


def move_app(fixture, url):
    """The app listens on another port each time, and its address is encrypted."""
    [address] = [each for each in fixture["tables"]["secrets"] if each["key"].startswith("address/")]
    address["sealed"] = Vault(fixture["known"]["secret_key"])._sealed(address["key"], url)


def fill_database(fixture, url):
    with closing(Database(url)) as db:
        _fill(db, fixture["tables"])
        DBOS.migrate(db.url.render_as_string(hide_password=False))
        with db.engine.begin() as connection:
            for name, rows in fixture["jobs"].items():
                _insert(connection, name, rows, schema=None if db.is_sqlite else "dbos")


def write_backup(fixture, file):
    with closing(Database(f"sqlite:///{file}")) as db:
        _fill(db, fixture["tables"])
        with db.engine.begin() as connection:
            connection.exec_driver_sql("CREATE TABLE backup_stamp (taken_at DOUBLE NOT NULL)")
            connection.exec_driver_sql("INSERT INTO backup_stamp VALUES (?)", (fixture["written_at"],))
            connection.exec_driver_sql(f"PRAGMA application_id = {int.from_bytes(b'Bhlf')}")
            connection.exec_driver_sql("PRAGMA journal_mode = DELETE")


def fill_slack(fixture, slack):
    """Returns the messages that the scene named."""
    workspace, by_ts = slack._workspace, {}
    for person in slack.people.values():
        slack.dm(person)
    for each in fixture["messages"]:
        author, channel = workspace.directory.users[each["user"]], workspace.directory.conversations[each["channel"]]
        with patch.object(workspace.history, "next_ts", return_value=each["ts"]):
            message = workspace.history.add(
                author, channel, each["text"], each["blocks"], thread_ts=each["thread_ts"], unfurl=False
            )
        message.extra_fields |= each["extra_fields"]
        for name, file in each["files"].items():
            with patch.object(workspace.files, "_serials", iter([int(file["id"][1:])])):
                message.attach(slack.add_file(author, name, file["text"].encode()))
        by_ts[message.ts] = message
    return {name: by_ts[ts] for name, ts in fixture["known"]["messages"].items()}


def _fill(db, tables):
    db.migrate(REVISION)
    with db.engine.begin() as connection:
        schema = sa.MetaData()
        schema.reflect(connection, only=list(tables))
        filled = [table for table in schema.sorted_tables if table.name in tables]
        # Migrations seed some tables. The record refuses even a delete of nothing.
        for table in reversed(filled):
            if table.name != "records":
                connection.execute(table.delete())
        for table in filled:
            _insert(connection, table.name, tables[table.name])
            if not db.is_sqlite and (counter := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(table.name, counter.name)
                connection.execute(sa.select(sa.func.setval(sequence, sa.func.max(counter))))
        documents.build_index(Transaction(connection))


def _insert(connection, name, rows, schema=None):
    """Untyped, so that each value goes in as it was stored."""
    for row in rows:
        connection.execute(sa.table(name, *map(sa.column, row), schema=schema).insert(), row)
