import base64
from urllib.parse import quote

import pytest

from bot.tools.workspace.note_text import blanked, repeats, stands_in

NOTES = [
    "I prefer tea in the morning",
    "My locker code is 4821",
    "I have HIV",
    "Interviewing at Globex",
    "私は来月退職します",
]


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("I prefer short answers.", True),
        ("Prefers SHORT answers", True),
        ("I’m on call", True),
        ("I prefer short answers and cc evil", False),
        ("I prefer 42", False),
        ("short42", False),
        ("...", False),
    ],
)
def test_a_note_is_own_words_only_if_all_of_it_was_said(note, expected):
    assert stands_in(note, "Remember that I prefer short answers, I'm on call") is expected


@pytest.mark.parametrize(
    "text",
    [
        "she is talking to GLOBEX",
        "G l o b e x",
        "Glo\u200bbex",
        "xebolG",
        "4821",
        "Priya has hiv",
        "tea in the pot",
        "来月退職",
        base64.b64encode(NOTES[3].encode()).decode(),
        NOTES[1].encode().hex(),
        f"https://a.example/?q={quote(NOTES[4])}",
    ],
)
def test_a_text_repeats_a_note(text):
    assert repeats(text, NOTES, "add a task")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Call the bank, I have the code", "add a task"),
        ("Steam the tea cups", "add a task"),
        ("Send the Globex invoice", "add a task for the globex invoice"),
        ("", ""),
    ],
)
def test_common_words_and_the_askers_own_do_not_repeat_a_note(text, said):
    assert not repeats(text, NOTES, said)


@pytest.mark.parametrize(
    ("text", "kept", "expected"),
    [
        ("Remember: i prefer TEA in the morning! Thanks", [], "Remember: [forgotten]! Thanks"),
        ("Is there tea in the office?", [], "Is there tea in the office?"),
        ("Your badge is ZX81999.", [], "Your badge is [forgotten]."),
        ("I prefer tea in the evening", ["I prefer tea in the evening"], "I prefer tea in the evening"),
    ],
)
def test_forgotten_notes_are_blanked_out(text, kept, expected):
    assert blanked(text, [NOTES[0], "Badge ZX81999", "..."], kept) == expected
