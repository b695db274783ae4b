"""Recognises a name as transcripts spell it: "Behalf", "be half", "B half", "behalve"."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.huddles.addressing.speech import Word, plain

LOOSE_FROM = 6
"""A name of fewer letters must be spelled exactly: "Ana" is not "Anna"."""
_LONGEST_WORD = 40
_DOUBLED = re.compile(r"(.)\1+")


class Mention(NamedTuple):
    start: int
    end: int
    exact: bool
    """Spelled as it is set. Other spellings may be ordinary words, and need more to count as a call."""


def mentions(words: Sequence[Word], names: Sequence[str]) -> Iterator[Mention]:
    """Each place where one of the names occurs, in order, whether or not it is a call."""
    spellings = {tuple(_letters(plain(part)) for part in name.split()) for name in names}
    joined = {"".join(spelling) for spelling in spellings} - {""}
    sounds = {_sound(name) for name in joined if len(name) >= LOOSE_FROM}
    initials = {name[0] for name in joined | sounds}
    most_words = max(map(len, spellings), default=0) + 1
    letters = {text: _letters(text) for text in {word.plain for word in words}}

    def at(start: int) -> Mention | None:
        longest = None
        parts: list[str] = []
        for word in words[start : start + most_words]:
            if not letters[word.plain]:
                break
            parts.append(letters[word.plain])
            # A letter alone stands for its own name: "B half".
            heard = "".join(part + "e" if len(part) == 1 else part for part in parts)
            if tuple(parts) in spellings or _sound(heard) in sounds:
                longest = Mention(start, start + len(parts), exact=tuple(parts) in spellings)
            if word.closes or (word.punctuated and len(word.plain) > 1):
                break
        return longest

    end = 0
    for n, word in enumerate(words):
        if n >= end and letters[word.plain][:1] in initials and (mention := at(n)):
            end = mention.end
            yield mention


def _letters(word: str) -> str:
    """The word without accents and hyphens. An apostrophe stays, so "Behalf's" is not the name."""
    if len(word) > _LONGEST_WORD:
        return ""
    return "".join(c for c in unicodedata.normalize("NFKD", word) if c != "-" and not unicodedata.combining(c))


def _sound(letters: str) -> str:
    """The same for spellings that sound alike. Edit distance would not do: "behave" is as near as "behalve"."""
    sound = _DOUBLED.sub(r"\1", letters.replace("ph", "f").replace("v", "f").replace("ea", "e"))
    return sound.removesuffix("e")
