"""An address has one spelling, so that rules see the host that is connected to. Nothing is fetched here."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import Problem
from bot.tools.internet.addresses import site_of, web_address


@pytest.mark.parametrize(
    ("typed", "spelled", "host"),
    [
        ("a.example/x#part", "https://a.example/x", "a.example"),
        ("a.example:8443", "https://a.example:8443", "a.example"),
        ("HTTP://A.Example.:80/x/../y z", "http://a.example/y%20z", "a.example"),
        ("https://bücher.example/", "https://xn--bcher-kva.example/", "xn--bcher-kva.example"),
        ("https://a.example#@b.example", "https://a.example", "a.example"),
        ("http://[0:0:0:0:0:0:0:1]/", "http://[::1]/", "::1"),
        ("http://127.0.0.1./", "http://127.0.0.1/", "127.0.0.1"),
    ],
)
def test_normalised(typed, spelled, host):
    url = web_address(typed)

    assert (str(url), site_of(url).value) == (spelled, host)


@pytest.mark.parametrize(
    "typed",
    [
        *["file:///notes.txt", "ftp://a.example/", "javascript:alert(1)", "mailto:a@a.example", "http:///x", "http:a"],
        *["http://me:secret@a.example/", "http://a.example@b.example/", "http://a.example\\@b.example/"],
        *["http://2130706433/", "http://0x7f.1/", "http://0177.0.0.1/", "http://127.1/", "http://0x7f000001/"],
        *["http://[::ffff:127.0.0.1]/", "http://[::1%25lo]/", "http://%61.example/", "http://a.example\\.b.example/"],
        *["http://a.example:0/", "http://a.example:65616/", "http://a..example/", "http://*.example/", "http://a b/"],
        *["http://a.example/\r\nHost: b.example", "http://a.example/\ud800"],
    ],
    ids=ascii,
)
def test_refused(typed):
    with pytest.raises(Problem):
        web_address(typed)


@given(st.lists(st.sampled_from([*"aB1.:/@\\#?%[] ü。", "http://", "xn--", "0x", "::1", ".example", ".."])))
def test_spelling_it_again_changes_nothing(parts):
    try:
        url = web_address("".join(parts))
    except Problem:
        return
    assert str(web_address(str(url))) == str(url)
    assert site_of(url).value == url.raw_host.decode()
