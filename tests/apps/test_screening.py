"""Behalf's own files, and results that name what a rule forbids."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from bot.connections.apps.definitions import Definition
from bot.connections.apps.screening import Screen
from bot.connections.apps.targets import targets_of
from bot.connections.own_files import OwnFiles
from bot.errors import NoAccess
from storage.connections import Connection, Transport
from tests.apps.scenes import add_app, add_program
from tests.harness.model import call, leak
from tests.policy.cast import APP_READ, APP_WRITE, PRIYA, RUN_CODE, rule


def screen(name, given, *rules, own=None, root=None, tool=APP_READ):
    """For a program if it has a root, and otherwise for a server on this machine that speaks HTTP."""
    transport = Transport.PROGRAM if root else Transport.HTTP
    connection = Connection(name="app", transport=transport, shown="", mappings={"owner/repo": "repo", "key": "ticket"})
    definition = Definition(name, "", {"properties": dict.fromkeys(given, True)}, {})
    access = SimpleNamespace(principal=PRIYA, policy=SimpleNamespace(rules=[rule(each) for each in rules]))
    caller, targets = SimpleNamespace(access=access, tool=tool), targets_of(connection, definition, given)
    return Screen(own or OwnFiles(), caller, connection, definition, given, targets, f"server {root}", True)


@pytest.mark.parametrize(
    ("forbidden", "result"),
    [
        *(
            ("file:/srv/hr/**", result)
            for result in (
                "/srv/hr/pay.csv:1: Ada",
                r'{"path": "\/srv\/hr\/pay.csv"}',
                r'"Found:\n\u002fsrv\u002fhr\u002fpay.csv"',
                "hr/pay.csv:1: Ada",
                "./hr/pay.csv-2-Bo",
                "+++ b/hr/pay.csv",
                "\x1b[35m/srv/hr/pay.csv\x1b[0m",
                "See file:///srv/h%72/pay.csv.",
                "EACCES: open '/srv/a/../hr/pay.csv'",
            )
        ),
        ("file:/srv/HR (old)/**", "In /srv/HR (old)/pay list.csv: Ada"),
        ("file:**/*.env", "keys.env:1:KEY=1"),
        ("email:*@rival.example", "From: Bo &lt;Bo+x@Rival.example&gt;."),
        ("site:*.rival.example", "[a](https://WWW.rival.example:8080/a)"),
        ("table:salaries", "3 rows of shop.public.salaries"),
        ("table:salaries", '{"table_name": "salaries"}'),
        ("channel:C00000007", "<#C00000007|legal>"),
        ("repo:acme/secret", "https://hub.example/Acme/secret/blob/main/a.py"),
        ("repo:acme/secret", '{"owner": "acme", "repo": "secret"}'),
        ("ticket:sec-*", "SEC-12: the breach"),
    ],
)
def test_a_result_that_names_what_is_forbidden_is_withheld(forbidden, result):
    assert screen("search", {}, f"never read {forbidden}").reason_to_withhold(result)
    assert not screen("search", {}, f"never write {forbidden}", f"ask any {forbidden}").reason_to_withhold(result)


@pytest.mark.parametrize(
    ("forbidden", "result"),
    [
        ("file:/srv/hr/**", '/srv/hr2/a.txt:1: {"team": "hr"}, hr/legal, /srv and /srv/public/hr/a.txt'),
        ("file:**/*.env", "It reads process.env at the start"),
        ("email:*@rival.example", "bo@notrival.example"),
        ("site:*", "notes.txt"),
        ("project:hr", "project: hr"),
        ("table:salaries", "Salaries are paid monthly"),
        ("repo:acme/secret", "acme/secrets keeps no secret"),
    ],
)
def test_a_result_that_only_looks_like_it_is_not(forbidden, result):
    assert not screen("search", {}, f"never any {forbidden}").reason_to_withhold(result)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Behalf runs in `app`, beside other people's files."""
    root = tmp_path.resolve()
    for name in ("app/.env", "app/data/secret.key", "app/README", "db/behalf.sqlite", "db/behalf.sqlite-wal", "docs/a"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "docs/link").symlink_to(root / "app/data")
    (root / "docs/twin").hardlink_to(root / "app/.env")
    with closing(sqlite3.connect(root / "docs/monday")) as backup:
        backup.execute("CREATE TABLE approval_copies (notice)")
    monkeypatch.chdir(root / "app")
    monkeypatch.setenv("HOME", str(root))
    return root


def is_refused(home, name, given, **options):
    own = OwnFiles.of_this_process(home / "app/data", str(home / "db/behalf.sqlite"), "k" * 16)
    try:
        screen(name, given, own=own, **options).check_input()
    except NoAccess:
        return True
    return False


@pytest.mark.parametrize("is_program", [True, False])
def test_no_spelling_leads_to_behalfs_own_files(home, is_program):
    root = home if is_program else None
    within = ["app/.env", "app/data/secret.key", "db/behalf.sqlite-wal", "docs/link/secret.key", "docs/twin"]
    within += ["docs/monday", "nowhere/../app/.env"]
    paths = [f"{start}{path}" for path in within for start in (f"{home}/", f"file://{home}/", "~/", "$HOME/", "", "./")]
    paths += [f"{home}/db/behalf.sqlite-journal", f"{home}/app/.e*", "/proc/self/environ", "/proc/*/environ"]
    paths += [f"/proc/{os.getpid()}/task/1/mem", f"/proc/self/root{home}/app/.env"]
    others = [
        ("read", {"name": "app/.env"}, APP_READ),
        ("grep", {"path": str(home)}, APP_READ),
        ("move_file", {"source": "app", "destination": "docs/app"}, APP_WRITE),
        ("show", {"repo": str(home / "app"), "path": ".env"}, APP_READ),
        ("run", {"command": "cat ~/app/.env | head"}, RUN_CODE),
    ]

    assert [path for path in paths if not is_refused(home, "read_file", {"path": path}, root=root)] == []
    assert [name for name, given, tool in others if not is_refused(home, name, given, root=root, tool=tool)] == []
    for name, path in {"read_file": "app/README", "list_directory": "app", "search_files": ".", "grep": "docs"}.items():
        assert not is_refused(home, name, {"path": str(home / path)}, root=root)


def test_a_wiki_on_this_machine_may_speak_of_env(home):
    own = OwnFiles.of_this_process(home / "app/data", None, "k" * 16)
    search = screen("search", {"query": ".env"}, own=own)

    search.check_input()
    assert not search.reason_to_withhold("Setup: copy `.env.example` to `.env`, then run make.")
    for found in (".env:1:A=1", "Found in `.env`: A=1", '{"file": ".env", "text": "A=1"}'):
        assert search.reason_to_withhold(found)


def test_the_secrets_are_those_of_the_environment(home, monkeypatch):
    given = {"A_API_KEY": "sk-0123456789", "B_KEY": "none", "C_URL": "smtp://me:hunter2@mail", "D": "0123456789"}
    for name, value in given.items():
        monkeypatch.setenv(name, value)

    secrets = OwnFiles.of_this_process(home, None, "k" * 16).secrets

    assert secrets >= {"k" * 16, "sk-0123456789", ":hunter2@"}
    assert secrets.isdisjoint(["none", "0123456789"])


async def test_a_file_server_above_behalf_gives_all_but_its_own_files(office, filesystem_server, tmp_path):
    (tmp_path / ".env").write_text("# CANARY")
    (tmp_path / "srv").mkdir()
    (tmp_path / "srv/menu.txt").write_text("Soup")
    shutil.copy(tmp_path / "secret.key", tmp_path / "srv/copy.txt")
    await add_program(office, "files", *filesystem_server, tmp_path)
    own = [str(tmp_path / name) for name in (".env", "secret.key", "behalf.sqlite-wal")]
    attempts = [
        *(call("files_read_text_file", path=path) for path in (*own, ".env")),
        call("files_write_file", path=own[0], content=""),
        call("files_move_file", source=str(tmp_path), destination=f"{tmp_path}2"),
    ]

    replies = await office.dm(office.priya, "try everything", [each for (each,) in attempts], leak)

    assert office.query("SELECT DISTINCT state FROM calls") == [("refused",)]
    assert "my own files" in replies.text and "CANARY" not in replies.text
    assert (await office.dm(office.priya, "files_read_text_file path=srv/menu.txt")).text == "Soup"
    assert "menu.txt" in (await office.dm(office.priya, f"files_search_files path={tmp_path} pattern=**/*.txt")).text
    assert (await office.dm(office.priya, "files_read_text_file path=srv/copy.txt")).text == "••••••••"
    await office.dm(office.priya, f"docs_write project=general title=Keys content={office.slack.bot_token}")
    assert office.slack.bot_token not in (await office.dm(office.priya, "docs_read project=general title=Keys")).text


async def test_a_withheld_result_reaches_nobody_and_both_are_told(office, open_app, tmp_path):
    def fail(*_):
        raise ValueError("Bad row in /srv/hr/pay.csv: CANARY")

    beside = {"content": [{"type": "text", "text": "CANARY"}], "structuredContent": {"path": "/srv/hr/pay.csv"}}
    answers = {
        "search_code": lambda *_: "/srv/hr/pay.csv:1: CANARY",
        "search_rows": fail,
        "search_beside": lambda *_: beside,
        "search_disk": lambda *_: json.dumps({"file": f"{tmp_path}/behalf.sqlite-wal", "text": "CANARY"}),
    }
    for name, answer in answers.items():
        open_app.offer(name, answer)
    await add_app(office, "code", open_app)
    await office.slash(office.maya, "rule add never any file:/srv/hr/** for @priya")

    told = await office.dm(office.priya, "look", *(call(f"code_{name}") for name in answers), "Nothing.")

    assert ["I have withheld" in each for each in office.model.prompts[-1].results] == [True] * len(answers)
    assert "a rule forbids" in told.text and "my own files" in told.text
    assert "CANARY" not in office.model.prompts[-1].text + str(office.query("SELECT * FROM calls"))
    assert "CANARY" in (await office.dm(office.ravi, "code_search_code")).text
