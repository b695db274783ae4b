"""A server that is down, slow or huge costs only its own tools."""

import json
import os
import shlex

import psutil
import pytest

from tests.apps.scenes import add_app, add_program, invitation, use_token
from tests.harness import program
from tests.harness.app import hang
from tests.harness.model import call, task


@pytest.fixture
async def impatient(migrated, unstarted):
    await unstarted.start(BEHALF_PRIVATE_HOSTS="127.0.0.1", BEHALF_APP_SECONDS=1.5)
    return unstarted


async def test_a_server_that_is_down_is_named_and_works_again_later(office, shared):
    await shared.go_down()

    replies = await office.dm(office.priya, "both", call("tracker_search") + task("Kept"), "All done!")

    assert "I couldn't reach tracker" in replies.text
    assert office.tasks() == ["Kept"]
    assert "FAIL  Connection tracker" in (await office.behalf.run("doctor")).output
    await shared.come_back()
    assert (await office.dm(office.priya, "tracker_search")).only.plain == "CANARY"


@pytest.mark.parametrize("fault", ["hang", "drop", 500, "error", "endless", "endless events"])
async def test_a_change_without_a_clear_answer_is_unknown_and_is_not_retried(impatient, open_app, fault):
    await add_app(impatient, "tracker", open_app)
    await impatient.slash(impatient.maya, "grant set tracker writes allow")
    open_app.misbehave(fault, on="tools/call")
    create = call("tracker_create_issue", title="Bug")

    replies = await impatient.dm(impatient.priya, "file it", create, create, "Filed!")

    assert "It is unknown whether my attempt to use “create issue” in tracker went through" in replies.text
    assert len(open_app.calls) == 1


async def test_a_slow_read_is_a_plain_failure(impatient, open_app):
    open_app.offer("search", hang, read_only=True)
    await add_app(impatient, "tracker", open_app)

    assert (await impatient.dm(impatient.priya, "tracker_search")).text == "tracker didn't answer within 1.5 seconds."


async def test_a_crash_in_the_middle_of_a_change_leaves_it_unknown(office, open_app):
    open_app.offer("create_issue", hang)
    await add_app(office, "tracker", open_app)
    card = (await office.dm(office.priya, "tracker_create_issue")).cards.only
    await office.slack.click(office.priya, card, "Approve")
    await office.slack.until(lambda: open_app.calls)

    await office.restart()
    await office.idle()

    assert "outcome unknown" in card.plain
    assert len(open_app.calls) == 1


async def test_a_crash_while_connecting_loses_nothing(office, shared):
    card = (await office.dm(office.priya, "tracker_create_issue title=Bug")).cards.only
    shared.methods.clear()
    shared.misbehave("hang", on="tools/list")
    await office.slack.click(office.priya, card, "Approve")
    await office.slack.until(lambda: "tools/list" in shared.methods)

    shared.behave()
    await office.restart()
    await office.idle()

    assert "Approved — done" in card.plain
    assert len(shared.calls) == 1


async def test_of_megabytes_the_model_gets_the_beginning_and_the_person_is_told(office, open_app):
    open_app.offer("search", lambda *_: "x" * 5_000_000, read_only=True)
    await add_app(office, "tracker", open_app)

    replies = await office.dm(office.priya, "look", call("tracker_search"), "Here.")

    assert "I read only a fraction of 1% of the result of “search” in tracker." in replies.text
    assert len(office.model.prompts[-1].text) < 60_000


async def test_a_program_gets_none_of_behalfs_secrets(office):
    (office.behalf.folder / ".env").write_text("ANTHROPIC_API_KEY=sk-CANARY\n")
    await office.restart(BEHALF_SECRET_KEY=None)
    await add_program(office, "local", *program.command())

    environment = json.loads((await office.dm(office.priya, "local_environment")).text)
    folder = (await office.dm(office.priya, "local_cwd")).text

    assert environment.keys() <= {"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LC_CTYPE"}
    assert os.listdir(folder) == []  # noqa: PTH208


async def test_each_person_has_a_program_of_their_own_with_their_own_token(office):
    await add_program(office, "local", *program.command(), options=["--personal", "--token-env", "KEY"], grant=None)
    for person in (office.maya, office.priya):
        await use_token(office, person, await invitation(office, person, "local"), f"key-of-{person.name}")
    await office.slash(office.maya, "grant add local")

    pids = [int((await office.dm(person, "local_pid")).text) for person in (office.maya, office.priya)]

    assert [psutil.Process(pid).environ()["KEY"] for pid in pids] == ["key-of-maya", "key-of-priya"]
    assert (await office.dm(office.ravi, "local_pid")).buttons == ["Use a token"]
    await office.slash(office.priya, "disconnect local")
    await office.slack.until(lambda: not psutil.pid_exists(pids[1]))
    assert psutil.pid_exists(pids[0])
    await office.slash(office.maya, "connection remove local")
    await office.slack.until(lambda: not psutil.pid_exists(pids[0]))


@pytest.mark.parametrize(
    ("tool", "told"), [("crash", "has stopped"), ("endless", "more than 16 MB"), ("junk", "After the junk.")]
)
async def test_a_program_that_misbehaves_is_started_again(office, tool, told):
    await add_program(office, "local", *program.command())

    assert told in (await office.dm(office.priya, f"local_{tool}")).text
    assert (await office.dm(office.priya, "local_echo text=Back")).text == "Back"


async def test_a_program_that_is_stuck_is_replaced(impatient):
    await add_program(impatient, "local", *program.command())
    stuck = int((await impatient.dm(impatient.priya, "local_pid")).text)
    assert "didn't answer" in (await impatient.dm(impatient.priya, "local_sleep")).text

    assert (await impatient.dm(impatient.priya, "local_echo text=Back")).text == "Back"
    await impatient.slack.until(lambda: not psutil.pid_exists(stuck))


async def test_a_program_that_will_not_start_is_not_added_and_the_operator_hears_why(office):
    broken = await office.behalf.run("admin", "connection", "add", "local", "--", "sh", "-c", "echo No licence >&2")
    missing = await office.behalf.run("admin", "connection", "add", "local", "--", "no-such-program")

    assert (broken.code, missing.code) == (1, 1)
    assert "No licence" in broken.output
    assert "can't find the program" in missing.output
    assert "local" not in await office.slash(office.maya, "connection list")


async def test_a_refusal_is_named(office, shared):
    assert "404 Not Found. Is its address" in await office.slash(office.maya, f"connection add other {shared.url}x")
    shared.misbehave(429, on="tools/call")

    assert (await office.dm(office.priya, "tracker_search")).text == "tracker answered 429 Too Many Requests."
    shared.misbehave("error", on="tools/call")
    assert (await office.dm(office.priya, "tracker_search")).text == "No such repository"


async def test_what_a_program_started_ends_with_it(office):
    await add_program(office, "local", "sh", "-c", f"sleep 30 & exec {shlex.join(program.command())}")
    [child] = psutil.Process(int((await office.dm(office.priya, "local_pid")).text)).children()

    await office.slash(office.maya, "connection disable local")

    await office.slack.until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
