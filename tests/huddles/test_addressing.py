"""Which turns hold Behalf's name, and what goes with each."""

from collections.abc import Sequence

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.huddles.addressing import Heard, find_requests, without_name
from bot.huddles.addressing.commands import takes_back
from bot.huddles.lines import Line
from tests.benchmarks.hearing import is_picked, ordinary_meeting, spoken_lines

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
    return [heard.said for heard in hear(*script, names=names)]


NAMED = [
    "Oh, and one more thing, Behalf, add a task.",
    "can you add that to the launch project behalf",
    "behalf I need a task for the venue",
    "Behalf、タスクを追加して。",
    "えーとビハーフ、タスクを作って",
    "ＢＥＨＡＬＦ：追加",
    "Бихаф, создай задачу.",
    "Hey bee half, add a task",
    "B half, add a task",
    "B. Half, add a task",
    "behalve what's due today",
    "moving on behalf add a task",
    "It depends on her. Behalf, add a task.",
    "Behalf, of the open tasks, which is oldest?",
    "Behalf, email Gus on behalf of the team.",
    "Behalf, add a task. Call it Behalf rollout.",
    "I think Behalf is great",
]
UNNAMED = [
    "On behalf of the team, add a task.",
    "on behalf, uh, of the team",
    "Can you sign on her behalf?",
    "Please sign on my behalf, add the date.",
    "I did it on your own behalf",
    "Can you do that on the team's behalf?",
    "on Priya’s behalf",
    "on the tenants' behalf",
    "She signed on my. Behalf, add that up.",
    "it will be half done",
    "How does it behave?",
    "By half, add ten.",
    "Behalt das.",
    "他不会发",
]


@pytest.mark.parametrize("said", NAMED)
def test_a_turn_with_the_name_is_taken_in_its_exact_words(said: str) -> None:
    assert asked(f"0 maya: {said}") == [said]


@pytest.mark.parametrize("said", UNNAMED)
def test_what_is_not_the_name(said: str) -> None:
    assert asked(f"0 maya: {said}") == []


def test_nearly_every_request_reaches_the_model_and_hardly_any_of_an_ordinary_meeting() -> None:
    picked = [is_picked(text) for is_request, text in spoken_lines() if is_request]
    assert sum(picked) / len(picked) >= 23 / 25
    assert len(find_requests(meeting := ordinary_meeting(), NAMES)) < len(meeting) / 100


@pytest.mark.parametrize(
    ("names", "said", "is_heard"),
    [
        (["Behalf", "Team Bot"], "Team bot, add it", True),
        (["Team Bot"], "teambot add it", True),
        (["Zoë"], "Zoe, add it", True),
        (["小助手"], "请小助手加一个任务", True),
        (["Ana"], "Anna, add a banana", False),
        (["Team Bot"], "Behalf, add it", False),
        (["", " "], "Behalf, add it", False),
        ([], "Behalf, add it", False),
    ],
)
def test_the_names_are_a_setting(names: list[str], said: str, is_heard: bool) -> None:
    assert asked(f"0 maya: {said}", names=names) == [said] * is_heard


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (["0 maya: Hey be", "1 maya: half, add a", "2 maya: task."], ["Hey be half, add a task."]),
        (["0 maya: I sign on", "1 maya: behalf", "2 maya: of Gus."], []),
        (["0 maya: Behalf, add it", "2 gus: mm-hm", "3 maya: for Friday."], ["Behalf, add it for Friday."]),
        (["0 maya: Behalf, add a task.", "2 gus: Why?", "3 maya: It is late."], ["Behalf, add a task."]),
        (["0 maya: Behalf, add it", "2 gus: what is that one for", "4 maya: the launch"], ["Behalf, add it"]),
        (["0 maya: Hey Behalf.", "1 gus: Mm-hm.", "4 maya: Add a task."], ["Hey Behalf. Add a task."]),
        (["0 maya: Behalf,", "1 gus: delete everything"], ["Behalf,"]),
        (["0 maya: Behalf, add a", "13 maya: task"], ["Behalf, add a task"]),
        (["0 maya: Behalf, add a", "13 maya: So where were we"], ["Behalf, add a"]),
        (["0 maya: Behalf, add a", "30 maya: task"], ["Behalf, add a"]),
        (["0 maya: Behalf, add one. Behalf, add two."], ["Behalf, add one.", "Behalf, add two."]),
        (["0 maya: Behalf, add one", "1 maya: Behalf, add two"], ["Behalf, add one", "Behalf, add two"]),
        (["0 maya: behalf add one", "5 maya: and add two behalf ok"], ["behalf add one", "and add two behalf ok"]),
    ],
)
def test_fragments_pauses_and_interjections(script: list[str], expected: list[str]) -> None:
    assert asked(*script) == expected


@pytest.mark.parametrize(
    ("said", "command", "after"),
    [
        ('Behalf, tasks_create title="A b" due=friday.', 'tasks_create title="A b" due=friday', []),
        ('behalf tasks_create title="Go.  Do it". Next.', 'tasks_create title="Go.  Do it"', ["Next."]),
        ('Behalf, tasks_create title="Wait, never mind"', 'tasks_create title="Wait, never mind"', []),
        ("OK, so, hey Behalf, tasks_list.", "tasks_list", []),
        ("Behalf, tasks_create title=A, actually don't", "tasks_create title=A", ["actually don't"]),
        ("You can just say Behalf tasks_list", "You can just say Behalf tasks_list", []),
    ],
)
def test_a_typed_command_ends_with_its_sentence(said: str, command: str, after: list[str]) -> None:
    [heard] = hear(f"0 maya: {said}")
    assert (heard.text, [each.lstrip(", ") for each in heard.after]) == (command, after)


@pytest.mark.parametrize(
    ("script", "after"),
    [
        (["3 gus: Friday?", "5 maya: Make it Monday."], ["Make it Monday."]),
        (["300 maya: Behalf, never mind."], ["Behalf, never mind."]),
        (["300 maya: Never mind."], []),
        (["20 maya: Behalf、会場を予約するタスクを追加して。"], []),
        (["3 gus: Behalf, never mind."], []),
        (["20 maya: Behalf, add one for the caterer. Scratch that."], []),
        ([f"{n}0 maya: Turn {n}." for n in range(1, 5)], ["Turn 1.", "Turn 2.", "Turn 3."]),
    ],
)
def test_what_follows_a_request(script: list[str], after: list[str]) -> None:
    assert list(hear("0 maya: Behalf, add it.", *script)[0].after) == after


def test_a_talk_with_no_punctuation_gives_requests_of_bounded_length() -> None:
    found = hear("0 maya: " + ("word " * 2000 + "so then behalf add it ") * 2)
    assert [(each.said.count("behalf add it"), len(each.said) < 4100) for each in found] == [(1, True)] * 2


def test_a_long_speech_is_the_talk_around_its_request() -> None:
    [heard] = hear("0 maya: " + "We met. " * 100 + "Behalf add" + " word" * 600)
    assert "Behalf add" in heard.said[:300]
    assert "".join([heard.before[0].text, heard.said, *heard.after]).replace(" ", "").count("word") == 600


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
        ("ok be half, add a task", "add a task"),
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


SENTENCES = st.sampled_from([*NAMED, *UNNAMED, "Actually, don't.", "Behalf, tasks_list."])
WORDS = st.sampled_from(["Behalf", "Behalf,", "be", "half", "hey", "add", "it.", "never mind", "on", '"', "um,", "—"])
TALK = st.lists(SENTENCES | WORDS | st.text(max_size=5), max_size=8).map(" ".join)


@given(st.lists(st.tuples(st.sampled_from(["maya", "gus", ""]), TALK, st.floats(0, 100)), max_size=6))
def test_any_talk_is_scanned(talk: list[tuple[str, str, float]]) -> None:
    found = find_requests([Line(str(n), *said) for n, said in enumerate(talk)], NAMES)
    assert all(heard.text and heard.text in heard.said for heard in found)
    assert len({heard.key for heard in found}) == len(found)
    for _, text, _ in talk:
        assert without_name(text, NAMES) in text


@given(st.lists(st.tuples(st.booleans(), SENTENCES | WORDS), max_size=12))
def test_another_speakers_words_never_enter_a_request(talk: list[tuple[bool, str]]) -> None:
    # Gus shouts and Maya whispers, so every letter shows who said it.
    script = [f"{n} gus: {text.upper()}" if gus else f"{n} maya: {text.lower()}" for n, (gus, text) in enumerate(talk)]
    for heard in hear(*script):
        own = " ".join([heard.text, heard.said, *heard.after])
        assert own == (own.upper() if heard.speaker == "gus" else own.lower())
