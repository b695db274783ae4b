"""No write or deletion destroys work that its author had not seen."""

import pytest

from bot.tools.workspace.differences import text_changes
from tests.harness.model import call, task

READ = call("docs_read", project="general", title="Plan")
LONG = "".join(f"Paragraph {number} says something about item{number}.\n" for number in range(1000))


def write(content):
    return call("docs_write", project="general", title="Plan", content=content)


def versions(office):
    return [content for (content,) in office.query("SELECT content FROM document_versions ORDER BY number")]


async def saves(office, person, content):
    """As someone does who has just read it."""
    await office.dm(person, "docs_read project=general title=Plan")
    assert "Saved" in (await office.dm(person, "save this", write(content))).text


def last_results(office):
    return office.model.prompts[-1].results


@pytest.mark.both_databases
async def test_a_model_that_has_not_seen_the_latest_version_gets_a_conflict_and_mends_it(office):
    await saves(office, office.ravi, "One")

    await office.dm(office.priya, "blind", write("Mine"), READ + write("Mine too"))
    assert ["have not read" in each for each in last_results(office)] == [True, False, True]

    await saves(office, office.ravi, "One. Two")
    mended = await office.dm(office.priya, "add mine", write("One. Mine"), READ, write("One. Two. Mine"), "Added.")

    assert "has changed since you read it" in last_results(office)[0]
    assert mended.text == "Added.\n✓ Saved “Plan” in general as version 3."
    assert versions(office) == ["One", "One. Two", "One. Two. Mine"]


async def test_a_save_between_the_plan_and_the_commit_is_kept(office):
    await saves(office, office.priya, "One")
    # The first write of the call's commit is its claim, so this stands for a save just before it.
    office.query(
        """CREATE TRIGGER race AFTER UPDATE ON calls WHEN new.state = 'running'
           BEGIN UPDATE documents SET latest = 2; UPDATE tasks SET notes = 'Theirs'; END"""
    )
    await office.dm(office.priya, "tasks_create project=general title=Logo")

    for typed in ("docs_write project=general title=Plan content=Two", "tasks_update task=general-1 notes=Mine"):
        office.query("UPDATE documents SET latest = 1")
        office.query("UPDATE tasks SET notes = ''")
        assert "has just been changed" in (await office.dm(office.priya, typed)).text
    assert (versions(office), office.query("SELECT notes FROM tasks")) == (["One"], [("Theirs",)])


async def test_a_large_loss_takes_a_card_and_a_small_edit_does_not(office):
    await saves(office, office.ravi, LONG)
    edited = LONG.replace("item7.", "the launch.")

    small = await office.dm(office.priya, "edit", READ, write(edited))
    card = (await office.dm(office.priya, "again", write(edited[:3000] + "[其余不变]"))).cards.only

    assert (small.cards, versions(office)) == ([], [LONG, edited])
    assert "This removes about 4" in card.plain and "- Paragraph 80 says" in card.plain
    assert card.buttons[:3] == ["Approve", "Deny", "Deny with note"] and "Allow for this task" not in card.buttons

    await saves(office, office.ravi, edited + "Late news.")
    again = (await office.press(office.priya, card, "Approve")).cards.only
    assert "changed since you last saw it" in again.plain and len(versions(office)) == 3
    await office.press(office.priya, again, "Approve")
    assert versions(office)[3].endswith("[其余不变]")


@pytest.mark.both_databases
async def test_a_tasks_fields_are_not_replaced_unseen(office):
    def update(**fields):
        return call("tasks_update", task="general-1", **fields)

    theirs = "Ask legal first. " * 20
    await office.dm(office.ravi, "make them", [task(f"T{n}", notes=theirs)[0] for n in range(6)])

    await office.dm(office.priya, "go", update(status="done"), call("tasks_list", status="all"), update(notes="Mine"))
    assert ["Conflict" in each for each in last_results(office)] == [False, False, True]

    await office.dm(office.ravi, "tasks_update task=general-1 due=2999-01-01")
    whole = call("tasks_list", task="general-1")
    await office.dm(office.priya, "on", update(title="New"), update(due="2999-02-02"), whole, update(notes="Mine"))
    assert ["Conflict" in each for each in last_results(office)] == [False, True, False, False]
    assert theirs.strip() in last_results(office)[2]
    [(title, due, notes)] = office.query("SELECT title, due, notes FROM tasks WHERE number = 1")
    assert (title, str(due), notes) == ("New", "2999-01-01", "Mine")


async def test_a_deletion_asks_again_once_the_task_is_rewritten(office):
    await office.dm(office.ravi, f"tasks_create project=general title=Old notes={'word ' * 900}")
    card = (await office.dm(office.priya, "tasks_delete task=general-1")).cards.only
    await office.dm(office.ravi, f"tasks_update task=general-1 notes={'word ' * 900}and more")

    again = (await office.press(office.priya, card, "Approve")).cards.only
    assert (office.tasks(), "- notes: word" in again.plain) == (["Old"], True)
    await office.press(office.priya, again, "Approve")
    assert office.tasks() == []


async def test_one_title_for_two_people_is_two_cards_and_a_long_title_is_kept_whole(office):
    report = "bug: " + "it breaks " * 60 + "\n  at line 2"
    await office.dm(office.priya, "file it", task(report), task("Short", notes="Kept"))
    await office.dm(office.priya, "retitle it", call("tasks_update", task="general-2", title=report))
    assert office.query("SELECT length(title), notes FROM tasks") == [(500, report), (500, f"{report}\n\nKept")]

    await office.slash(office.maya, "agent set mode ask")
    for who, due in [("ravi", "today"), ("maya", "today"), ("ravi", "tomorrow")]:
        await office.dm(office.priya, f"tasks_create project=general title=Review assignee=@{who} due={due}")
    assert office.query("SELECT state FROM approvals ORDER BY id") == [("withdrawn",), ("waiting",), ("waiting",)]


@pytest.mark.both_databases
async def test_what_a_search_rules_out_in_a_private_project_stays_private(secretive):
    office, nothing = secretive, call("docs_search", query="layoffs")
    await office.dm(office.priya, "docs_write project=general title=Menu content=pastries")

    in_channel = await office.mention(office.priya, office.launch, "look", nothing, "None.")
    asked_for = await office.dm(office.priya, "find pastries", call("docs_search", query="pastries"), task("Order"))
    probed = await office.dm(office.priya, "look", nothing, task("No layoffs in board"))

    assert in_channel.in_(office.launch).text == "None."
    assert (asked_for.cards, office.tasks()) == ([], ["CANARY", "Order"])
    assert "the project board" in probed.cards.only.plain


def test_a_long_documents_difference_names_its_lines():
    assert text_changes(LONG, LONG.replace("Paragraph 7 ", "Part 7 ")).splitlines() == [
        "- Paragraph 7 says something about item7.",
        "+ Part 7 says something about item7.",
    ]


async def test_a_short_document_that_is_cut_by_a_third_takes_a_card(office):
    await saves(office, office.ravi, LONG[:3000])

    told = await office.dm(office.priya, "fix the typo", READ, write(f"{LONG[:2000]} [rest unchanged]"))

    assert "This removes about" in told.cards.only.plain
    assert versions(office) == [LONG[:3000].strip()]
