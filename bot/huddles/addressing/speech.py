"""Joins a transcript's fragments into what each speaker said, word by word.

Where a transcript breaks its lines means little, so the rules go by words, punctuation, pauses and who spoke.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from bot.huddles.addressing.english import FILLERS
from bot.huddles.lines import Line

SECONDS_A_WORD = 0.4
"""Transcripts say when a line starts, not when it ends, so a silence is estimated from the pace of speech."""
BREATH = 2.0
"""After a silence of this many seconds, a sentence may start although no full stop was written."""
PAUSE = 8.0
"""A silence of this many seconds ends a turn."""
LONG_PAUSE = 15.0
"""In the middle of a sentence, it takes this many."""
INTERJECTION_WORDS = 3
"""Others may say this much ("mm-hm") without ending a turn whose sentence is unfinished."""
QUOTATION_WORDS = 100
"""A quotation mark that is not closed within this many words is a stray."""

_WORD = re.compile(r"(\S+)(\s*)")
_PUNCTUATION = ".,;:!?…-–—\"'“”‘’()[]*_@"
_ABBREVIATION = re.compile(r"(?:mrs?|ms|dr|vs|e\.g|i\.e|[ap]\.m|b)\.", re.IGNORECASE)


@dataclass(slots=True)
class Word:
    text: str
    space: str
    """What parts it from the next word."""
    plain: str
    """In lower case, without the punctuation around it."""
    line: int
    """The index of its line."""
    turn: int = 0
    """The index of the line that opens its turn."""
    opens: bool = False
    """A sentence may start here."""
    closes: bool = False
    """A sentence ends here."""
    quoted: bool = False

    @property
    def punctuated(self) -> bool:
        return self.text[-1] in ".,;:!?…-–—"


def plain(word: str) -> str:
    return word.strip(_PUNCTUATION).casefold().replace("’", "'")


def spoken(words: Sequence[Word]) -> str:
    return "".join([word.text + word.space for word in words]).rstrip()


def words_by_speaker(lines: Sequence[Line]) -> dict[str, list[Word]]:
    """All that each speaker said, from lines in spoken order."""
    speech: dict[str, list[Word]] = {}
    silent_from: dict[str, float] = {}
    count = 0
    count_when_silent: dict[str, int] = {}
    for n, line in enumerate(lines):
        words = [Word(text, space or " ", plain(text), n) for text, space in _WORD.findall(line.text)]
        if not words:
            continue
        said = speech.setdefault(line.speaker, [])
        turn = n
        if said:
            silence = line.at - silent_from[line.speaker]
            interjected = count - count_when_silent[line.speaker]
            # "Behalf?" "Mm-hm." "Add a task.": a word or two with a full stop is not yet a finished sentence.
            unfinished = not _ends_sentence(said[-1].text) or _is_brief(said)
            # A line that carries on in lower case is the same sentence, cut by the transcript.
            carries_on = not _ends_sentence(said[-1].text) and words[0].text[0].islower()
            if silence < (LONG_PAUSE if carries_on else PAUSE) and interjected <= (
                INTERJECTION_WORDS if unfinished else 0
            ):
                turn = said[-1].turn
            words[0].opens = silence >= BREATH or interjected > 0
        for word in words:
            word.turn = turn
        said += words
        count += len(words)
        count_when_silent[line.speaker] = count
        silent_from[line.speaker] = line.at + SECONDS_A_WORD * len(words)
    for said in speech.values():
        _mark_quotations(said)
        _mark_sentences(said)
    return speech


def _ends_sentence(text: str) -> bool:
    text = text.rstrip("\"'”’)*")
    return text.endswith((".", "?", "!")) and not text.endswith("...") and not _ABBREVIATION.fullmatch(text)


def _is_brief(said: list[Word]) -> bool:
    """Whether the last sentence has no more words than a name, besides its fillers."""
    earlier = takewhile(lambda word: word.turn == said[-1].turn and not _ends_sentence(word.text), said[-2:-10:-1])
    return sum(word.plain not in FILLERS for word in earlier) <= 1


def _mark_quotations(words: list[Word]) -> None:
    """Marks the words from an opening quotation mark up to, but without, the word that closes it."""
    opened: int | None = None
    for n, word in enumerate(words):
        if opened is not None and (n - opened > QUOTATION_WORDS or word.turn != words[opened].turn):
            opened = None
        if sum(map(word.text.count, '"“”')) % 2 == 0:
            continue
        if opened is not None:
            for inside in words[opened:n]:
                inside.quoted = True
            opened = None
        elif not word.text.rstrip(".,;:!?").endswith(('"', "”")):
            opened = n


def _mark_sentences(words: list[Word]) -> None:
    words[0].opens = words[-1].closes = True
    for word, following in pairwise(words):
        word.closes = word.turn != following.turn or (_ends_sentence(word.text) and not word.quoted)
        following.opens |= word.closes
