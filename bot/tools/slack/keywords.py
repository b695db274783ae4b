"""Whether a text holds the words of a search, in any script, and whatever their case and accents."""

import re
import unicodedata
from dataclasses import dataclass

SHORT = 3
STEM = 4
# These are the accents of Latin, Greek and Cyrillic, the optional vowels of Hebrew and Arabic, and invisible letters.
_IGNORED = re.compile("[\u00ad\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u200b-\u200d\ufe0f]")
_WITHOUT_STROKES = str.maketrans("øłđı’", "oldi'")
_TERM = re.compile(r'["“„«]([^"“”«»]+)["“”»]|[^\s,、，]+')
_PUNCTUATION = "\"'“”„«».;:!?¿¡()[]*`。？！「」"


def plain(text: str) -> str:
    if text.isascii():
        return text.lower()
    unaccented = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", unaccented).translate(_WITHOUT_STROKES)


@dataclass(frozen=True)
class Term:
    whole: re.Pattern[str]
    stem: re.Pattern[str]


class Keywords:
    """A word matches inside longer ones, since many languages join their words or put no spaces between them."""

    def __init__(self, query: str) -> None:
        sides = [_words(side) for side in re.split(r"\sOR\s", query)]
        self.words = [word for side in sides for word in side]
        self._sides = [[Term(_pattern(word), _pattern(_stem(word))) for word in side] for side in sides if side]

    def score(self, text: str) -> float:
        """It is 1 if the text holds every word, and less if it holds some of them, or other forms of them."""
        text = plain(text)
        return max((sum(_score(term, text) for term in side) / len(side) for side in self._sides), default=1)

    def position_in(self, text: str) -> int:
        """About where the text first holds one of the words, or 0."""
        folded = plain(text)
        found = (term.stem.search(folded) for side in self._sides for term in side)
        return min((each.start() for each in found if each), default=0) * len(text) // max(len(folded), 1)


def _words(query: str) -> list[str]:
    return list(filter(None, (plain(each[1] or each[0].strip(_PUNCTUATION)).strip() for each in _TERM.finditer(query))))


def _stem(word: str) -> str:
    return word[: max(STEM, len(word) - 3)] if word.isalpha() else word


def _pattern(word: str) -> re.Pattern[str]:
    # Otherwise "ai" would be found in "said".
    start = "(?<![a-z0-9])" if len(word) <= SHORT and word.isascii() and word.isalnum() else ""
    return re.compile(start + r"\s+".join(map(re.escape, word.split())))


def _score(term: Term, text: str) -> float:
    return 0 if not term.stem.search(text) else 1 if term.whole.search(text) else 0.8
