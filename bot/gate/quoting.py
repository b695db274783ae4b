"""Finds a text in a person's words. It is strict, since any freedom in spelling could carry other text."""

import re
import unicodedata
from collections.abc import Iterator

from bot.wording import one_line

PLACES_TRIED = 100
# In Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean, a word can end with no space.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uac00-\ud7af\uff00-\uff9f]")
_CUT_OUT = " \0 "


def find(text: str, said: str, start: int = 0) -> range | None:
    """Where the text stands as one stretch of whole words. It may be capitalised, and gain a full stop."""
    text = text.removesuffix("\n")
    for wanted in filter(None, dict.fromkeys([text, text.removesuffix("."), text.removesuffix("。")])):
        for place in _places(wanted, said, start):
            typed = said[place.start : place.stop]
            if wanted in (typed, typed[0].swapcase() + typed[1:], typed.lower(), typed.title()):
                return place
    return None


def quotes(text: str, said: str) -> bool:
    return find(text, said) is not None or find(text, one_line(said)) is not None


def names(name: str, said: str) -> bool:
    """Whether the name stands there whole, in any case."""
    return bool(name) and any(_places(name, said, 0))


def without(texts: list[str], said: str) -> str:
    """What is left of the words once each text is cut out."""
    for text in texts:
        said = said if find(text, said) else one_line(said)
        if place := find(text, said):
            said = said[: place.start] + _CUT_OUT + said[place.stop :]
    return said


def _places(text: str, said: str, start: int) -> Iterator[range]:
    wanted, within = _lower(text), _lower(said)
    for _ in range(PLACES_TRIED):
        if (at := within.find(wanted, start)) < 0:
            return
        start, end = at + 1, at + len(wanted)
        cuts_a_number = text[0].isdigit() and said[:at].endswith(("-", "\u2212", "."))
        cuts_a_letter = end < len(said) and unicodedata.category(said[end]).startswith("M")
        is_whole = _is_edge(text[0], said[:at][::-1]) and _is_edge(text[-1], said[end:])
        if is_whole and not cuts_a_number and not cuts_a_letter:
            yield range(at, end)


def _is_edge(last: str, beyond: str) -> bool:
    """Whether only punctuation comes before the next space, so that `10` is not found in `10.5`."""
    for char in beyond:
        if char.isspace() or _UNSPACED.match(char):
            return True
        if char.isalnum():
            return bool(_UNSPACED.match(last))
    return True


def _lower(text: str) -> str:
    """Each character keeps its position, which the Turkish İ does not in `str.lower`."""
    return text.replace("İ", "i").lower().replace("ς", "σ")
