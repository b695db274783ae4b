"""Finds tables in text that no parser vouches for. It may find too many, but misses none that is spelled out."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, TypeVar

T = TypeVar("T")

_WORD = re.compile(r"\w+")


def words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


class Mentions(Generic[T]):
    def __init__(self, named: Iterable[tuple[str, T]]) -> None:
        # A name is compared word by word, so it does not matter how it is quoted.
        self._by_word: defaultdict[str, list[tuple[set[str], T]]] = defaultdict(list)
        for name, thing in named:
            parts = words(name)
            self._by_word[max(parts, key=len, default="")].append((parts, thing))

    def within(self, text: str) -> set[T]:
        present = words(text)
        return {thing for word in (*present, "") for parts, thing in self._by_word.get(word, ()) if parts <= present}
