"""WebVTT and SRT, as Slack, Zoom, Meet and Teams save them.

Caption libraries skip a cue that they cannot read, and that cue may be the one that takes a request back. Here a
broken cue is refused, and a pasted file is read even if it has lost its header or its blank lines.
"""

import html
import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from bot.errors import Problem

HEADER = "WEBVTT"

_CLOCK = r"(?:\d{1,3}:)?\d{1,2}:\d{1,2}[.,]\d{1,3}"  # Teams has written "0:0:5.32".
_TIMING = re.compile(rf"({_CLOCK}) *--> *{_CLOCK}(?: +\w+:\S+)*")
_MEANT_AS_TIMING = re.compile(rf"-?\d+:\d\S{{0,20}} *-->|{_CLOCK} *[-–—→]+>? *{_CLOCK}$")
_HEADER = re.compile(rf"^{HEADER}(?: .*)?$| {HEADER}$", re.MULTILINE)
_CUE_ID = re.compile(r"\d+|[0-9a-f-]{36}(?:/[\d-]+)?")
_COMMENT = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")
_TAG = re.compile(r"</?(?:[bciuv]|font|lang|rt|ruby)(?:[ .][^<>]{0,200})?>|<[\d:.]{5,13}>")
_ENTITY = re.compile(r"&#?\w{1,8};")

_TEAMS = re.compile(r"<v(?:\.[^ <>]{1,100})? ([^<>]{0,200})>")
_MEET = re.compile(r"^\(((?:[^()\n]|\([^()\n]{0,40}\)){0,120})\)$", re.MULTILINE)
_ZOOM = re.compile(r"(?!- )([^:\n]{1,120}):(?:\s|$)")
_UNPADDED = re.compile(r"\d:\d[:.]|\d:\d\d:\d\.")
_TAGS_ON_A_NAME = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|[|/].*")
NAME_WORDS = 6


class Said(NamedTuple):
    speaker: str
    text: str
    at: float


_Voices = Iterator[tuple[str, str]]
"""The speakers of one cue, each with their words."""


def seconds(clock: str) -> float:
    parts = clock.replace(",", ".").split(":")
    return round(sum(float(part) * 60.0**place for place, part in enumerate(reversed(parts))), 3)


def is_name(row: str) -> bool:
    """Whether a row has the shape of a person's name: a few words, of which the first and last are not lower case."""
    words = _TAGS_ON_A_NAME.sub(" ", row).split()
    if not 0 < len(words) <= NAME_WORDS or words[0].islower() or words[-1].islower():
        return False
    return words[0][0].isalpha() and (words[-1][-1].isalnum() or (words[-1][-1] == "." and len(words[-1]) <= 3))


def is_timing(row: str) -> bool:
    return _TIMING.fullmatch(row) is not None


def is_meant_as_timing(row: str) -> bool:
    return _MEANT_AS_TIMING.match(row) is not None


def is_bare_name(row: str) -> bool:
    return _MEET.match(row) is not None


def is_marked(row: str, *, after: str) -> bool:
    """Whether a row has the marks of a caption, which a person would not type."""
    is_next_dash = row.startswith("- ") and after.startswith("- ")
    return row == "-" or is_next_dash or row.endswith("</v>") or is_bare_name(row) or _TEAMS.match(row) is not None


def refuse_if_declared(rows: list[str]) -> None:
    """Raises `Problem` if rows in which no timing can be read still claim to be WebVTT."""
    if HEADER in rows:
        _refuse_broken_timings(rows)
    if next(filter(None, rows), "") == HEADER:
        raise Problem("That WebVTT transcript has no captions in it. Save it again, and send all of it.")


def without_header(lead: str) -> tuple[str, bool]:
    """What stands before the first timing, less the header or the first cue's id, and whether it had either."""
    if header := _HEADER.search(lead):
        return lead[: header.start()], True
    before, _, last = lead.rstrip().rpartition("\n")
    return (before, True) if _CUE_ID.fullmatch(last) else (lead, False)


def talk(rows: list[str], start: int) -> Iterator[Said]:
    """What is said in the cues from `start` on, in the order of the file."""
    _refuse_broken_timings(rows)
    double_spaced = not any(rows[start + 1 :: 2])
    rows = rows[start :: 2 if double_spaced else 1]
    timings = {n: timing for n, row in enumerate(rows) if (timing := _TIMING.fullmatch(row))}
    ends = [*list(timings)[1:], len(rows)]
    cues = [_cue(rows[n + 1 : end], last=end == len(rows)) for n, end in zip(timings, ends, strict=True)]
    voices = _dialect(cues)
    if voices is _unnamed:
        filled = [list(filter(None, rows[n + 1 : end])) for n, end in zip(timings, ends, strict=True)]
        if _are_named_by_row(filled, list(timings.values())):
            cues, voices = ["\n".join(each) for each in filled], _named_by_row
    for timing, cue in zip(timings.values(), cues, strict=True):
        for speaker, words in voices(cue):
            yield Said(_plain(speaker), _plain(words), seconds(timing[1]))


def _refuse_broken_timings(rows: list[str]) -> None:
    for n, row in enumerate(rows, 1):
        if is_meant_as_timing(row) and not is_timing(row):
            raise Problem(
                f"Line {n} of that transcript should give two times, like `00:01:02.000 --> 00:01:05.000`. "
                "Save it again, and send it unchanged."
            )


def _cue(rows: list[str], *, last: bool) -> str:
    """A cue's text, from the rows between its timing and the next. One blank line parts its paragraphs."""
    if not last and len(rows) > 1 and (not rows[-2] or _CUE_ID.fullmatch(rows[-1])):
        rows = rows[:-1]  # The next cue's id.
    blocks = ["\n".join(block) for filled, block in groupby(rows, lambda row: row not in ("", "-")) if filled]
    spoken = 1 if rows and rows[0] else 0  # Right under its timing, even "NOTE" is talk.
    blocks[spoken:] = [block for block in blocks[spoken:] if not _COMMENT.match(block)]
    if last:  # What follows the last cue is nobody's talk.
        blocks[1:] = [block for block in blocks[1:] if _MEET.match(block)]
    return "\n\n".join(blocks)


def _dialect(cues: list[str]) -> Callable[[str], _Voices]:
    """How this file marks speakers. It is settled once, so that nobody's words can pass for another kind of mark."""
    teams, meet, zoom = (sum(1 for cue in cues if mark.match(cue)) for mark in (_TEAMS, _MEET, _ZOOM))
    if teams and teams >= max(meet, zoom):
        return _teams
    if meet and meet >= zoom:
        return _meet
    # Anyone may say "Note: ...", so a colon marks speakers only if half of the cues have one.
    return _zoom if 2 * zoom >= sum(map(bool, cues)) else _unnamed


def _are_named_by_row(cues: list[list[str]], timings: list[re.Match[str]]) -> bool:
    """Teams' text has the name on a row of its own. A film's subtitles have two rows too, but few first rows recur."""
    firsts = [cue[0] for cue in cues if len(cue) > 1]
    if 2 * len(firsts) <= len(cues) or any(len(cue) > 1 and _CUE_ID.fullmatch(cue[-1]) for cue in cues[:1]):
        return False
    if any(_UNPADDED.match(timing[1]) for timing in timings):
        return True
    return 2 * sum(map(is_name, firsts)) > len(firsts) and (len(set(firsts)) < len(firsts) or all(map(is_name, firsts)))


def _named_by_row(cue: str) -> _Voices:
    name, _, words = cue.partition("\n")
    yield (name, words) if words else ("", name)


def _teams(cue: str) -> _Voices:
    return _marked(cue, _TEAMS)


def _meet(cue: str) -> _Voices:
    for paragraph in cue.split("\n\n"):
        yield from _marked(paragraph, _MEET)


def _zoom(cue: str) -> _Voices:
    mark = _ZOOM.match(cue)
    yield (mark[1], cue[mark.end() :]) if mark else ("", cue)


def _unnamed(cue: str) -> _Voices:
    yield "", "\n".join(row.removeprefix("- ") for row in cue.split("\n"))


def _marked(text: str, mark: re.Pattern[str]) -> _Voices:
    """Only a mark that opens the text names a speaker. A later one may be a pose, so its words are nobody's."""
    unmarked, *marked = mark.split(text)
    yield "", unmarked
    for n, (name, words) in enumerate(zip(marked[::2], marked[1::2], strict=True)):
        yield (name if not unmarked and (n == 0 or name == marked[0]) else ""), words


def _plain(text: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _TAG.sub("", text))
    return " ".join(filter(None, text.replace("\xa0", " ").split("\n"))).strip()
