"""Joins a transcript's fragments into turns. Where it breaks its lines means little, so pauses and speakers decide."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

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

_STOP = r"(?:(?<!\.)[.?!।؟][\"'”’)*]*(?:\s+|\Z)|[。？！]\s*)"
_FINISHED = re.compile(rf"{_STOP}\Z")
_QUOTATION_OR_STOP = re.compile(rf"[\"“][^\"“”]{{0,1000}}[\"”]|({_STOP})")
_ONLY_A_CALL = re.compile(r"\W*(?:\w{1,4}\W+){0,3}\w{1,12}\W*")


@dataclass
class Turn:
    speaker: str
    texts: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    """The index of each of its lines in the transcript."""
    starts: list[int] = field(default_factory=list)
    """Where each of them starts in the turn's text."""
    fresh_starts: list[int] = field(default_factory=list)
    """The starts of the lines that follow a full stop or a breath."""

    def add(self, number: int, text: str, *, is_fresh: bool) -> None:
        start = self.starts[-1] + len(self.texts[-1]) + 1 if self.texts else 0
        self.texts.append(text)
        self.lines.append(number)
        self.starts.append(start)
        self.fresh_starts += [start] * is_fresh

    @property
    def text(self) -> str:
        """Its lines, each on a row of its own."""
        return "\n".join(self.texts)

    def line_at(self, place: int) -> int:
        return self.lines[bisect_right(self.starts, place) - 1]


def turns_in(lines: Sequence[Line]) -> list[Turn]:
    turns: list[Turn] = []
    latest: dict[str, tuple[Turn, float, int]] = {}
    words_so_far = 0
    for number, line in enumerate(lines):
        if not (text := line.text.strip().replace("\n", " ")):
            continue
        turn, is_fresh = None, True
        if line.speaker in latest:
            last, silent_from, words_then = latest[line.speaker]
            silence, finished = line.at - silent_from, bool(_FINISHED.search(last.texts[-1][-10:]))
            # "Behalf?" "Mm-hm." "Add a task.": a name with a full stop is not yet a finished sentence.
            may_go_on = not finished or (len(last.texts) == 1 and _ONLY_A_CALL.fullmatch(last.texts[0]))
            longest = LONG_PAUSE if not finished and not text[0].isupper() else PAUSE
            if silence < longest and words_so_far - words_then <= (INTERJECTION_WORDS if may_go_on else 0):
                turn, is_fresh = last, finished or silence >= BREATH
        if turn is None:
            turns.append(turn := Turn(line.speaker))
        turn.add(number, text, is_fresh=is_fresh)
        words_so_far += (count := len(text.split()))
        latest[line.speaker] = turn, line.at + SECONDS_A_WORD * count, words_so_far
    return turns


def sentence_starts(text: str) -> list[int]:
    """A full stop inside quotation marks ends nothing."""
    return [0, *(match.end() for match in _QUOTATION_OR_STOP.finditer(text) if match[1])]
