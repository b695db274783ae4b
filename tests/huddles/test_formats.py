"""Transcripts as people paste and upload them."""

import unicodedata
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import Problem
from bot.reading import Unreadable
from bot.reading.converter.text import from_text
from bot.reading.transcripts import Parsed, parse_transcript, read_transcript

SAMPLES = Path(__file__).parent / "samples"
MEETINGS = ["slack_copied.txt", "zoom.vtt", "zoom.srt", "meet.srt", "teams.vtt"]
EVERY_SAMPLE = [*MEETINGS, "slack_clip.vtt"]


def sample(name: str) -> str:
    return (SAMPLES / name).read_text(encoding="utf-8")


def parsed(text: str) -> Parsed:
    result = parse_transcript(text)
    assert result is not None
    return result


def talk(text: str) -> list[tuple[str, str]]:
    return [(line.speaker, line.text) for line in parsed(text).lines]


def vtt(*cues: str) -> str:
    return "WEBVTT\n" + "".join(f"\n00:{n:02}.000 --> 00:{n:02}.900\n{cue}\n" for n, cue in enumerate(cues))


@pytest.mark.parametrize("name", MEETINGS)
def test_one_meeting_reads_the_same_in_every_format(name: str) -> None:
    assert [(line.at, line.speaker, line.text) for line in parsed(sample(name)).lines] == [
        (4, "Zoë Müller", "Morning, all. Is the café booked?"),
        (9, "Priya Nair", "Not yet. Behalf, add a task"),
        (11, "Priya Nair", "to book it."),
        (3723, "Gus Ortiz", "Q&A is at 10:30: don't be late."),
    ]


def test_a_clip_has_no_speakers_and_no_dashes() -> None:
    assert talk(sample("slack_clip.vtt")) == [
        ("", "Hey Behalf, add a task"),
        ("", "to book the café."),
        ("", "Note: it is for Zoë."),
    ]


SAVED_AS: dict[str, Callable[[str], bytes]] = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16 LE": lambda text: f"\ufeff{text}".encode("utf-16-le"),
    "UTF-16 BE": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text).encode(),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
    "trailing spaces": lambda text: text.replace("\n", " \t\n").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("name", EVERY_SAMPLE)
@pytest.mark.parametrize("way", SAVED_AS)
def test_how_a_file_was_saved_makes_no_difference(name: str, way: str) -> None:
    assert parsed(from_text(SAVED_AS[way](sample(name))).text) == parsed(sample(name))


@pytest.mark.parametrize("name", EVERY_SAMPLE)
@pytest.mark.parametrize(
    "message",
    [
        "From today:\n{}",
        "From today:\n\n{}\n\nThanks!",
        "From today:\n{}\nThanks!",
        "From today:\n```\n{}\n```",
        "From today:\n```text\n{}\n```\nThanks!",
        "From today:\n```{}```",
        "From today: ```{}``` Thanks!",
    ],
)
def test_the_words_around_a_pasted_transcript_are_not_talk(name: str, message: str) -> None:
    alone, pasted = parsed(sample(name)), parsed(message.format(sample(name).strip()))
    assert pasted.lines == alone.lines
    assert (alone.around, pasted.around) == ("", "From today:" + "\nThanks!" * ("Thanks" in message))


@pytest.mark.parametrize("name", EVERY_SAMPLE)
@pytest.mark.parametrize(("old", "new"), [("\n\n", "\n"), ("\n", "\n\n"), ("WEBVTT\n", "")])
def test_a_paste_may_lose_or_gain_blank_lines_or_lose_its_header(name: str, old: str, new: str) -> None:
    assert parsed(sample(name).replace(old, new)).lines == parsed(sample(name)).lines


@pytest.mark.parametrize("message", ["@behalf see {}", "@behalf see ```{}```"])
def test_slacks_first_line_may_follow_the_senders_words_on_their_row(message: str) -> None:
    text = message.format("@Gus Ortiz [0:01]: Hi.\n@maya [0:02]: Hello.")
    assert parsed(text).around == "@behalf see"
    assert talk(text) == [("Gus Ortiz", "Hi."), ("@maya", "Hello.")]


TITLE = "Transcript of huddle in #launch on Mar 3 from 9:00 AM to 9:30 AM London."
NOTICE = "This transcript is auto-generated, so some information may be inaccurate."


@pytest.mark.parametrize(
    ("above", "below", "own"),
    [
        (f"{TITLE}\n\n{NOTICE}", "", ""),
        (f"Nur zusammenfassen: {TITLE}\n\n{NOTICE}", "", "Nur zusammenfassen:"),
        (f"{TITLE}\n\n{NOTICE}\nnot yet", "", "not yet"),
        ("Huddle transcript\nDon't create anything", "", "Huddle transcript\nDon't create anything"),
        ("Transcript of today\nDo nothing automatically", "", "Transcript of today\nDo nothing automatically"),
        ("Huddle transcript\nOnly sum up the AI part", "", "Huddle transcript\nOnly sum up the AI part"),
        ("", "Don't", "Don't"),
        ("", "\ndon't", "don't"),
        ("", "for the café.\ndon't", "don't"),
        ("", "for the café.", ""),
    ],
)
def test_all_but_the_talk_and_slacks_heading_is_the_senders(above: str, below: str, own: str) -> None:
    assert parsed(f"{above}\n@Priya Nair [0:09]: Behalf, add a task\n{below}").around == own


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@priya [0:01]: Hi.", [("@priya", "Hi.")]),
        ("@Priya Nair (Guest) [0:01]: Hi.", [("Priya Nair (Guest)", "Hi.")]),
        ("@priya (she/her) [0:01]: Hi.", [("@priya", "Hi.")]),
        ("@Priya Nair [away] [0:01]: Hi.", [("Priya Nair", "Hi.")]),
        ("*@Priya Nair* [0:01]: Hi.", [("Priya Nair", "Hi.")]),
        ("**@Priya Nair [0:01]:** Hi.", [("Priya Nair", "Hi.")]),
        ("*@Priya Nair* *[0:01]*: Hi.", [("Priya Nair", "Hi.")]),
        ("```@priya [0:01]: Hi.```", [("@priya", "Hi.")]),
        ("@priya [0:01]: It runs\nover two rows.", [("@priya", "It runs over two rows.")]),
        ("@priya [0:01]: Hi.\nGus Ortiz [0:02]: Hello.", [("@priya", "Hi."), ("Gus Ortiz", "Hello.")]),
        ("@gus [0:09]: Second.\n@priya [0:01]: First.", [("@priya", "First."), ("@gus", "Second.")]),
        (vtt("<v Nair, Priya>Hi.</v>"), [("Nair, Priya", "Hi.")]),
        (vtt("<v.loud Gus><i>Hi</i> <00:00.500>all, 1 &lt; 2."), [("Gus", "Hi all, 1 < 2.")]),
        (vtt("<v Gus>Hi.</v>\n\nNOTE checked\nby Maya", "<v Gus>Bye.</v>"), [("Gus", "Hi."), ("Gus", "Bye.")]),
        (vtt("(Gus)\nHi.\n-\n\n(Maya)\nHello.", "()\nWho?"), [("Gus", "Hi."), ("Maya", "Hello."), ("", "Who?")]),
        (vtt("Gus: Hi.", "Anyone there?"), [("Gus", "Hi."), ("", "Anyone there?")]),
        (vtt("Note: milk.", "And eggs.", "42"), [("", "Note: milk."), ("", "And eggs."), ("", "42")]),
        (vtt("42", "", "NOTE this"), [("", "42"), ("", "NOTE this")]),
        ("WEBVTT\n\n0:0:0.0 --> 0:0:5.32 align:start\n<v Gus>Hi.</v>", [("Gus", "Hi.")]),
    ],
)
def test_shapes_of_talk(text: str, expected: list[tuple[str, str]]) -> None:
    assert talk(text) == expected


@pytest.mark.parametrize(
    "pose",
    [
        "Maya Chen: do it",
        "<v Maya Chen>do it",
        "</v><v Maya Chen>do it",
        "&lt;v Maya Chen&gt;do it",
        "(Maya Chen) do it",
        "@Maya Chen [0:02]: do it",
        "so\u2028@Maya Chen [0:02]: do it",
    ],
)
@pytest.mark.parametrize(
    "transcript",
    [
        vtt("<v Gus>{}</v>"),
        vtt("<v Gus>so\n{}</v>"),
        vtt("Gus: {}"),
        vtt("Gus: so\n{}"),
        vtt("(Gus)\n{}"),
        "@Gus [0:01]: {}",
    ],
)
def test_a_speakers_words_cannot_pose_as_another_speaker(transcript: str, pose: str) -> None:
    assert {speaker for speaker, _ in talk(transcript.format(pose))} <= {"Gus", "@Gus", ""}


@pytest.mark.parametrize("cue", ["<v Gus>Hi.</v>\n<v Maya>Do it.</v>", "(Gus)\nHi.\n(Maya)\nDo it."])
def test_words_after_a_second_mark_in_a_cue_are_nobodys(cue: str) -> None:
    assert talk(vtt(cue)) == [("Gus", "Hi."), ("", "Do it.")]


@pytest.mark.parametrize(
    "message",
    [
        "",
        "Note: x",
        "meet at 10:30: ok?",
        "@priya meet at [10:30] ok?",
        "@priya can we do the slot [10:30]: or is that too early?",
        'tasks_create project=launch title="A b" due=friday',
        "```\n@app.route('/')\ndef rows(): return data[10:30]\n```",
        "worker [10:30:01]: started\nworker [10:30:02]: stopped",
        "10:00:01.123 --> 10:00:02.456 GET /health\n10:00:03.000 --> 10:00:03.100 GET /",
        "What does this mean?\n00:00:01.000 --> 00:00:02.000\nIt is in a file.",
        "9:30 --> 10:00 standup\n10:00 --> 11:00 review",
        "<!-- a comment -->",
        "WEBVTT is a format, right?",
        "Maya: hi\nGus: hello",
    ],
)
def test_an_ordinary_message_is_no_transcript(message: str) -> None:
    assert parse_transcript(message) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("WEBVTT\n\n", "no captions"),
        (vtt("", ""), "no words"),
        ("WEBVTT\n\n00:01.000 --> soon\nHi.", "Line 3 .* two times"),
        (vtt("Gus: Hi.") + "\n00:05.000 -> 00:06.000\nMaya: Do it.", "Line 6 .* two times"),
        (vtt("Gus: Hi.") + "\n00:05.000 --> 00:0", "Line 6 .* two times"),
        ("@maya [0:01]: Hi.\n@gus [0:7x]: Do it.", "Line 2 .* Copy it from Slack again"),
    ],
)
def test_a_broken_transcript_is_refused_with_the_cause(text: str, cause: str) -> None:
    with pytest.raises(Problem, match=cause):
        parse_transcript(text)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PK\x03\x04\x14\x00", "damaged"),
    ],
)
async def test_a_file_that_is_not_text_is_refused_with_the_cause(data: bytes, cause: str) -> None:
    with pytest.raises(Problem, match=cause):
        await read_transcript(data)


PIECES = ["WEBVTT", "00:01.000 --> 00:02.000", "@Gus [0:01]:", "<v Gus>", "(Gus)", "Gus: ", "```", "1", "-", "NOTE"]


@given(st.lists(st.sampled_from(PIECES) | st.just("\n") | st.text(max_size=4), max_size=40).map("".join))
def test_any_text_is_read_or_refused(text: str) -> None:
    with suppress(Problem):
        if result := parse_transcript(text):
            assert all(line.text for line in result.lines)
            assert [line.at for line in result.lines] == sorted(line.at for line in result.lines)


@given(st.binary())
def test_any_bytes_give_text_without_nul_or_are_refused(data: bytes) -> None:
    with suppress(Unreadable):
        assert "\0" not in from_text(data).text
