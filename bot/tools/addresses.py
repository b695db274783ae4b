"""Tells an address that the person typed from one that a model made, which could carry anything out."""

import re
from collections.abc import Iterator
from contextlib import suppress
from string import punctuation
from urllib.parse import quote

from policy.resources import normal_host

_BETWEEN_WORDS = re.compile(r"[\s`<>\"“”„«»]+|\]\(")
# As in a typed command: `url=a.example`.
_FIELD_NAME = re.compile(r"^\w+=")
_PARTS = re.compile(r"(https?://)?([^/?#]*)([^?#]*)([^#]*)", re.IGNORECASE)
_OPENING = "([{'‘*_~（「"
_CLOSING = ")]}'’*_~.,;:!?…）」。、，"
# An address can itself end in a few of those.
_OWN_PUNCTUATION = 3
_LONGEST_HOST = 260


def was_typed(url: str, own_words: str) -> bool:
    """Whether they typed all of this address, but for `http` or `https`, the host's case, a last `/` or a fragment."""
    wanted = _essence(url)
    readings = (each for word in set(_BETWEEN_WORDS.split(own_words)) for each in _readings(word))
    return wanted is not None and any(_essence(each) == wanted for each in readings if _looks_like_address(each))


def _readings(word: str) -> Iterator[str]:
    """The word with and without the punctuation that could be the sentence's."""
    # A bracket may open an IPv6 address.
    for opened in {word, _FIELD_NAME.sub("", word).lstrip(_OPENING)}:
        shortest = len(opened.rstrip(_CLOSING))
        for end in range(shortest, min(shortest + _OWN_PUNCTUATION, len(opened)) + 1):
            reading = opened[:end]
            cuts_a_pair = opened[end : end + 1] == ")" and reading.count("(") > reading.count(")")
            if not cuts_a_pair:
                yield reading


def _looks_like_address(word: str) -> bool:
    """An ordinary word is no host name."""
    return any(mark in word.rstrip(_CLOSING).partition("/")[0] for mark in ".:")


def _essence(address: str) -> tuple[str, str, str] | None:
    found = _PARTS.match(address)
    if not found or not 0 < len(found[2]) <= _LONGEST_HOST:
        return None
    _, host, path, query = found.groups()
    with suppress(ValueError):
        # Only the host's case is free: a password's is not.
        host = host if "@" in host else normal_host(host)
    return host, _as_sent(path).removesuffix("/"), _as_sent(query)


def _as_sent(text: str) -> str:
    return quote(text, safe=punctuation, errors="surrogatepass")
