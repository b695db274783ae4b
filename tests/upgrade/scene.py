"""A busy day that ends in `kill -9`. `write.sh` plays it on the old commit, whose modules these imports name."""

import asyncio
import json
import os
import re
import time
from pathlib import Path

import aiohttp
import sqlalchemy as sa

import handlers.app  # noqa: F401  (It brings in every table.)
from storage.base import Base
from tests.api.client import Client
from tests.apps.scenes import invitation, use_token
from tests.automations.scenes import program, start, step, turn_on
from tests.harness.app import FakeApp
from tests.harness.model import call, hang, mail, task
from tests.harness.office import email
from tests.harness.process import free_port
from tests.huddles.scenes import hold, new_task
from tests.mcp_server.scenes import Wire

SECRET_KEY = "the-key-of-the-upgrade-fixture"
JOBS = ("workflow_status", "workflow_input")


async def test_scene(unstarted, tmp_path):
    office = unstarted
    await office.start(BEHALF_PRIVATE_HOSTS="127.0.0.1", BEHALF_PORT=free_port(), BEHALF_SECRET_KEY=SECRET_KEY)
    async with FakeApp("token") as app, aiohttp.ClientSession() as http:
        known = await play(office, app, http)
        office.behalf.kill()
    known["head"] = (await office.behalf.run("audit", "head")).output.strip()
    assert (await office.behalf.run("backup", "saved")).code == 0

    tables, saved = rows_of(office.db.engine), rows_of(sa.create_engine(f"sqlite:///{tmp_path}/saved"))
    # A backup holds the same rows, so the test builds it from these.
    for name, rows in tables.items():
        assert name == "replicas" or sorted(map(comparable, saved.get(name, []))) == sorted(map(comparable, rows)), name
    fixture = {
        "written_at": int(time.time()),
        "known": known | {"secret_key": SECRET_KEY},
        "tables": tables,
        "jobs": unfinished_jobs(office.db.engine),
        "messages": messages_of(office.slack),
    }
    text = one_row_a_line(fixture).replace(office.slack.page_url, "http://slack.invalid/")
    file = Path(os.environ["FIXTURES"], f"{office.db.engine.name}.json")
    await asyncio.to_thread(file.write_text, f"{text}\n")


async def play(office, app, http):
    """Returns what the people and programs of the scene would still know afterwards."""
    slack, maya, priya, ravi = office.slack, office.maya, office.priya, office.ravi
    await office.grant_email()
    properties = {"title": "string", "priority": {"type": "string", "default": "low"}}
    app.offer("create_issue", properties=properties, required=["title"])
    app.offer("whoami", lambda _arguments, account: f"account={account}", read_only=True)
    await office.slash(maya, f"connection add tracker {app.url}")
    await use_token(office, maya, await invitation(office, maya), token := app.token_for("maya"))
    await office.slash(maya, "grant add tracker all for everyone")
    await office.project(priya, "board", "#leadership edit")
    await office.dm(priya, "docs_write project=board title=Budget content=CANARY")
    await turn_on(
        office, priya, program(step("tasks_create", project="general", title="Hooked"), name="hook", when="webhook")
    )
    await turn_on(office, priya, program("Write to Dana", step("tasks_create", project="general", title="Step two")))
    await office.dm(priya, "new")

    office.model.on("Write to Dana", mail("Automated"))
    read_budget = call("docs_read", project="board", title="Budget")
    continued = await office.mention(priya, office.launch, email("Continued"))
    posted = {
        "spoken": await hold(office, (priya, new_task("Spoken"))),
        "share": (await office.mention(priya, office.general, "the budget?", read_budget)).with_button("Share"),
        "offer": (await office.mention(priya, office.launch, email("Offered"))).with_button("Continue in DM"),
        "continued card": (await office.press(priya, continued.only, "Continue in DM")).cards,
        "automation card": (await start(office, priya)).in_(slack.dm(priya)).cards,
        "app card": (await office.dm(maya, "file it", call("tracker_create_issue", title="Typo"))).cards,
    }

    api = Client(office, http, await office.slash(priya, "key create api --decide"))
    api_run = await api.run("mail the press", mail("By API"))
    wire = Wire(office, http)
    mcp_key = await wire.key(ravi)
    assert not (await wire.call(mcp_key, "tasks_create", project="general", title="By MCP")).failed

    def enclosures(name):
        forwarded = [{"is_share": True, "author_id": maya.id, "text": f"Forwarded {name}"}]
        return {"attachments": forwarded, "files": [slack.add_file(ravi, f"{name}.txt", f"File {name}".encode())]}

    await office.mention(ravi, office.launch, "read these", "Read.", **enclosures("earlier"))
    read = office.last_said
    office.model.on("think", task("Before the crash"), hang)
    await slack.say(ravi, slack.dm(ravi), "think")
    await slack.until(lambda: office.model.prompts[-1].request == "think" and office.model.prompts[-1].results)
    await slack.say(ravi, slack.dm(ravi), "sum these up", **enclosures("queued"))
    return {
        "messages": {name: replies.only.ts for name, replies in posted.items()} | {"read": read.ts},
        "app_token": token,
        "api_key": api.token,
        "api_run": api_run["id"],
        "mcp_key": mcp_key,
        "hook_secret": re.search(r"whsec_\S+", await office.slash(priya, "automation show hook"))[0],
    }


def rows_of(engine):
    """Of Behalf's own tables. On SQLite those of the queue lie among them."""
    with engine.connect() as connection:
        tables = {name: read(connection, name) for name in Base.metadata.tables}
    return {name: rows for name, rows in tables.items() if rows}


def unfinished_jobs(engine):
    schema = None if engine.name == "sqlite" else "dbos"
    with engine.connect() as connection:
        tables = {
            name: read(connection, name, schema) for name in JOBS if sa.inspect(connection).has_table(name, schema)
        }
    ids = {each["workflow_uuid"] for each in tables["workflow_status"] if each["status"] in ("ENQUEUED", "PENDING")}
    return {name: [each for each in rows if each["workflow_uuid"] in ids] for name, rows in tables.items()}


def read(connection, name, schema=None):
    """JSON stays the text that is stored, since seals cover that. Nulls are left out."""
    table = sa.Table(name, sa.MetaData(), schema=schema, autoload_with=connection)
    columns = [sa.cast(each, sa.Text) if isinstance(each.type, sa.JSON | sa.Date) else each for each in table.c]
    rows = connection.execute(sa.select(*columns)).mappings()
    return [{name: value for name, value in row.items() if value is not None} for row in rows]


def comparable(row):
    return json.dumps(row, sort_keys=True)


def messages_of(slack):
    channels = [*slack.channels.values(), *map(slack.dm, slack.people.values())]
    shown = [each for channel in channels for each in slack.messages(channel) if not each.visible_to]
    return [
        {
            "channel": each.channel.id,
            **{name: getattr(each, name) for name in ("ts", "user", "thread_ts", "text", "blocks", "extra_fields")},
            "files": {file.name: {"id": file.id, "text": file.data.decode()} for file in each.files},
        }
        for each in sorted(shown, key=lambda each: each.ts)
    ]


def one_row_a_line(value):
    if isinstance(value, dict):
        return "{\n" + ",\n".join(f"{json.dumps(name)}: {one_row_a_line(each)}" for name, each in value.items()) + "\n}"
    if isinstance(value, list):
        return "[\n" + ",\n".join(json.dumps(each, separators=(",", ":")) for each in value) + "\n]"
    return json.dumps(value)
