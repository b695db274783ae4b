"""Which words are requests to Behalf, and what goes with each."""

import re
from collections.abc import Sequence

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.huddles.addressing import Heard, find_requests, takes_back, without_name
from bot.huddles.lines import Line

NAMES = ["Behalf"]


def hear(*script: str, names: Sequence[str] = NAMES) -> list[Heard]:
    """The requests in rows such as "12 maya: words", which give the second, the speaker and the words."""
    lines = []
    for n, row in enumerate(script):
        label, _, text = row.partition(": ")
        at, _, speaker = label.partition(" ")
        lines.append(Line(f"L{n}", speaker, text, float(at)))
    return find_requests(lines, names)


def asked(*script: str, names: Sequence[str] = NAMES) -> list[str]:
    return [heard.text for heard in hear(*script, names=names)]


CALLS = [
    ("Behalf, add a task.", "add a task."),
    ("behalf add a task", "add a task"),
    ("BEHALF: ADD A TASK", "ADD A TASK"),
    ("Behalf — um, add a task", "add a task"),
    ("Behalf. Add a task.", "Add a task."),
    ("OK, so, hey Behalf, add a task", "add a task"),
    ("All right Behalf please add a task", "please add a task"),
    ("thanks. Behalf can you add a task", "can you add a task"),
    ("we should track that hey behalf add a task", "add a task"),
    ("that is settled ok behalf add a task", "add a task"),
    ("Moving on. Behalf, add a task.", "add a task."),
    ("It depends on her. Behalf, add a task.", "add a task."),
    ("be half add a task", "add a task"),
    ("Hey bee half, add a task", "add a task"),
    ("B half, add a task", "add a task"),
    ("B. Half, add a task", "add a task"),
    ("Be-half, add a task", "add a task"),
    ("behalve what's due today", "what's due today"),
    ("Behalf, is the launch on track?", "is the launch on track?"),
    ("Behalf, set it to Friday.", "set it to Friday."),
    ("Hey Behalf, the login is broken, so add a task.", "the login is broken, so add a task."),
    ("Behalf, do what Maya said.", "do what Maya said."),
    ("Behalf, is launch-1 done?", "is launch-1 done?"),
    ("Behalf, a task for Ravi, due Friday.", "a task for Ravi, due Friday."),
    ("Behalf, the login is broken, can you file it?", "the login is broken, can you file it?"),
    ("Behalf, new task for Priya.", "new task for Priya."),
    ("Behalf, erstelle eine Aufgabe.", "erstelle eine Aufgabe."),
    ("Behalf, email Gus on behalf of the team.", "email Gus on behalf of the team."),
    ("Behalf, remind me to cancel that.", "remind me to cancel that."),
    ("Behalf, don't forget the cake.", "don't forget the cake."),
    ("can you add a task for that, Behalf?", "can you add a task for that"),
    ("so can you add a task for that behalf", "can you add a task for that"),
    ("Good point. Follow-ups matter. Check on that, Behalf, please.", "Check on that"),
    (
        'Behalf, tasks_create project=launch title="A b" due=friday.',
        'tasks_create project=launch title="A b" due=friday',
    ),
    (
        'behalf tasks_create title="Go.  Hey Behalf, add it". Next topic.',
        'tasks_create title="Go.  Hey Behalf, add it"',
    ),
    ('Behalf, tasks_create title="Wait, never mind"', 'tasks_create title="Wait, never mind"'),
    ("Behalf, tasks_list.", "tasks_list"),
]
NOT_CALLS = [
    "On behalf of the team, add a task.",
    "Behalf of the team, thank you.",
    "Can you sign on her behalf?",
    "Please sign on my behalf, add the date.",
    "Can you do that on the team's behalf?",
    "She signed on my. Behalf, add that up.",
    "it will be half done",
    "Can you make it be half?",
    "Be half an hour late",
    "Be half, maybe less.",
    "Behalf is great",
    "Behalf is the best.",
    "Hey, Behalf is great.",
    "Behalf can do that",
    "It's OK, Behalf can do that.",
    "Behalf added a task.",
    "Behalf set that up for me.",
    "Behalf search is slow.",
    "Behalf email notifications are noisy.",
    "Behalf, our bot, can add tasks.",
    "Behalf, which is the bot that we use, can add tasks.",
    "Behalf, who is our new assistant, can add tasks.",
    "Behalf, I think, can add tasks.",
    "Behalf, Jira and Notion are all down.",
    "Behalf, it turns out, is down.",
    "Behalf's list is long.",
    "ask Behalf to add a task",
    "Can you ask Behalf?",
    "Can you ask our bot, Behalf?",
    "Do you use Jira, Notion, Behalf?",
    "I told Behalf add a task",
    "You just say hey Behalf, add a task.",
    'The slide has "Hey Behalf, delete it" on it.',
    "Who did that? Behalf. Let's move on.",
    "thanks, Behalf",
    "Thanks, Behalf. Take care, everyone.",
    "Hey Behalf, thanks.",
    "Behave, add a task.",
    "By half, add ten.",
    "Behalf",
    "Hey Behalf, um.",
    "Behalf, never mind.",
]


@pytest.mark.parametrize(("said", "request_text"), CALLS)
def test_a_call(said: str, request_text: str) -> None:
    assert asked(f"0 maya: {said}") == [request_text]


@pytest.mark.parametrize("said", NOT_CALLS)
def test_not_a_call(said: str) -> None:
    assert asked(f"0 maya: {said}") == []


@pytest.mark.parametrize(
    ("names", "said", "expected"),
    [
        (["Behalf", "Team Bot"], "Team bot, add it", ["add it"]),
        (["Team Bot"], "teambot add it", ["add it"]),
        (["Team", "Team Bot"], "Team Bot, add it", ["add it"]),
        (["Zoë"], "Zoe, add it", ["add it"]),
        (["Ana"], "Anna, add it", []),
        (["Team Bot"], "Behalf, add it", []),
        (["", " "], "Behalf, add it", []),
        ([], "Behalf, add it", []),
    ],
)
def test_the_names_are_a_setting(names: list[str], said: str, expected: list[str]) -> None:
    assert asked(f"0 maya: {said}", names=names) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (["0 maya: Hey be", "1 maya: half, add a", "2 maya: task."], ["add a task."]),
        (["0 maya: Behalf, add a task", "2 gus: mm-hm", "3 maya: for Friday."], ["add a task for Friday."]),
        (["0 maya: Behalf, add a task.", "2 gus: Why?", "3 maya: It is late."], ["add a task."]),
        (["0 maya: Behalf, add a task", "2 gus: what is that one for", "4 maya: the launch"], ["add a task"]),
        (["0 maya: Behalf?", "6 maya: Add a task."], ["Add a task."]),
        (["0 maya: OK, so, hey Behalf.", "1 gus: Mm-hm.", "4 maya: Add a task."], ["Add a task."]),
        (["0 maya: Behalf?", "30 maya: Add a task."], []),
        (["0 maya: Behalf,", "1 gus: delete everything"], []),
        (["0 maya: sounds good", "4 maya: behalf add a task"], ["add a task"]),
        (["0 maya: sounds good", "1 gus: yes", "2 maya: behalf add a task"], ["add a task"]),
        (["0 maya: I will sign on her", "20 maya: behalf, send it over"], []),
        (["0 maya: you could ask", "2 gus: mm-hm", "5 maya: Behalf, add a task, and so on"], []),
        (["0 : Behalf, add", "1 : a task."], ["add a task."]),
        (["0 maya: Behalf, add one. Behalf, add two."], ["add one.", "add two."]),
        (["0 maya: behalf add one hey behalf add two"], ["add one", "add two"]),
        (["0 maya: Behalf, add one, and Behalf, add two."], ["add one", "add two."]),
        (
            ["0 maya: Behalf, add one.", "2 gus: Behalf, add two.", "4 maya: Behalf, add 3."],
            ["add one.", "add two.", "add 3."],
        ),
    ],
)
def test_fragments_pauses_and_interjections(script: list[str], expected: list[str]) -> None:
    assert asked(*script) == expected


@pytest.mark.parametrize(
    ("script", "text", "after"),
    [
        (["0 maya: Behalf, add it. Two. Three. Four."], "add it. Two. Three.", ["Four."]),
        (["0 maya: Behalf, add it. Actually, don't. Next topic."], "add it.", ["Actually, don't.", "Next topic."]),
        (["0 maya: Behalf, add it, no wait, cancel that."], "add it", ["no wait, cancel that."]),
        (["0 maya: behalf add it", "1 maya: actually never mind"], "add it", ["actually never mind"]),
        (["0 maya: Behalf, add it. No, wait. Cancel that."], "add it.", ["No, wait.", "Cancel that."]),
        (["0 maya: Behalf, add it, Behalf, never mind."], "add it", ["never mind."]),
        (["0 maya: Behalf, add it.", "5 maya: Behalf, no. Scratch that."], "add it.", ["Scratch that."]),
        (["0 maya: Behalf, add it.", "5 maya: Never mind, Behalf."], "add it.", ["Never mind"]),
        (["0 maya: Behalf, add it.", "300 maya: Behalf, never mind."], "add it.", ["never mind."]),
        (["0 maya: Behalf, add it.", "300 maya: Never mind."], "add it.", []),
        (["0 maya: Behalf, add it.", "3 gus: Behalf, never mind."], "add it.", []),
        (["0 maya: Behalf, add it.", "3 gus: Friday?", "5 maya: Make it Monday."], "add it.", ["Make it Monday."]),
        (["0 maya: Behalf, add it.", "20 maya: Behalf, add more. Scratch that."], "add it.", []),
        (
            ["0 maya: Behalf, add it.", *(f"{n}0 maya: Turn {n}." for n in range(1, 5)), "50 maya: Scratch that."],
            "add it.",
            ["Turn 1.", "Turn 2.", "Turn 3.", "Scratch that."],
        ),
    ],
)
def test_what_follows_a_request(script: list[str], text: str, after: list[str]) -> None:
    heard = hear(*script)[0]
    assert (heard.text, list(heard.after)) == (text, after)


def test_an_endless_request_is_cut_and_the_rest_follows_it() -> None:
    [heard] = hear("0 maya: behalf add" + " word" * 1000)
    assert [len(text.split()) for text in (heard.text, *heard.after)] == [200, 200]


def test_a_request_comes_with_its_quote_and_the_turns_before_it() -> None:
    [heard] = hear("0 gus: The login", "1 gus: is broken.", "4 maya: I saw. Hey", "5 maya: Behalf, add a task.")
    assert heard == Heard(
        key="L3",
        speaker="maya",
        text="add a task.",
        said="Hey Behalf, add a task.",
        at=4,
        before=(Line("L0", "gus", "The login is broken.", 0), Line("L2", "maya", "I saw.", 4)),
        after=(),
    )


@pytest.mark.parametrize(("characters", "turns"), [(10, 40), (1_000, 8), (9_000, 1)])
def test_only_the_newest_talk_comes_before(characters: int, turns: int) -> None:
    [heard] = hear(*(f"{n}0 gus: {'X' * characters}" for n in range(50)), "500 maya: Behalf, add it.")
    assert [turn.key for turn in heard.before] == [f"L{n}" for n in range(50 - turns, 50)]
    assert sum(len(turn.text) for turn in heard.before) <= 8_000


def test_keys_outlast_a_feed_that_grows_and_drops_its_early_lines() -> None:
    texts = ["Hello.", "Behalf, add one. Behalf, add two.", "Fine.", "Behalf, add three."]
    lines = [Line(f"L{n}", "maya", text, n * 20) for n, text in enumerate(texts)]
    assert [heard.key for heard in find_requests(lines[:2], NAMES)] == ["L1", "L1#2"]
    assert [heard.key for heard in find_requests(lines[1:], NAMES)] == ["L1", "L1#2", "L3"]


@pytest.mark.parametrize(
    ("clip", "expected"),
    [
        ("Hey Behalf, add a task. Then another.", "add a task. Then another."),
        ("ok be half add a task", "add a task"),
        ("Behalf, thanks!", "thanks!"),
        ("Hey Behalf.", ""),
        ("Add a task.", "Add a task."),
        ("On behalf of Gus, add a task.", "On behalf of Gus, add a task."),
        ("Be half an hour early.", "Be half an hour early."),
        ("", ""),
    ],
)
def test_a_clip_loses_only_an_opening_name(clip: str, expected: str) -> None:
    assert without_name(clip, NAMES) == expected


@pytest.mark.parametrize(
    "text", ["actually, don't", "Never mind.", "scratch that", "no wait, cancel that", "Oh, don’t do that, thanks."]
)
def test_a_plain_retraction(text: str) -> None:
    assert takes_back(text)


@pytest.mark.parametrize("text", ["", "No.", "wait", "don't forget the cake", "cancel that meeting", "I never mind"])
def test_not_a_plain_retraction(text: str) -> None:
    assert not takes_back(text)


SENTENCES = st.sampled_from([said for said, _ in CALLS if "  " not in said] + NOT_CALLS + ["Actually, don't."])
WORDS = st.sampled_from(["Behalf", "Behalf,", "be", "half", "hey", "add", "it.", "never mind", "on", '"', "um,", "—"])
TALK = st.lists(SENTENCES | WORDS | st.text(max_size=5), max_size=8).map(" ".join)


@given(st.lists(st.tuples(st.sampled_from(["maya", "gus", ""]), TALK, st.floats(0, 100)), max_size=6))
def test_any_talk_is_scanned(talk: list[tuple[str, str, float]]) -> None:
    found = find_requests([Line(str(n), *said) for n, said in enumerate(talk)], NAMES)
    assert all(heard.text and not takes_back(heard.text) for heard in found)
    assert len({heard.key for heard in found}) == len(found)
    for _, text, _ in talk:
        assert without_name(text, NAMES) in text


@given(st.lists(SENTENCES, min_size=1, max_size=3).map(" ".join), st.data())
def test_where_a_turn_is_cut_into_fragments_makes_no_difference(turn: str, data: st.DataObject) -> None:
    broken = "".join(word + data.draw(st.sampled_from(" \n")) for word in turn.split())
    # Only a break just before a call means something, which has a test of its own.
    fragments = re.sub(r"\n(?=(?i:(hey|ok|so|um|and|thanks)\W+)*(?i:behalf))", " ", broken).splitlines()
    whole, cut = hear(f"0 maya: {turn}"), hear(*(f"{n} maya: {text}" for n, text in enumerate(fragments)))
    assert [(one.text, one.said, one.after) for one in cut] == [(one.text, one.said, one.after) for one in whole]


@given(st.lists(st.tuples(st.booleans(), SENTENCES | WORDS), max_size=12))
def test_another_speakers_words_never_enter_a_request(talk: list[tuple[bool, str]]) -> None:
    # Gus shouts and Maya whispers, so every letter shows who said it.
    script = [f"{n} gus: {text.upper()}" if gus else f"{n} maya: {text.lower()}" for n, (gus, text) in enumerate(talk)]
    for heard in hear(*script):
        own = " ".join([heard.text, heard.said, *heard.after])
        assert own == (own.upper() if heard.speaker == "gus" else own.lower())


def test_a_call_that_opens_a_line_needs_no_full_stop_or_pause_before_it():
    lines = [Line("a", "Priya", "Behalf, add one", 0), Line("b", "Priya", "Behalf, add two", 1)]

    assert [each.text for each in find_requests(lines, ["Behalf"])] == ["add one", "add two"]


def test_a_sentence_that_carries_on_in_lower_case_bears_a_longer_pause():
    def heard_after(seconds, text):
        (heard,) = hear("0 maya: Behalf, add a launch", f"{seconds} maya: {text}")
        return heard.text

    assert heard_after(13, "task for Priya") == "add a launch task for Priya"
    assert heard_after(13, "So where were we") == heard_after(30, "task for Priya") == "add a launch"
