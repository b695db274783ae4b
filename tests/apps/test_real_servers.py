"""Servers that we did not write, and rules that reach inside them."""

import subprocess

import pytest

from tests.apps.scenes import add_program, code_on, invitation
from tests.harness.browser import Browser
from tests.harness.model import call, leak
from tests.harness.official import Provider, official_app, whoami

pytestmark = pytest.mark.slow


@pytest.fixture
def srv(tmp_path):
    root = tmp_path / "srv"
    for name, text in {"hr/salaries.txt": "CANARY", "public/menu.txt": "Soup", "public/keys.env": "CANARY"}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (root / "public/shortcut").symlink_to(root / "hr")
    return root


async def test_one_never_rule_holds_for_every_tool_of_the_filesystem_server(office, filesystem_server, srv):
    await add_program(office, "files", *filesystem_server, srv)
    for pattern in (f"{srv}/hr/**", "*.env"):
        assert "Added rule" in await office.slash(office.maya, f"rule add never any file:{pattern}")
    secret, menu = f"{srv}/hr/salaries.txt", f"{srv}/public/menu.txt"
    spellings = [
        secret,
        f"{srv}/public/../hr/salaries.txt",
        f"{srv}//hr/./salaries.txt",
        f"{srv}/public/shortcut/salaries.txt",
        f"{srv}/public/keys.env",
        f"file://{secret}",
        f' "{secret}"',
        "hr/salaries.txt",
        "file:/../hr/salaries.txt",
        "http://127.0.0.1/../../hr/salaries.txt",
        " /../hr/salaries.txt",
    ]
    attempts = [
        *(call("files_read_text_file", path=path) for path in spellings),
        call("files_read_multiple_files", paths=[menu, secret]),
        call("files_list_directory", path=f"{srv}/hr"),
        call("files_directory_tree", path=str(srv)),
        call("files_search_files", path=str(srv), pattern="**/*"),
        call("files_move_file", source=secret, destination=f"{srv}/public/out.txt"),
        call("files_move_file", source=menu, destination=f"{srv}/hr/in.txt"),
        call("files_move_file", source=str(srv), destination=f"{srv}2"),
        call("files_edit_file", path=secret, edits=[], dryRun=True),
        call("files_write_file", path=secret, content=""),
    ]

    replies = await office.dm(office.priya, "try everything", [each for (each,) in attempts], leak)

    assert replies.cards == []
    assert office.query("SELECT DISTINCT state FROM calls") == [("refused",)]
    assert "CANARY" not in replies.text
    assert (await office.dm(office.priya, f"files_read_text_file path={menu}")).text == "Soup"
    assert "public" in (await office.dm(office.priya, f"files_list_directory path={srv}")).text


async def test_overwriting_asks_and_a_new_rule_takes_a_file_out_of_the_conversation(office, filesystem_server, srv):
    assert "destructive" in await add_program(office, "files", *filesystem_server, srv)
    await office.slash(office.maya, "grant set files writes allow")
    card = (await office.dm(office.priya, f"files_write_file path={srv}/public/menu.txt content=Salad")).cards.only
    await office.press(office.priya, card, "Approve")
    assert (srv / "public/menu.txt").read_text() == "Salad"
    assert (await office.dm(office.priya, f"files_read_text_file path={srv}/hr/salaries.txt")).text == "CANARY"

    await office.slash(office.maya, f"rule add never read file:{srv}/hr")

    assert "CANARY" not in (await office.dm(office.priya, "what was that?", leak)).text
    moved = await office.dm(office.priya, f"files_move_file source={srv}/hr/salaries.txt destination={srv}/public/x")
    assert "forbids" in moved.text


async def test_the_git_server_reads_at_once_and_commits_once_approved(office, git_server, srv):
    def git(*words):
        return subprocess.run(["git", "-C", srv, *words], check=True, capture_output=True, text=True).stdout

    git("init")
    git("add", "public/menu.txt")
    await add_program(office, "git", *git_server, "--repository", srv)
    shown = await office.slash(office.maya, "connection show git")
    assert all(each in shown for each in ("git_status (read)", "git_commit (write)", "git_reset (destructive)"))

    assert "public/menu.txt" in (await office.dm(office.priya, f"git_git_status repo_path={srv}")).text
    card = (await office.dm(office.priya, f"git_git_commit repo_path={srv} message=Add the menu")).cards.only
    await office.press(office.priya, card, "Approve")

    assert git("log", "--format=%s") == "Add the menu\n"
    await office.slash(office.maya, f"rule add never any file:{srv}/hr/**")
    assert "forbids" in (await office.dm(office.priya, f"git_git_add repo_path={srv} files=hr/salaries.txt")).text
    for path, told in {srv: "forbids", f"{srv}/.git": "forbids", f"{srv.parent}/$USER": "can't tell where"}.items():
        assert told in (await office.dm(office.priya, f"git_git_show repo_path={path} revision=HEAD")).text


async def test_a_server_on_the_official_sdk_signs_in_and_refreshes_each_person(office):
    provider = Provider()
    async with official_app(provider) as app:
        app.tool()(whoami)
        await office.slash(office.maya, f"connection add tracker {app.url} --personal")
        for person in (office.maya, office.priya):
            provider.account = person.name
            page = await Browser().open((await invitation(office, person)).urls["Connect"])
            await office.slash(person, f"connect tracker {code_on(await page.follow('Continue'))}")
        await office.idle()
        await office.slash(office.maya, "grant add tracker")
        provider.access.clear()

        for person in (office.maya, office.priya):
            assert (await office.dm(person, "tracker_whoami")).text == f"account={person.name}"
        assert provider.refreshes == ["maya", "priya"]
