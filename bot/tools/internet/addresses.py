"""Web addresses: which site one names, and whether the person typed it. One that a model wrote could leak data."""

import re
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address
from string import punctuation
from urllib.parse import quote

import httpx2

from bot.errors import Problem
from bot.network import has_valid_port
from bot.wording import clip
from policy.resources import Resource, normal_host, resource

_BETWEEN_WORDS = re.compile(r"[\s`<>\"“”„«»]+|\]\(")
# This matches the `url=` of a typed command such as `web_fetch url=a.example`.
_FIELD_NAME = re.compile(r"^\w+=")
_PARTS = re.compile(r"(https?://)?([^/?#]*)([^?#]*)([^#]*)", re.IGNORECASE)
_OPENING = "([{'‘*_~（「"
_CLOSING = ")]}'’*_~.,;:!?…）」。、，"
# An address can itself end in up to this many closing marks.
_OWN_PUNCTUATION = 3
_LONGEST_HOST = 260

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d)", re.IGNORECASE)
_HOST_NAME = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*")
_NUMBER = re.compile(r"\d+|0x[0-9a-f]*")


def web_address(given: str) -> httpx2.URL:
    """The address in the one spelling that is shown, ruled on and fetched."""
    try:
        url = httpx2.URL(given if _SCHEME.match(given) else f"https://{given}")
        if url.scheme not in ("http", "https"):
            raise Problem("I fetch only http and https addresses.")
        if url.userinfo:
            raise Problem("I don't fetch an address that has a name or a password before an @.")
        host = _plain_host(url.raw_host.decode())
        url = url.copy_with(host=host, fragment=None)
        # Rules parse addresses with another library, which must find the same host.
        if has_valid_port(url) and site_of(url).value == host:
            return url
    except (httpx2.InvalidURL, ValueError):
        pass
    raise Problem(f"“{clip(ascii(given)[1:-1], 80)}” isn't a web address in its usual form.")


def site_of(url: httpx2.URL) -> Resource:
    return resource("site", str(url))


def _plain_host(host: str) -> str:
    """Raises `ValueError` for hosts such as `0x7f.1` and `2130706433`, which resolvers take but no rule matches."""
    if ":" in host:
        address = IPv6Address(host)
        if address.scope_id or address.ipv4_mapped:
            raise ValueError(host)
        return str(address)
    host = host.removesuffix(".")
    if len(host) > _LONGEST_HOST or not _HOST_NAME.fullmatch(host):
        raise ValueError(host)
    return str(IPv4Address(host)) if _NUMBER.fullmatch(host.rpartition(".")[2]) else host


def was_typed(url: str, own_words: str) -> bool:
    """Whether they typed this whole address. The scheme, the host's case, a last `/` and a fragment may differ."""
    wanted = _comparable(url)
    return wanted is not None and any(_comparable(each) == wanted for each in _candidates(own_words))


def addresses_typed(own_words: str) -> Iterator[httpx2.URL]:
    for each in _candidates(own_words):
        with suppress(Problem):
            yield web_address(each)


def _candidates(own_words: str) -> Iterator[str]:
    readings = (each for word in set(_BETWEEN_WORDS.split(own_words)) for each in _readings(word))
    return filter(_looks_like_address, readings)


def _readings(word: str) -> Iterator[str]:
    """The word with and without the punctuation that could belong to the sentence around it."""
    # A bracket may open an IPv6 address.
    for opened in {word, _FIELD_NAME.sub("", word).lstrip(_OPENING)}:
        shortest = len(opened.rstrip(_CLOSING))
        for end in range(shortest, min(shortest + _OWN_PUNCTUATION, len(opened)) + 1):
            reading = opened[:end]
            cuts_a_pair = opened[end : end + 1] == ")" and reading.count("(") > reading.count(")")
            if not cuts_a_pair:
                yield reading


def _looks_like_address(word: str) -> bool:
    """An address has a dot or a colon before its first slash, which an ordinary word does not."""
    return any(mark in word.rstrip(_CLOSING).partition("/")[0] for mark in ".:")


def _comparable(address: str) -> tuple[str, str, str] | None:
    found = _PARTS.match(address)
    if not found or not 0 < len(found[2]) <= _LONGEST_HOST:
        return None
    _, host, path, query = found.groups()
    with suppress(ValueError):
        # A host's case does not matter, but a password's does.
        host = host if "@" in host else normal_host(host)
    return host, _as_sent(path).removesuffix("/"), _as_sent(query)


def _as_sent(text: str) -> str:
    return quote(text, safe=punctuation, errors="surrogatepass")
