"""Cards show things, not ids, and still show every value."""

import json
import random

import pytest

from bot.approvals import drawing
from bot.approvals.faces import face_of
from bot.connections.apps.recall import Answer, EarlierAnswers
from bot.connections.apps.sentences import sentence
from bot.connections.databases.parser import parsed
from bot.slack import blocks
from bot.tools.tool import AppCall, Plan
from policy.facts import Kind, ToolFacts
from tests.approvals.test_stacks import opened
from tests.apps.scenes import add_app, invitation, use_token
from tests.harness.app import FakeApp
from tests.harness.model import call, mail

FILES = json.dumps({"files": [{"id": n, "name": f"Budget {n + 2000} final.xlsx"} for n in range(1, 61)]})


def recalled(*texts, given=None):
    return EarlierAnswers([Answer(given or {}, text, is_read=True) for text in texts])


async def drawn(given, declared, *results):
    async def recall():
        return recalled(*results)

    app = AppCall("", {"properties": dict.fromkeys(declared)}, given, {}, recall)
    tool = ToolFacts("drive_edit", "drive", Kind.WRITE)
    return drawing.in_full(await face_of(tool, Plan("", None, given, in_app=app)))


def offer_files(app):
    app.offer("list_files", lambda *_: FILES, read_only=True)
    app.offer("delete_file", lambda *_: "Gone.", "Only looks at a file.", {"file_id": "integer"})


@pytest.mark.parametrize(
    ("result", "name"),
    [
        ('{"data": {"page": [{"node": {"id": "11", "title": "Budget"}}]}}', "Budget"),
        ('Found 1:\n[{"fileId": 11, "fileName": "Budget", "owner_id": 5}]\nThat is all.', "Budget"),
        ('{"file_id": 11, "name": "Budget"}\n{"file_id": 12, "name": "Plan"}', "Budget"),
        ("- Plan (id: 110)\n- **Budget** (ID: 11)", "Budget"),
        ("11: Budget\n12: Plan", "Budget"),
        ("#11 Budget", "Budget"),
        ("id=11 name=Budget size=3\nid=12 name=Plan size=11", "Budget"),
        ("Name: Plan\nID: 12\nName: Budget\nID: 11", "Budget"),
        ("| id | size | name |\n|---|---|---|\n| 11 | 4 | Budget |", "Budget"),
        ('[{"id": 11, "name": "Budget"}, {"id": 11, "name": "Payroll"}]', ""),
        ('{"id": 3, "name": "Plan", "parent_id": 11}', ""),
        ('{"id": 3, "name": "Plan", "owner": {"id": 11, "name": "Bob"}}', ""),
        ('{"folder_id": 11, "name": "Archive"}', ""),
        ("There are 11 files.", ""),
        ("11 Files were found.", ""),
    ],
)
def test_an_id_gets_the_one_name_that_a_result_gives_it(result, name):
    assert recalled(result).name_of("drive_delete_file", "file_id", "11") == name


def test_a_count_is_no_id_and_two_results_must_agree():
    assert recalled("11: Budget").name_of("drive_trim", "limit", "11") == ""
    assert recalled("11: Budget", "11: Payroll").name_of("drive_delete_file", "file_id", "11") == ""


@pytest.mark.parametrize(
    ("tool", "read", "result", "changes"),
    [
        ("write_file", {"path": "/a"}, "Soup", "- Soup\n+ Salad"),
        ("write_file", {"path": "/a"}, '{"content": "Soup"}', "- Soup\n+ Salad"),
        ("write_file", {"path": "/a"}, '{"size": 4}', ""),
        ("write_file", {"path": "/b"}, "Soup", ""),
        ("write_file", {"path": "/a", "head": 1}, "Soup", ""),
        ("append_file", {"path": "/a"}, "Soup", ""),
    ],
)
def test_an_overwrite_is_compared_only_with_a_whole_reading_of_the_same_thing(tool, read, result, changes):
    assert recalled(result, given=read).against_reading(tool, {"path": "/a", "content": "Salad"}) == changes


@pytest.mark.parametrize(
    ("tool", "given", "words"),
    [
        ("createIssue", {"repo": "a", "title": "Bug”\nin x"}, "Create issue “Bug' in x”"),
        ("hub_put_s3_object", {"key": "a"}, "Put s3 object “a”"),
        ("move", {"from_id": 1, "to_id": 2}, "Move"),
    ],
)
def test_an_apps_call_is_a_sentence(tool, given, words):
    assert sentence(tool, "hub", "its shared access", given) == f"{words} in hub, with its shared access"


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("DELETE FROM orders", "Delete every row of orders"),
        ("UPDATE orders SET n = (SELECT 1 FROM other WHERE x)", "Change every row of orders"),
        (
            "WITH old AS (SELECT id FROM a) DELETE FROM orders WHERE id IN (SELECT id FROM old)",
            "Delete the matching rows of orders",
        ),
        ("INSERT INTO orders (n) VALUES (1), (2)", "Add 2 rows to orders"),
        ("INSERT OR REPLACE INTO orders VALUES (1)", "Add or replace rows of orders"),
    ],
)
def test_a_change_in_sql_is_a_sentence(sql, words):
    assert parsed(sql, "sqlite", writes=True).action == words


async def test_nested_input_is_lines_and_a_pair_is_a_difference():
    given = {"edits": [{"oldText": "a\nb", "newText": "a\nc"}, {"oldText": "x", "newText": ""}], "dryRun": False}
    given |= {"tags": ["p", "q,r"], "Approved_by": "Maya", "file_id": 1, "fileId": ""}
    declared = ["edits", "oldText", "newText", "dryRun", "tags", "file_id", "fileId"]

    assert blocks.text_of(await drawn(given, declared)).splitlines() == [
        *("Edits 1 › Change of text:", "  a", "- b", "+ c", "Edits 2 › Change of text:", "- x"),
        *("Dry run: false", "Tags 1: p", "Tags 2: q,r", '"Approved_by": Maya', '"file_id": 1', '"fileId": empty'),
    ]


async def test_every_value_is_shown_and_none_can_begin_a_line_of_its_own():
    chance, values = random.Random(15), []

    def made(depth):
        if depth and chance.random() < 0.7:
            keys = chance.sample(["a", "old", "new", "text", "\nFAKE", "k" * 130], 3)
            return {key: made(depth - 1) for key in keys} if chance.random() < 0.6 else [made(depth - 1) for _ in keys]
        values.append(f"v{len(values)}v")
        return values[-1] + chance.choice(["", "\nFAKE: 1", "\u2028FAKE", "\rFAKE", "\u202e", "x" * 300])

    for _ in range(100):
        values.clear()
        names = json.dumps([{"id": f"v{n}v", "name": "N”\nFAKE\u202e"} for n in range(30)])
        content = await drawn({"a": made(3)}, ["a", "old", "new", "text", "\nFAKE"], names)
        text = blocks.text_of(content)
        bare = [part for block in content for part in block["elements"] if part["type"] == "rich_text_section"]

        assert all(each in text for each in values) and text == blocks.revealed(text)
        assert "\nFAKE" not in "\n" + blocks.text_of(bare)


@pytest.mark.both_databases
async def test_a_deletion_shows_the_name_from_an_earlier_request_and_sixty_take_one_press(office, open_app):
    offer_files(open_app)
    await add_app(office, "drive", open_app)
    await add_app(office, "other", open_app)
    await office.dm(office.priya, "what is there?", call("drive_list_files"), "Sixty files.")

    card = (await office.dm(office.priya, "delete the 11th", call("drive_delete_file", file_id=11))).cards.only
    elsewhere = (await office.dm(office.priya, "and there", call("other_delete_file", file_id=11))).cards.only
    turn = sum((call("drive_delete_file", file_id=n) for n in range(2, 61)), call("drive_delete_file", file_id=1))

    assert card.plain.startswith("Run this action?\nDelete file “11” in drive") and "Only looks" not in card.plain
    assert "File id: 11\n↳ drive calls this “Budget 2011 final.xlsx”" in card.plain
    assert card.plain.endswith('Tool: drive_delete_file {"file_id": 11}') and "Budget" not in elsewhere.plain

    stack = (await office.dm(office.priya, "delete them all", turn, "Done.")).cards.only
    assert all(f'"{n}" (drive calls it “Budget {n + 2000} final.xlsx”)' in stack.plain for n in range(1, 61))
    form = await opened(office, office.priya, stack, "Leave some out")
    assert "1. Delete file “1” (drive calls it “Budget 2001 final.xlsx”)" in office.slack.values(form)["Run these"]
    await office.slack.dismiss(office.priya, form)
    await office.press(office.priya, stack, "Approve all")
    assert [each.arguments["file_id"] for each in open_app.calls[1:]] == list(range(1, 61))


async def test_a_name_stays_with_those_who_may_read_it_and_the_asker_is_not_told_to_approve(office):
    async with FakeApp("token") as app:
        offer_files(app)
        await add_app(office, "drive", app, personal=True)
        await use_token(office, office.priya, await invitation(office, office.priya, "drive"), app.token_for("priya"))
        await office.slash(office.maya, "approvers set @ravi --not-requester")

        turns = call("drive_list_files"), call("drive_delete_file", file_id=11)
        own = (await office.dm(office.priya, "tidy up", *turns)).with_button("Deny").only
        assert own.plain.startswith("Send this for approval?") and "Budget 2011" in own.plain
        assert "Press Send to approvers" in (await office.dm(office.priya, "yes")).text
        copy = (await office.press(office.priya, own, "Send to approvers")).cards.only

    assert own.plain.startswith("Someone else must approve this") and own.plain.count("Waiting for approval by") == 1
    assert "Press" not in (await office.dm(office.priya, "yes")).text
    assert copy.plain.startswith("Run this action?") and "File id: 11" in copy.plain and "Budget" not in copy.plain


async def test_an_overwrite_is_a_difference_from_the_reading_and_a_long_one_says_that_it_is_cut(office, open_app):
    old, new = ("\n".join(f"{word} number {n} of the menu" for n in range(90)) for word in ("Soup", "Salad"))
    open_app.offer("read_file", lambda *_: old, properties={"path": "string"}, read_only=True)
    open_app.offer("write_file", properties={"path": "string", "content": "string"})
    await add_app(office, "files", open_app)

    turns = call("files_read_file", path="/menu"), call("files_write_file", path="/menu", content=new)
    card = (await office.dm(office.priya, "salads only", *turns)).cards.only
    details = await opened(office, office.priya, card, "Details")

    assert "what I read from files earlier" in card.plain and "- Soup number 0" in card.plain and new in card.plain
    assert "more lines, which Details shows" in card.plain and "- Soup number 89" not in card.plain
    assert "- Soup number 89" in details.plain and '{"path": "/menu", "content": (as shown above)}' in details.plain


@pytest.mark.slow
async def test_sixty_overwrites_take_one_press_though_their_differences_do_not_fit(office, open_app):
    open_app.offer("read_file", lambda *_: "An old line. " * 20, properties={"path": "string"}, read_only=True)
    open_app.offer("write_file", properties={"path": "string", "content": "string"})
    await add_app(office, "files", open_app)
    reads = [call("files_read_file", path=f"/{n}") for n in range(60)]
    writes = [call("files_write_file", path=f"/{n}", content=f"New {n}") for n in range(60)]

    turns = sum(reads[1:], reads[0]), sum(writes[1:], writes[0])
    stack = (await office.dm(office.priya, "renew them", *turns, "Done.")).cards.only

    assert all(f'Path: "/{n}", Content: "New {n}"' in stack.plain for n in range(60))
    assert "Details compares" in stack.plain and "old line" not in stack.plain
    await office.press(office.priya, stack, "Approve all")
    assert [each.arguments["content"] for each in open_app.calls[60:]] == [f"New {n}" for n in range(60)]


async def test_an_email_looks_like_one_and_details_names_people(mailing, open_app):
    office = mailing
    open_app.offer("create_draft", properties={"body": "string", "subject": "string", "to": "array"}, open_world=False)
    await add_app(office, "post", open_app)
    draft = call("post_create_draft", body="Dear Dana", subject="Hi", to=["a@b.example", "c@d.example"])
    assign = call("tasks_create", project="general", title="Call", assignee="@ravi")

    stack = (await office.dm(office.priya, "write", assign + mail("Hi", body="Dear Dana") + draft, "Done.")).cards.only
    assert "\nTo: dana@press.example\nSubject: Hi\nDear Dana\n" in stack.plain and "\nFrom: Priya" in stack.plain
    assert "\nTo: a@b.example, c@d.example\nSubject: Hi\nDear Dana\n" in stack.plain
    assert "Tools: email_send" in stack.plain
    answer = (await office.press(office.priya, stack, "Approve all")).with_button("Details").only

    assert "assignee: Ravi Patel (@ravi)" in (await opened(office, office.priya, answer, "Details")).plain
