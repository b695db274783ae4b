"""Editing a passage, Undo, and what assignees hear."""

import pytest

from bot.errors import Problem
from bot.tools.workspace.passages import edited, taken_back
from tests.harness.model import call


def content(office):
    rows = office.query("SELECT content FROM document_versions ORDER BY number DESC")
    return rows[0][0] if rows else None


def edit(old, new, project="general"):
    return call("docs_edit", project=project, title="Plan", old=old, new=new)


def write(text, project="general"):
    return call("docs_write", project=project, title="Plan", content=text)


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("a teh b", "teh", "the", "a the b"),
        ("a very b", "very ", "", "a b"),
        ("one\r\ntwo\r\nthree", "two\n", "2\nzwei\n", "one\r\n2\r\nzwei\r\nthree"),
        ("It’s “done” — now", 'It\'s "done" - now', "Over", "Over"),
        ("x\n\nthe  big\u00a0\ncat\n\ny", " the big cat ", " a dog ", "x\n\na dog\n\ny"),
        ("cafe\u0301 au lait", "café", "thé", "thé au lait"),
        ("one", "", "two", "one\ntwo"),
        ("one\n", "", "two", "one\ntwo"),
        ("a.c abc", "a.c", r"\1", r"\1 abc"),
    ],
)
def test_a_passage_is_found_as_it_is_typed(text, old, new, expected):
    assert edited(text, old, new) == (expected, 1)


@pytest.mark.parametrize(
    ("text", "old", "new", "refusal"),
    [
        ("concatenate", " cat ", "", "isn't there"),
        ("café", "cafe", "", "isn't there"),
        ("aaa", "aa", "", "more than once"),
        ("it’s it’s", "it's", "", "more than once"),
        ("ab", "a", "x" * 100_000, "too long"),
    ],
    ids=lambda value: value[:12],
)
def test_an_unclear_edit_is_refused(text, old, new, refusal):
    with pytest.raises(Problem, match=refusal):
        edited(text, old, new)


def test_all_replaces_every_spelling():
    assert edited("it's it’s", "it's", "x", everywhere=True) == ("x x", 2)


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ("one 2 three", "one two three"),
        ("zero one 2 three", "zero one two three"),
        ("one 2 three four", "one two three four"),
        ("one 22 three", None),
        ("one II three", None),
    ],
)
def test_taking_back_spares_later_changes(now, expected):
    assert taken_back("one two three", "one 2 three", now) == expected


@pytest.mark.both_databases
async def test_an_edit_and_its_undo_keep_a_colleagues_words_and_marks(office):
    made = await office.dm(office.ravi, "write it", write("Launch on Monday.\nBudget: 5."))
    mine = await office.mention(office.priya, office.general, "fix it", edit("Monday", "Friday"))
    assert "changed “Monday” to “Friday”" in mine.text
    assert office.query("SELECT author FROM document_versions WHERE number = 2") == [(None,)]
    await office.dm(office.ravi, "raise it", edit("5", "7"))

    await office.restart()
    assert "Only the person who asked" in await office.press_in_vain(office.ravi, mine.only, "Undo")
    told = await office.press(office.priya, mine.only, "Undo")

    assert content(office) == "Launch on Monday.\nBudget: 7."
    assert "kept the later changes" in told.only.plain and "Undo" not in told.buttons
    assert "Undone: 1 change" in mine.only.plain
    refused = (await office.press(office.ravi, made.only, "Undo")).only.plain
    assert refused.startswith("Not undone: ") and "has been changed since" in refused
    # In a DM that answer is the only report.
    assert made.only.plain.endswith("You pressed Undo.") and "Undo" not in made.buttons


@pytest.mark.both_databases
async def test_undo_takes_back_a_whole_request_across_projects(office):
    await office.project(office.priya, "mine")
    await office.dm(office.priya, "tasks_create project=general title=Logo")
    turns = write("a b", "mine"), edit("a", "c", "mine"), edit("", "d", "mine")
    answer = await office.dm(office.priya, "do it", call("tasks_update", task="general-1", title="Icon"), *turns)
    assert content(office) == "c b\nd"
    await office.dm(office.ravi, "tasks_update task=general-1 status=done")

    told = await office.press(office.priya, answer.only, "Undo")

    assert not told.cards and content(office) is None
    assert office.query("SELECT title, status, author FROM tasks") == [("Logo", "done", office.priya.id)]


async def test_a_guess_is_a_read_and_small_edits_add_up_to_a_card(office):
    await office.project(office.priya, "mine")
    parts = [letter * 400 for letter in "abc"]
    await office.dm(office.priya, "write it", write(" ".join(parts), "mine"))

    guessed = await office.mention(office.priya, office.general, "guess", edit("salary", "x", "mine"))
    assert guessed.in_(office.general).only.plain == "I've answered you in a DM."
    assert "isn't there" in guessed.in_(office.slack.dm(office.priya)).text

    card = (await office.dm(office.priya, "trim it", *(edit(each, "", "mine") for each in parts[:2]))).cards.only
    assert "removes about 800" in card.plain and parts[1] in content(office)
    await office.press(office.priya, card, "Approve")
    assert content(office).strip() == parts[2]


async def test_what_restricts_writing_a_document_restricts_editing_it(office):
    await office.dm(office.priya, "write it", write("one"))
    typed = "docs_edit project=general title=Plan old=one new=two"

    await office.slash(office.maya, "grant set workspace docs_write ask")
    assert "need approval" in (await office.dm(office.priya, typed)).cards.only.plain
    await office.slash(office.maya, "rule add never docs_write project:general")
    assert "forbids this" in (await office.dm(office.priya, typed)).text
    assert content(office) == "one"


@pytest.mark.both_databases
async def test_an_assignee_hears_of_each_change_and_of_its_undo(office):
    ravi = office.slack.dm(office.ravi)
    await office.dm(office.priya, "tasks_create project=general title=Logo assignee=Ravi notes=Blue")
    assert (await office.dm(office.ravi, "tasks_update task=general-1 due=2999-01-01")).only

    moved = await office.dm(office.priya, "tasks_update task=general-1 due=2999-01-04")
    assert "Priya Nair moved your task general-1 “Logo” to Fri 2999-01-04." in moved.in_(ravi).only.plain
    assert "Updated general-1 “Logo”: due Fri 2999-01-04" in moved.text
    given = await office.dm(office.priya, "tasks_update task=general-1 assignee=Maya")
    assert "gave your task general-1 “Logo” to Maya Chen" in given.in_(ravi).only.plain
    back = await office.press(office.priya, given.with_button("Undo").only, "Undo")
    assert "assigned you general-1" in back.in_(ravi).only.plain

    before = office.query("SELECT * FROM tasks")
    card = (await office.dm(office.priya, "tasks_delete task=general-1")).only
    assert "deleted your task general-1" in (await office.press(office.priya, card, "Approve")).only.plain
    assert "brought back your task" in (await office.press(office.priya, card, "Undo")).in_(ravi).only.plain
    assert office.query("SELECT * FROM tasks") == before


@pytest.mark.slow
async def test_sixty_changes_are_one_message_and_one_undo(office):
    await office.slash(office.maya, "limit set steps 200")
    first, *rest = (call("tasks_create", project="general", title=f"Job {n}", assignee="Ravi") for n in range(60))
    made = await office.dm(office.priya, "add them", sum(rest, first), "Done.")
    assert made.in_(office.slack.dm(office.ravi)).only.plain.count("assigned you") == 60

    told = await office.press(office.priya, made.with_button("Undo").only, "Undo")

    assert office.tasks() == []
    assert told.in_(office.slack.dm(office.ravi)).only.plain.count("deleted your task") == 60
