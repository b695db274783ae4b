"""Writing an automation, and who can turn it on."""

import re
from textwrap import indent

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bot.automations.program import Program
from bot.automations.reading import read_program
from bot.errors import Problem
from tests.automations.scenes import FILE_BUGS, draft, firings, program, start, step, turn_on
from tests.harness.model import call


@pytest.mark.parametrize(
    "typed",
    [
        f"```yaml{FILE_BUGS}```",
        "\ufeff" + FILE_BUGS.replace("\n", "\r\n"),
        FILE_BUGS.replace('"bug:"', "“bug:”"),
        FILE_BUGS.replace("  ", "\xa0\xa0"),
        FILE_BUGS.replace("file-bugs", "File Bugs"),
        FILE_BUGS.replace('"{{ trigger.text }}"', "{{ trigger.text }}"),
        FILE_BUGS.replace(
            '{project: launch, title: "{{ trigger.text }}"}', "\n      project: launch\n      title: {{ trigger.text }}"
        ),
    ],
)
def test_a_program_as_people_paste_it(typed):
    assert read_program(typed) == read_program(FILE_BUGS)


@pytest.mark.parametrize(
    ("when", "meant"),
    [
        ("\n  schedule: */5 * * * *", {"schedule": "*/5 * * * *"}),
        ("\n  schedule: @daily", {"schedule": "@daily"}),
        ("\n  message:\n    channel: #bugs\n    contains: bug:", {"message": {"channel": "#bugs", "contains": "bug:"}}),
        ("{reaction: {channel: bugs, emoji: :+1:}}", {"reaction": {"channel": "bugs", "emoji": "+1"}}),
    ],
)
def test_text_that_yaml_wants_quoted_is_taken_as_meant(when, meant):
    read = read_program(f"name: job\nwhen: {when}\nsteps:\n- agent: Sum up: {{{{ trigger.date }}}}, briefly")

    assert read.stored() == program("Sum up: {{ trigger.date }}, briefly", when=meant)


def test_text_of_several_lines_is_shown_as_a_block():
    shown = Program(**program("List what is overdue.\n\nBe brief: it's for #launch.")).as_yaml()

    assert shown.endswith("steps:\n  - agent: |-\n      List what is overdue.\n\n      Be brief: it's for #launch.\n")


@given(st.text(" \n\t#:-'\"a\\`“”\xa0é"))
@example("Answer in this form:\n```\ntotal\n```")
@example("“Well begun”")
def test_a_program_is_read_back_as_it_was_shown(text):
    written = Program(name="job", steps=[{"tool": "slack_post", "input": {"text": text}}])

    assert read_program(written.as_yaml()) == written


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("steps:", "step:", "`steps` is missing"),
        (" file-bugs", "", "Line 2: `name` needs text"),
        ('{channel: launch, contains: "bug:"}', "", "Line 3: `channel` is missing"),
        ("contains", "contain", "Line 3: There is no key `contain` here. Did you mean contains?"),
        ("trigger.text", "trigger.txt", "It can use trigger.text"),
        ("trigger.text", "steps.1", "Step 1 can't use {{ steps.1 }}"),
        ("- tool", "- agent: Hello\n    tool", "Line 5: A step has either"),
        ("{message:", '{schedule: "0 9 * * *", message:', "one trigger"),
    ],
)
def test_a_wrong_program_is_explained(old, new, told):
    with pytest.raises(Problem) as refusal:
        read_program(FILE_BUGS.replace(old, new))
    assert told in str(refusal.value)


@pytest.mark.both_databases
async def test_it_starts_off_and_only_its_authors_click_turns_it_on(office):
    async with office.watching() as replies:
        await office.slash(
            office.priya, f"automation create {indent(FILE_BUGS.replace('channel: launch', 'channel: #launch'), '  ')}"
        )
    preview = replies.with_button("Turn on").only
    await office.say(office.ravi, office.launch, "bug: too early")
    assert "is off" in (await office.dm(office.priya, "start it", call("automations_run", name="file-bugs"))).text
    assert "Only the person" in await office.press_in_vain(office.maya, preview, "Turn on")
    assert "Only its author" in await office.slash(office.maya, "automation enable file-bugs")
    assert firings(office) == []

    await office.press(office.priya, preview, "Turn on")
    await office.say(office.ravi, office.launch, "BUG: on time")

    assert office.tasks() == ["BUG: on time"]
    assert "There is no automation" in await office.slash(office.ravi, "automation show file-bugs")
    assert "done" in await office.slash(office.maya, "automation show file-bugs")


async def test_every_step_is_checked_at_once(office):
    refusals = [
        (program(step("tasks_create", project="launch", title="No")), "Step 1: You can read launch but not change it"),
        (program(step("tasks_list"), step("web_fetch", url="example.com")), "Step 2: No admin has granted"),
        (program(step("tasks_list"), reply_in="leadership"), "no channel “leadership”"),
        (program(step("tasks_list"), when={"message": {"channel": "leadership"}}), "no channel “leadership”"),
        (program(step("tasks_list"), reply_in="contractors"), "You can't post in #contractors"),
        (program(step("tasks_lst")), "Did you mean tasks_list"),
        (program(step("tasks_create", project="{{ trigger.date }}", title="x"), unattended=True), "unattended"),
    ]

    for written, told in refusals:
        assert told in (await draft(office, office.ravi, written)).text
        assert office.query("SELECT 1 FROM automations") == []


async def test_any_edit_turns_it_off_and_makes_the_editor_its_author(office):
    await draft(office, office.priya, FILE_BUGS)
    stale = office.slack.bot_messages[-2]
    await turn_on(office, office.priya, FILE_BUGS.replace("bug:", "fault:"))
    assert "has changed since" in await office.press_in_vain(office.priya, stale, "Turn on")
    assert "is taken" in (await draft(office, office.ravi, program(step("tasks_list"), name="file-bugs"))).text

    card = (await draft(office, office.maya, FILE_BUGS)).cards.only
    assert "in place of the one by Priya Nair" in card.plain
    assert "Do you mean to replace it?" in await office.slash(office.maya, f"automation create {FILE_BUGS}")
    assert "is taken" in await office.slash(
        office.ravi, "automation create --replace {name: file-bugs, steps: [agent: Hi]}"
    )
    assert "on, by Priya" in await office.slash(office.maya, "automation list")
    edited = await office.press(office.maya, card, "Approve")
    await office.say(office.ravi, office.launch, "bug: fault: both")

    assert re.search(
        "is now theirs.*'#launch'.*contains: 'fault:'", edited.in_(office.slack.dm(office.priya)).text, re.DOTALL
    )
    assert "in place of a colleague's earlier one" in edited.text
    assert "off, by Maya" in await office.slash(office.maya, "automation list")
    assert office.tasks() == []

    await office.slash(office.priya, f"automation create {FILE_BUGS.replace('file-bugs', 'other')}")
    told = await office.slash(office.maya, f"automation create —replace {FILE_BUGS.replace('file-bugs', 'other')}")
    assert "in place of a colleague's earlier one" in told


async def test_turning_off_withdraws_what_waits(office):
    await office.dm(office.priya, "tasks_create project=launch title=Kept")
    await turn_on(office, office.priya, program(step("tasks_delete", task="launch-1")))
    cards = (await start(office, office.priya)).cards

    async with office.watching():
        await office.slash(office.maya, "automation disable job")

    assert [card.buttons for card in cards] == [[], []]
    assert (firings(office), office.tasks()) == (["stopped"], ["Kept"])


async def test_starting_one_is_for_its_author_and_under_automation_rules(office):
    await turn_on(office, office.priya, program(step("tasks_create", project="launch", title="Ran")))
    assert "no automation “job” of yours" in (await office.dm(office.ravi, "automations_run name=job")).text
    await start(office, office.priya)

    await office.slash(office.maya, "rule add never automations_run automation:job")

    assert "forbids" in (await start(office, office.priya)).text
    assert office.tasks() == ["Ran"]
    await office.slash(office.maya, "rule add never write automation:file-*")
    assert "A rule forbids" in await office.slash(office.priya, f"automation create {FILE_BUGS}")


async def test_a_draft_asks_after_reading_what_the_admins_may_not(office):
    await office.project(office.priya, "board")
    drafting = call("automations_draft", program=program("Whatever it has read"))

    told = await office.dm(office.priya, "look", call("tasks_list", project="board"), drafting)

    assert "where more people can read it" in told.cards.only.plain
    assert office.query("SELECT 1 FROM automations") == []
