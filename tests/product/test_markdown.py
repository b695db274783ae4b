import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.slack import blocks
from bot.slack.markdown import render


def parts(markdown):
    return [part for block in render(markdown) for part in block["elements"]]


def leaves(node):
    return [leaf for child in node["elements"] for leaf in leaves(child)] if "elements" in node else [node]


def test_styles_nest():
    (section,) = parts("a **b _c_** `d` ~~e~~")

    styled = {each["text"]: set(each["style"]) for each in section["elements"] if "style" in each}
    assert styled == {"b ": {"bold"}, "c": {"bold", "italic"}, "d": {"code"}, "e": {"strike"}}


def test_a_numbered_list_counts_on_after_a_nested_one():
    shape = [(p["style"], p["indent"], p.get("offset"), blocks.text_of(p)) for p in parts("1. a\n2. b\n   - c\n3. d")]

    assert shape == [("ordered", 0, 0, "1. a\n2. b"), ("bullet", 1, None, "c"), ("ordered", 0, 2, "3. d")]


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("42.", "42."),
        ("<b>bold</b> & 1 < 2", "<b>bold</b> & 1 < 2"),
        ("[https://bank.example](https://evil.example)", "https://bank.example (https://evil.example)"),
        ("[click](javascript:alert(1))", "[click](javascript:alert(1))"),
        ("<dana@press.example>", "dana@press.example"),
        ("tasks_create and docs_read", "tasks_create and docs_read"),
        ("| a |\n|---|\n| 1 | 2 |", "| a |\n|---|\n| 1 | 2 |"),
        ("> | a |\n> |---|\n> | 1<br>x \\| y | |", "a\n───────\n1 x | y"),
    ],
)
def test_what_is_shown(markdown, shown):
    assert blocks.text_of(render(markdown)) == shown


PIECES = [
    "word",
    " ",
    "\n",
    "\n\n",
    "- ",
    "  ",
    "> ",
    "# ",
    "**",
    "`",
    "```\n",
    "| ",
    "---",
    "x" * 3500,
    "http://a.b/c",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_markdown_fits_slacks_limits_with_no_empty_text(markdown):
    for block in render(markdown):
        assert len(blocks.text_of(block)) <= 3000
        assert all(leaf.get("text") or leaf.get("url") for leaf in leaves(block))


@given(st.text(st.sampled_from("ab \n"), max_size=50), st.integers(1, 400))
def test_cutting_long_text_loses_nothing(piece, times):
    text = piece * times

    assert "".join(map(blocks.text_of, blocks.preformatted(text))) == text


def test_a_very_long_list_keeps_every_item():
    shown = blocks.text_of(render("\n".join(f"- item {number}" for number in range(3000))))

    assert re.findall(r"\d+", shown) == [str(number) for number in range(3000)]


@pytest.mark.parametrize(
    "markdown",
    ["a\n\n" * 20_000, "*" * 3000 + "a" + "*" * 3000, f"[a]: http://{'x' * 1000}\n\n" + "[a] " * 5000],
    ids=["many paragraphs", "deep nesting", "references"],
)
def test_no_answer_floods_a_channel(markdown):
    assert 0 < len(blocks.batches(render(markdown))) < 12
