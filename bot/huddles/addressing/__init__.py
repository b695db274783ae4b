"""Finds the turns of a transcript that hold Behalf's name, each with the talk around it."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from bot.huddles.addressing.commands import command_in
from bot.huddles.addressing.names import Mention, mentions
from bot.huddles.addressing.turns import Turn, sentence_starts, turns_in
from bot.huddles.lines import Line

LEAD_IN_CHARACTERS = 250
REQUEST_CHARACTERS = 2_000
BEFORE_TURNS = 40
BEFORE_CHARACTERS = 8_000
AFTER_TURNS = 3
AFTER_SECONDS = 60
RETRACTION_WORDS = 5
RETRACTION_BYTES = 40
"""For scripts that put no spaces between words."""

_AFTER_NAME = re.compile(r"[\s,.:;!?…–—、。，：！？-]*")


@dataclass(frozen=True)
class Heard:
    key: str
    """The key of the line that has the name, with "#2" for its second request. It is the same in every scan."""
    speaker: str
    text: str
    """A typed command, or else the words without an opening name, by which two transcripts are compared."""
    said: str
    """The speaker's exact words."""
    at: float
    is_set_off: bool = True
    """The name stands where a call would. This decides only what no model will judge."""
    is_plain_call: bool = True
    """The name has a clause to itself, or a typed command follows it, so this is hardly mere talk about Behalf."""
    before: tuple[Line, ...] = ()
    """Everyone's latest turns."""
    after: tuple[str, ...] = ()
    """What the speaker said next, which may take the request back."""


@dataclass(frozen=True)
class _Part:
    """A turn, or as much of one as belongs to one use of the name."""

    number: int
    line: Line
    until: float
    heard: Heard | None


def find_requests(lines: Sequence[Line], names: Sequence[str]) -> list[Heard]:
    """What may be a request to any of `names`, in spoken order. `lines` must be in spoken order too."""
    parts = sorted((part for turn in turns_in(lines) for part in _parts(turn, lines, names)), key=lambda it: it.number)
    following: defaultdict[str, list[_Part]] = defaultdict(list)
    found = []
    for place, part in reversed(list(enumerate(parts))):
        if part.heard:
            before = _newest([each.line for each in parts[max(place - BEFORE_TURNS, 0) : place]])
            found.append(replace(part.heard, before=before, after=tuple(_after(part, following[part.line.speaker]))))
        following[part.line.speaker].append(part)
    return found[::-1]


def without_name(text: str, names: Sequence[str]) -> str:
    """The text without an opening "Hey Behalf,". A clip is sent to Behalf, so it needs no call."""
    name = next(iter(mentions(text, names)), None)
    if name is None or len(text[: name.start].split()) > 1:
        return text.strip()
    rest = _words_after(name, text)
    return rest if name.ends_clause or command_in(rest) else text.strip()


def _words_after(name: Mention, text: str) -> str:
    return _AFTER_NAME.sub("", text[name.end :], count=1).strip()


def _parts(turn: Turn, lines: Sequence[Line], names: Sequence[str]) -> Iterator[_Part]:
    rows = turn.text
    text, counts = rows.replace("\n", " "), Counter[int]()

    def part(start: int, end: int, heard: Heard | None = None) -> Iterator[_Part]:
        if words := text[start:end].strip():
            first, last = turn.line_at(start), turn.line_at(end - 1)
            yield _Part(first, replace(lines[first], text=words), lines[last].at, heard)

    calls = list(_calls(turn, text, found)) if (found := mentions(rows, names)) else []
    yield from part(0, calls[0][0] if calls else len(text))
    for (start, name), (limit, _) in pairwise([*calls, *((len(text), name) for _, name in calls[-1:])]):
        end = min(limit, name.end + REQUEST_CHARACTERS)
        rest = _words_after(name, text[:end])
        is_quoted = sum(map(text[start : name.start].count, '"“”')) % 2
        if command := command_in(rest) if name.opens_clause and not is_quoted else "":
            end = text.index(command, name.end) + len(command)
            end += text.startswith(".", end)
        said = text[start:end].strip()
        # Only a command that was said to Behalf may be left looking like one.
        gist = command or (rest if name.opens_clause and rest and not command_in(rest) else said)
        counts[number := turn.line_at(name.start)] += 1
        key = lines[number].key + (f"#{counts[number]}" if counts[number] > 1 else "")
        is_set_off = name.opens_clause or name.ends_clause
        is_plain_call = bool(command) or (name.opens_clause and name.ends_clause)
        at = lines[turn.line_at(start)].at
        yield from part(start, end, Heard(key, turn.speaker, gist, said, at, is_set_off, is_plain_call))
        yield from part(end, limit)


def _calls(turn: Turn, text: str, found: list[Mention]) -> Iterator[tuple[int, Mention]]:
    """Where each request of a turn starts, with its name. A name in the middle of a request starts no other."""
    sentences = sorted({*sentence_starts(text), *turn.fresh_starts})
    fresh, floor = set(turn.fresh_starts), 0
    for name in found:
        start = sentences[bisect_right(sentences, name.start) - 1]
        # With no punctuation, one sentence can be a whole talk.
        earliest = name.start - REQUEST_CHARACTERS
        if start < earliest:
            start = text.find(" ", earliest, name.start) + 1 or earliest
        if not floor:
            # What leads up to the name is part of the request, but a long speech before it is only talk.
            yield min([start, *(each for each in sentences if each >= name.start - LEAD_IN_CHARACTERS)]), name
        elif start >= floor and (name.opens_clause or name.ends_clause or start in fresh or earliest >= floor):
            yield start, name
        elif name.opens_clause and (row := turn.starts[bisect_right(turn.starts, name.start) - 1]) >= floor:
            yield row, name
        else:
            continue
        floor = name.end


def _after(request: _Part, latest_first: list[_Part]) -> Iterator[str]:
    """The speaker's next turns, up to their next use of the name. That may be a retraction too, if it is brief."""
    for count, part in enumerate(reversed(latest_first)):
        if part.heard:
            said = part.heard.said
            is_brief = len(said.split()) <= RETRACTION_WORDS and len(said.encode(errors="replace")) <= RETRACTION_BYTES
            if is_brief and not command_in(part.heard.text):
                yield said
            return
        if count < AFTER_TURNS and part.line.at <= request.until + AFTER_SECONDS:
            yield part.line.text[:REQUEST_CHARACTERS]


def _newest(turns: list[Line]) -> tuple[Line, ...]:
    kept, room = [], BEFORE_CHARACTERS
    for turn in reversed(turns):
        text = turn.text[-BEFORE_CHARACTERS:]
        if (room := room - len(text)) < 0:
            break
        kept.append(replace(turn, text=text))
    return tuple(reversed(kept))
