"""Finds a name as speech recognisers write it: "Behalf", "be half", "bahalf", "Бихаф", "ビハーフ"."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from anyascii import anyascii

LOOSE_FROM = 6
"""A name of fewer letters must be spelled exactly: "Ana" is not "Anna"."""
NEARBY = 60
"""No rule looks further from the name than this many characters."""

_MARK = r"[^\w\s'’@*-]"
_OPENS_CLAUSE = re.compile(rf"(?:^|\n|{_MARK})\W*(?:\w{{1,8}}\W+)?\Z")
_ENDS_CLAUSE = re.compile(rf"\s*(?:{_MARK}|\Z)")
# The default name is also an English noun, which only these two phrases use.
_OF = re.compile(r"\s+of\b(?! course)", re.IGNORECASE)
_ON_BEHALF_OF = re.compile(r"\b[oi]n\W+(?:\w{2,3}\W+)?\0\W+(?:u[hm]\W+)?of\b", re.IGNORECASE)
_ON_WHOSE = re.compile(
    r"\b(?:(?:my|y?our|their|whose|own|on\s+(?:her|his|its))|[oi]n\W+(?:\w+\W+){0,3}\w+(?:['’]s|s['’]))"
    r"(?:\W+u[hm]\W+|\s+)\Z|\bon\s+(?:my|y?our|their)\W+\Z",
    re.IGNORECASE,
)


class Mention(NamedTuple):
    start: int
    end: int
    opens_clause: bool
    """At most one word, such as a greeting, comes before it in its clause or line."""
    ends_clause: bool


def mentions(text: str, names: Sequence[str]) -> list[Mention]:
    """Each place that may hold one of the names, in order. Whether it is said to Behalf is for the model to judge."""
    spelled, sounding = _patterns(tuple(names))
    exact = set(_spans(spelled, text, _without_accents))
    found: list[Mention] = []
    for start, end in sorted(exact.union(_spans(sounding, text, _in_latin)), key=lambda span: (span[0], -span[1])):
        before, after = text[max(start - NEARBY, 0) : start], text[end : end + NEARBY]
        mention = Mention(start, end, bool(_OPENS_CLAUSE.search(before)), bool(_ENDS_CLAUSE.match(after)))
        if (found and start < found[-1].end) or _is_the_noun(before, text[start:end], after):
            continue
        # Other spellings are often ordinary words ("it should behave"), so they count only where a call would stand.
        is_set_off = mention.opens_clause or (mention.ends_clause and not text[start:end].isalpha())
        if (start, end) in exact or is_set_off or not text[start].isascii():
            found.append(mention)
    return found


def _is_the_noun(before: str, word: str, after: str) -> bool:
    if not _patterns(("behalf",))[1].fullmatch(_in_latin(word)):
        return False
    return bool(_OF.match(after) or _ON_WHOSE.search(before) or _ON_BEHALF_OF.search(f"{before}\0{after}"))


@cache
def _patterns(names: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """One for the names as they are spelled, and one for how they sound. The longest name is tried first."""
    longest_first = sorted(filter(str.strip, names), key=len, reverse=True)
    spelled = (r"\s*".join(map(re.escape, _without_accents(name).split())) for name in longest_first)
    letters = (re.sub("[^a-z]", "", _in_latin(name)) for name in longest_first if len(name) >= LOOSE_FROM)
    sounding = map(_sound_of, filter(None, letters))
    return re.compile("|".join(spelled) or "(?!)"), re.compile("|".join(sounding) or "(?!)")


def _sound_of(letters: str) -> str:
    """Recognisers blur the first vowel, drop a silent l, mix up f and v, and break a word in two."""
    parts = []
    for place, sound in enumerate(re.findall(r"[aeiou]+|l(?=[fkmv])|(?:ph|.)", re.sub(r"(.)\1", r"\1", letters))):
        if place == 1 and sound[0] in "aeiou":
            parts.append(r"(?:[aeiou]{1,2}|\.?(?=[\s-]))")
        else:
            alike = {"f": "(?:ph|[fv]{1,2})", "v": "[fv]", "ph": "(?:ph|f)", "h": "k?h", "l": "l{0,2}"}
            parts.append(alike.get(sound, f"(?:{sound}){{1,2}}"))
    return r"[\s-]?".join(parts) + "[eu]?"


def _spans(pattern: re.Pattern[str], text: str, fold: Callable[[str], str]) -> Iterator[tuple[int, int]]:
    """Where the pattern matches whole words of the folded text, as places in the text itself."""
    folded = [] if text.isascii() else list(map(fold, text))
    places: Sequence[int] = [n for n, each in enumerate(folded) for _ in each] or range(len(text))
    for match in pattern.finditer("".join(folded) if folded else text.lower()):
        start, end = places[match.start()], places[match.end() - 1] + 1
        if not (_joins(text[start - 1 : start], text[start]) or _joins(text[end : end + 1], text[end - 1])):
            yield start, end


def _joins(neighbour: str, edge: str) -> bool:
    """Whether two characters are of one word. Scripts that have no capitals often have no spaces either."""
    return all(each.lower() != each.upper() or each == "_" for each in (neighbour, edge))


@lru_cache(maxsize=8192)
def _without_accents(text: str) -> str:
    return "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each)).casefold()


@lru_cache(maxsize=8192)
def _in_latin(text: str) -> str:
    return anyascii(text).lower()
