"""Commands as Slack and phones really send them, and as people mistype them."""

import re

import pytest

from bot.slack.markup import without_links
from handlers.commands.words import split_words
from tests.commands.probes import EMAIL, level, outcome


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        ("a\u00a0b\u202f c\n", ["a", "b", "c"]),
        ("“a b” ‘c d’ „e f“ \"g h\" 'i j'", ["a b", "c d", "e f", "g h", "i j"]),
        ("doc:x/“Plan for Q3”", ["doc:x/Plan for Q3"]),
        ("doc:x/Maya’s and Ravi’s", ["doc:x/Maya’s", "and", "Ravi’s"]),
        ("`rule list`\u200b", ["rule", "list"]),
        ("<@U1|Maya Chen> <#C1|> <!subteam^S1|@design>", ["<@U1|Maya Chen>", "<#C1|>", "<!subteam^S1|@design>"]),
        ("email:<mailto:bo@x.example|bo@x.example>", ["email:bo@x.example"]),
        ("email:*@<http://rival.example|Rival.example>", ["email:*@Rival.example"]),
        ("site:*.<http://rival.example|rival.example>", ["site:*.rival.example"]),
        ("site:<https://x.example/?a=1&amp;b=2>", ["site:https://x.example/?a=1&b=2"]),
        ("doc:x/R&amp;D", ["doc:x/R&D"]),
    ],
)
def test_words(sent, words):
    assert split_words(without_links(sent)) == words


async def test_every_spelling_makes_the_same_rule(office):
    await office.grant_email()
    await office.slash(office.maya, "rule add never any email:bo@rival.example for @priya")
    spellings = [
        "RULE Add Never ANY Email:Bo@Rival.Example FOR @Priya",
        "rule\u00a0add never any\u00a0“email:bo@rival.example”  for priya@acme.example ",
        "/behalf rule add never any email: bo@rival.example for Priya Nair",
        "rule add never any email:bo@rival.example for @priya —agent Default",
        "–agent=default `rule add never any email:bo@rival.example for @priya`",
    ]

    for typed in spellings:
        assert "already" in await office.slash(office.maya, typed), typed
    assert await outcome(office, office.priya, EMAIL) == "refused"


async def test_a_phones_punctuation_names_the_same_things(office):
    await office.slash(office.priya, "Project Create “Q3 Plan”")
    await office.slash(office.priya, "Project Share ‘Q3 Plan’ With #LAUNCH Edit")
    await office.slash(office.ravi, "My rule add never write “doc:Q3 Plan/Maya’s notes for Friday”")

    assert await level(office, office.ravi, "q3-plan") == "edit"
    write = """docs_write project=q3-plan title="Maya's notes for Friday" content=x"""
    assert [await outcome(office, person, write) for person in (office.ravi, office.priya)] == ["refused", "runs"]


async def test_a_mistake_gets_the_usage_and_the_nearest_match_and_changes_nothing(office):
    mistakes = {
        "projcet list": "Did you mean project?",
        "project shrae general": "Did you mean share?",
        "project": "/behalf project transfer",
        "project create": "NAME is missing.",
        "project share general @ravi eidt": "Did you mean edit?",
        "project share general @ravi": "I expected read or edit, not “@ravi”.",
        "project share general @ravi @gus edit": "not “@ravi @gus”.",
        "project share general @here edit": "WHO is one @person",
        "project list all": "I didn't expect “all”.",
        "grant add emial": "Did you mean email?",
        "grant add email @ravi": "That connection has no “@ravi”.",
        "grant add email for": "WHO is missing.",
        "grant add email —agnet default": "Did you mean --agent?",
        "grant set workspace task_delete block": "Did you mean tasks_delete?",
        "grant set workspace block": "Name a tool",
        "rule add nevr any project:hr": "Did you mean never?",
        "rule add never email_sned email:*": "Did you mean email_send?",
        "rule add never any projet:hr": "Did you mean project:?",
        "rule add never any project:": "doesn't name one thing",
        "rule add never any project:hr @ravi": "“project:hr @ravi” doesn't name one thing",
        "rule add never any project:hr, project:pay": "doesn't name one thing",
        "rule add never any email:a@a.example, b@b.example": "doesn't name one thing",
        "rule add never any doc:Plan": "doc:PROJECT/TITLE",
        "rule remove first": "Give the rule's number",
        "limit set step 5": "Did you mean steps?",
        "limit set steps 1,5": "whole number",
        "limit set tokens 100 000": "I didn't expect “000”.",
    }

    for typed, hint in mistakes.items():
        told = await office.slash(office.maya, typed)
        assert hint in told, typed
        assert "Usage: /behalf " in told, typed
        assert not re.search("<[@#]", told), typed
    assert "at most 1,000" in await office.slash(office.maya, "limit set steps 0")
    assert "too long" in await office.slash(office.maya, f"project create {'x' * 5000}")
    assert office.query("SELECT what FROM records") == []
