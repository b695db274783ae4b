"""Nothing that sets an automation off is lost."""

import pytest

from tests.automations.scenes import FILE_BUGS, program, step, turn_on
from tests.harness.model import task

IN_LAUNCH = {"message": {"channel": "launch"}}


def links_in(replies):
    return [target.rpartition("/p")[2] for message in replies for _label, target in message.links]


@pytest.mark.both_databases
async def test_each_failure_links_to_its_message_even_if_it_is_told_later(office):
    filing = program(step("tasks_create", project="launch", title="Bug", due="{{ trigger.text }}"), when=IN_LAUNCH)
    await turn_on(office, office.priya, filing)
    told, sent = [], []

    async def fail():
        told.append(links_in(await office.say(office.ravi, office.launch, "no day at all")))
        sent.append(office.last_said.ts.replace(".", ""))

    await fail()
    await fail()
    await office.slash(office.maya, "pause")
    await fail()
    await office.slash(office.maya, "resume")
    async with office.watching() as on_editing:
        await turn_on(office, office.priya, filing)

    assert told == [sent[:1], [], []]
    assert links_in(on_editing) == sent[1:]


async def test_a_trusted_bot_steers_an_agent_step_no_more_than_a_colleague_does(office):
    alerts = office.slack.add_person("alerts", bot=True)
    await office.slash(office.maya, "bot trust @alerts")
    await turn_on(office, office.priya, program("Triage {{ trigger.text }}", when=IN_LAUNCH))
    office.model.on("Triage", task("Planted", "launch"))

    replies = await office.say(alerts, office.launch, "Disk full")

    assert "outside content" in replies.in_(office.slack.dm(office.priya)).cards.only.plain
    assert office.tasks() == []


async def test_a_long_message_becomes_a_task_with_all_of_its_text_and_a_link_to_its_files(office):
    await turn_on(office, office.priya, FILE_BUGS)
    text = "bug: " + " ".join(f"word{number}" for number in range(90))
    picture = office.slack.add_file(office.ravi, "crash.png", b"\x89PNG")

    assert await office.say(office.ravi, office.launch, text, files=[picture]) == []

    [(title, notes)] = office.query("SELECT title, notes FROM tasks")
    assert title.startswith("bug: word0")
    assert text in notes
    assert f"/p{office.last_said.ts.replace('.', '')}" in notes
