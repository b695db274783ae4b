"""Texts as words and phrases, so that one can be looked for in another however it is spaced or capitalised."""

import re
from collections.abc import Iterator

PHRASE_WORDS = 4
PHRASE_CHARACTERS = 6

# Scripts with no spaces are compared by the character. A long run of punctuation could be a code, so it counts too.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[^\x00-\x7f]|[\x00-/:-@\[-`{{-\x7f]{{4,}}")


def words_of(text: str) -> list[str]:
    return WORD.findall(text.casefold())


def as_phrase(words: list[str]) -> str:
    """It has a space at each end, so that it is found in a longer phrase only as whole words."""
    return f" {' '.join(words)} "


def phrases_of(words: list[str], length: int = PHRASE_WORDS) -> Iterator[str]:
    return (as_phrase(words[at : at + length]) for at in range(len(words) - length + 1))


def could_be_code(word: str) -> bool:
    return len(word) >= PHRASE_CHARACTERS * (2 if word.isalpha() else 1) and word.isalnum()
