"""Which addresses count as the person's own."""

import time

import pytest

from bot.tools.internet.addresses import was_typed


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("https://a.example/x?q=1", "read https://a.example/x?q=1 please"),
        ("https://a.example/x", "read a.example/x"),
        ("http://a.example/x", "HTTPS://A.Example/x"),
        ("https://a.example/", "what is on a.example?"),
        ("https://a.example/x", "https://a.example/x/"),
        ("https://a.example/?q=1", "a.example?q=1"),
        ("https://a.example/x#one", "https://a.example/x#two"),
        ("https://a.example/x", "the plan (https://a.example/x)."),
        ("https://a.example/x", "see `https://a.example/x`, then"),
        ("https://a.example/x", "“https://a.example/x”"),
        ("https://a.example/x", "*https://a.example/x*"),
        ("https://a.example/x", "[the plan](https://a.example/x)"),
        ("https://a.example/Go_(game)", "(see https://a.example/Go_(game))."),
        ("https://xn--bcher-kva.example/K%C3%B6ln", "bücher.example/Köln"),
        ("http://[::1]:8000/x", "[::1]:8000/x"),
        ("http://wiki/", "http://wiki"),
        ("https://a.example/x", "web_fetch url=https://a.example/x"),
        ("https://a.example/x?q=1", 'web_fetch url="https://a.example/x?q=1"'),
    ],
)
def test_typed(url, words):
    assert was_typed(url, words)


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("https://a.example/x?secret", "https://a.example/x"),
        ("https://a.example/x", "https://a.example/x?q=1"),
        ("https://a.example/x", "https://a.example/xy"),
        ("https://a.example/", "https://a.example/x"),
        ("https://a.example/X", "https://a.example/x"),
        ("https://a.example/x//", "https://a.example/x"),
        ("https://a.example:8443/x", "https://a.example/x"),
        ("https://a.example/", "https://data.example"),
        ("https://a.example/", "https://www.a.example"),
        ("https://a.example/", "https://a.example.org"),
        ("https://a.example/", "write to maya@a.example"),
        ("https://secret@a.example/", "a.example"),
        ("secret://a.example/", "a.example"),
        ("https://b.example/", "https://a.example/?next=https://b.example/"),
        ("https://a.example/Go_(game", "https://a.example/Go_(game)"),
        ("http://wiki/", "look in the wiki."),
        ("", "anything, at all"),
    ],
)
def test_not_typed(url, words):
    assert not was_typed(url, words)


@pytest.mark.parametrize("unit", ["(", ").", "a.", "ü.", "a.b/ü", "http://", "]("])
def test_long_text_takes_little_time(unit):
    started = time.process_time()
    assert not was_typed("https://a.example/" + unit * 20_000, "x." + unit * 40_000)
    assert time.process_time() - started < 2
