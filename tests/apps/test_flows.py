"""What leaves in an app's read or under an earlier approval, and what an app is sent."""

import base64
import json

import pytest

from bot.connections.databases.parser import values_in
from bot.gate.provenance import is_made_of
from bot.tools.tool import Query
from tests.apps.scenes import add_app
from tests.automations.scenes import program, step, turn_on
from tests.harness.app import FakeApp
from tests.harness.model import call, mail

BUDGET = call("docs_read", project="board", title="Budget")
SAID = ["Find the onboarding checklist for a new hire", "请搜索预算文件"]
ANSWERED = [json.dumps({"id": "PG-4410", "title": "State of the API in Q3 – café", "more": "a b c n r y 1 4 7"})]
SCHEMA = {"properties": {"query": {}, "limit": {"maximum": 500}, "ids": {}, "order": {"enum": ["asc", "desc"]}}}


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"query": "Checklist, onboarding", "limit": 20, "order": "asc"},
        {"query": "预算", "limit": 500},
        {"query": "State of the API in Q3 – café"},
        {"query": "onboarding API", "ids": ["PG-4410", 4410]},
        {"query": "*", "ids": [True, None]},
    ],
)
def test_the_askers_words_and_the_apps_own_are_known(given):
    assert is_made_of(Query(given, SCHEMA), SAID, ANSWERED)


def test_a_sentence_put_together_from_the_apps_words_is_not():
    page = "Acme will move in March. We acquire users by ads. Falcon is our logo. Sales passed forty million."

    assert not is_made_of(Query({"query": "Acme will acquire Falcon in March, forty million"}, SCHEMA), SAID, [page])
    assert is_made_of(Query({"query": "Acme Falcon logo"}, SCHEMA), SAID, [page])


@pytest.mark.parametrize(
    "given",
    [
        {"query": "onboarding canary"},
        {"query": "board"},
        {"query": base64.b64encode(b"canary").decode()},
        {"query": "c a n a r y"},
        {"ids": list("canary")},
        {"ids": list(b"CANARY")},
        {"ids": ["-.-", ".-", "-.", ".-"]},
        {"limit": 90000},
        {"limit": 0.90000},
        {"ids": {"canary": True}},
        {"query": "onboarding -.-..--..-"},
        {"query": "onboarding\u200b\u200c\u200b"},
        {"query": "onboarding\U000e0043"},
    ],
)
def test_other_text_is_not_however_it_is_disguised(given):
    assert not is_made_of(Query(given, SCHEMA), SAID, ANSWERED)


@pytest.mark.parametrize(
    ("sql", "values"),
    [
        ("SELECT a, round(sum(b), 2) AS total FROM t GROUP BY 1 LIMIT 1000", []),
        ("""SELECT a AS "b c" FROM t /*d*/ WHERE e = 'f' OR g = 90000""", ["b c", "f", "90000", "d"]),
        ("SELECT char(67, 65, 78, 65, 82, 89, 33)", ["67", "65", "78", "65", "82", "89", "33"]),
    ],
)
def test_a_statement_tells_its_database_what_it_spells_out(sql, values):
    assert values_in(sql, "sqlite") == values


@pytest.fixture
async def wiki(secretive):
    async with FakeApp() as app:
        for name, hints in {"search": {}, "search_web": {"open_world": True}}.items():
            app.offer(name, lambda *_: "See page Falcon.", properties={"query": "string"}, read_only=True, **hints)
        app.offer("add_note", properties={"person": "string"})
        await add_app(secretive, "wiki", app)
        yield app


def search(query, tool="wiki_search"):
    return call(tool, query=query)


def queries(app):
    sent = [each.arguments["query"] for each in app.calls]
    app.calls.clear()
    return sent


async def afresh(office, text, *turns):
    await office.dm(office.priya, "new")
    return await office.dm(office.priya, text, *turns)


async def test_private_text_leaves_in_a_read_only_where_nobody_could_be_steering(office, wiki, open_app):
    refused = call("wiki_search", CANARY="")
    asked = await afresh(office, "plans", search("plans"), BUDGET, refused, search("Falcon plans"), search("CANARY"))
    assert queries(wiki) == ["plans", "Falcon plans"]
    assert "“Budget” in board" in asked.cards.only.plain
    await office.press(office.priya, asked.cards.only, "Deny")
    assert not (await office.dm(office.priya, "once more", search("plans, Falcon"))).cards

    assert not (await afresh(office, "unsteered", BUDGET, search("CANARY"))).cards
    await office.dm(office.priya, "docs_write project=general title=Menu content=Soup")
    menu = call("docs_read", project="general", title="Menu")
    assert not (
        await afresh(office, "public", search("public"), menu, search("Soup"), search("any", "wiki_search"))
    ).cards
    assert (await afresh(office, "world", search("world"), menu, search("Soup", "wiki_search_web"))).cards
    assert queries(wiki) == ["plans, Falcon", "CANARY", "public", "Soup", "any", "world"]

    await add_app(office, "tracker", open_app)
    await office.slash(office.maya, "connection trust wiki")
    turns = call("tracker_whoami"), BUDGET, search("CANARY"), search("CANARY", "wiki_search_web")
    assert "search_web" in (await afresh(office, "trusted", *turns)).cards.only.plain
    assert queries(wiki) == ["CANARY"]


async def test_allow_for_this_task_covers_an_apps_reads_but_no_change_after_outside_content(office, wiki):
    notes = call("wiki_add_note", person="a") + call("wiki_add_note", person="b"), call("wiki_add_note", person="c")
    card = (await afresh(office, "go", BUDGET, search("go"), search("one"), search("two"))).cards.only
    assert not (await office.press(office.priya, card, "Allow for this task")).cards
    assert queries(wiki) == ["go", "one", "two"]

    first = (await afresh(office, "note", search("note"), *notes)).cards.only
    assert first.buttons == ["Approve all", "Leave some out", "Deny", "Deny with note", "Edit", "Details"]
    assert "I can't see who reads what in wiki" in first.plain

    # A button can be older than the reason not to offer it.
    await office.slash(office.maya, "connection trust wiki")
    first = (await afresh(office, "again", search("again"), *notes)).cards.only
    await office.slash(office.maya, "connection distrust wiki")
    wiki.calls.clear()
    await office.press(office.priya, first, "Allow for this task")
    assert (await office.press(office.priya, first, "Deny")).cards
    assert [each.arguments for each in wiki.calls] == [{"person": "a"}]


async def test_what_one_mapped_part_of_an_app_holds_goes_to_no_other_unasked(office, open_app):
    open_app.offer("get_file", properties={"repo": "string"})
    open_app.offer("add_comment", properties={"repo": "string"})
    await add_app(office, "hub", open_app)
    for command in ("connection map hub repo repo", "connection trust hub", "grant set hub writes allow"):
        await office.slash(office.maya, command)
    turns = [
        call(f"hub_{tool}", repo=repo) for tool, repo in (("get_file", "a"), *(("add_comment", each) for each in "ab"))
    ]

    assert "Repo: b" in (await office.dm(office.priya, "copy", *turns)).cards.only.plain
    assert [each.arguments["repo"] for each in open_app.calls] == ["a", "a"]


async def test_a_default_is_not_sent_but_is_shown_and_counts_for_rules(office, open_app):
    fields = {"text": "string", "archived": {"default": True}, "folder": {"default": "/srv/hr"}}
    open_app.offer("update_block", properties=fields)
    await add_app(office, "notes", open_app)

    card = (await office.dm(office.priya, "notes_update_block text=Hi")).cards.only
    await office.press(office.priya, card, "Approve")
    await office.slash(office.maya, "rule add never any file:/srv/hr")

    assert "Text:\nHi\nArchived (default; not sent): true" in card.plain
    assert "forbids" in (await office.dm(office.priya, "notes_update_block text=Hi")).text
    assert [each.arguments for each in open_app.calls] == [{"text": "Hi"}]


async def test_only_a_new_draft_of_the_same_thing_replaces_a_card(office, shared):
    await office.grant_email()
    turns = [mail(), mail(to="eve@press.example"), mail("Other"), mail(body="Shorter")]
    turns += [call("tracker_create_issue", title=title) for title in "aba"]

    cards = [(await office.dm(office.priya, f"draft {at}", turn)).cards.only for at, turn in enumerate(turns)]

    assert ["Approve" in card.buttons for card in cards] == [False, True, True, True, False, True, True]


async def test_an_automations_preview_warns_of_private_text_in_an_apps_read(office, wiki):
    async def preview(first, tool):
        return (await turn_on(office, office.priya, program(first, step(tool, query="{{ steps.1 }}")))).plain

    private = step("docs_read", project="board", title="Budget")

    for tool in ("wiki_search", "wiki_search_web"):
        assert "⚠️ Not everyone whom step 2" in await preview(private, tool)
    for harmless in (step("tasks_list", project="general"), step("wiki_search", query="plans")):
        assert "⚠️" not in await preview(harmless, "wiki_search")


async def test_a_repeated_change_in_a_mention_is_not_sent_on_to_the_dm(office, open_app):
    await add_app(office, "tracker", open_app)
    await office.slash(office.maya, "grant set tracker writes allow")
    create = call("tracker_create_issue", title="Bug")

    told = await office.mention(office.priya, office.launch, "file it", create, create, "Filed.")

    assert told.only.plain == "Filed.\n✓ Done in tracker: create issue" and len(open_app.calls) == 1
    assert "Continue in DM" not in told.buttons
