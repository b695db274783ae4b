"""Transcripts without cues: Zoom's saved captions, Otter's and Teams' text or Word, and Meet's document.

A schedule and a chat log have names and times too. Theirs are times of day, whereas a recording's begin near zero.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from bot.reading.transcripts.captions import Said, is_name, seconds

OPENING_SECONDS = 5 * 60
DAY_SECONDS = 24 * 60 * 60

_ZOOM = re.compile(r"\[(?P<name>.{1,120})\] +(?P<clock>\d{1,2}:[0-5]\d:[0-5]\d)")
_OTTER = re.compile(r"(?P<name>\S.{0,119}?)(?<! ) +(?P<clock>(?:\d{1,2}:)?\d{1,2}:[0-5]\d)")
_NAMELESS = re.compile(r"(?P<name>)(?P<clock>(?:\d{1,2}:)?\d{1,2}:[0-5]\d)")
_MEET_CLOCK = re.compile(r"\d\d:[0-5]\d:[0-5]\d")
_MEET_LINE = re.compile(r"([^:]{1,120}): +(.+)")
# These rows are the programs' own, and nobody said them.
_PROGRAMS_ROW = re.compile(
    r"Transcribed by <?https://otter\.ai>?|.{0,120}\b(?:started|stopped) transcription"
    r"|(?:Transcription|Meeting) ended after [\d:]{5,8}.{0,3}|This editable transcript was computer generated.{0,200}"
)


class Turns(NamedTuple):
    above: list[str]
    talk: list[Said]
    below: list[str]


def turns_in(rows: list[str], *, is_file: bool) -> Turns | None:
    spoken = [row for row in rows if not _PROGRAMS_ROW.fullmatch(row)]
    is_signed = len(spoken) < len(rows)
    return _zoom(spoken, is_file) or _meet(spoken) or _otter(spoken, is_file, is_signed=is_signed)


def _is_person(label: str) -> bool:
    """A log has labels too, such as INFO or worker-1."""
    return is_name(label) and (" " in label or not label.isupper())


def _zoom(rows: list[str], is_file: bool) -> Turns | None:
    """`[Eve] 09:00:20`, and under it the words. The times are those of the day, and may pass midnight."""
    heads = {n: head for n, row in enumerate(rows) if (head := _ZOOM.fullmatch(row))}
    found = _under(heads, rows, is_file)
    if found is None or not any(_is_person(line.speaker) for line in found.talk):
        return None
    began = found.talk[0].at
    talk = [line._replace(at=line.at + DAY_SECONDS * (line.at < began - DAY_SECONDS / 2)) for line in found.talk]
    return found._replace(talk=talk)


def _otter(rows: list[str], is_file: bool, *, is_signed: bool) -> Turns | None:
    """`Eve Adams  0:20`, and under it the words. Teams' Word file has the same layout."""
    heads = {n: head for n, row in enumerate(rows) if (head := _NAMELESS.fullmatch(row) or _OTTER.fullmatch(row))}
    # Speech can end in a time too, but only after a single space.
    if wide := {n: head for n, head in heads.items() if not head["name"] or rows[n][head.end("name") :][:2] == "  "}:
        heads = wide if any(head["name"] for head in wide.values()) else heads
    heads = {n: head for n, head in heads.items() if n in wide or is_name(head["name"])}
    if (found := _under(heads, rows, is_file)) is None:
        return None
    names, times = [line.speaker for line in found.talk if line.speaker], [line.at for line in found.talk]
    is_recording = times[0] < OPENING_SECONDS and times[0] <= times[-1]
    # An agenda counts from zero as well, but in round figures, and has each heading once.
    is_talk = len(set(names)) < len(names) or any(at % 5 for at in times)
    return found if names and (is_signed or (is_recording and is_talk)) else None


def _under(heads: dict[int, re.Match[str]], rows: list[str], is_file: bool) -> Turns | None:
    """Each heading's words are the rows up to the next. In a message the last has one row: more may be the sender's."""
    if len(heads) < 2:
        return None
    last = next((n for n in range(max(heads) + 1, len(rows)) if rows[n]), len(rows))
    end = len(rows) if is_file else last + 1
    talk = [
        Said(heads[n]["name"], " ".join(filter(None, rows[n + 1 : following])), seconds(heads[n]["clock"]))
        for n, following in pairwise([*heads, end])
    ]
    has_words = 2 * sum(bool(line.text) for line in talk) > len(talk)
    return Turns(rows[: min(heads)], talk, rows[end:]) if has_words else None


def _meet(rows: list[str]) -> Turns | None:
    """`00:05:00` every few minutes, and under it rows of `Eve Adams: words`."""
    start = next((n for n, row in enumerate(rows) if _MEET_CLOCK.fullmatch(row)), None)
    if start is None or seconds(rows[start]) > OPENING_SECONDS:
        return None
    lines = {n: line for n in range(start, len(rows)) if (line := _MEET_LINE.fullmatch(rows[n]))}
    end, at, talk = max(lines, default=start) + 1, 0.0, []
    for n in range(start, end):
        if _MEET_CLOCK.fullmatch(rows[n]):
            at = seconds(rows[n])
        elif rows[n]:
            # A row with no name is nobody's, so that it puts no words in anyone's mouth.
            talk.append(Said(lines[n][1], lines[n][2], at) if n in lines else Said("", rows[n], at))
    people = sum(_is_person(line.speaker) for line in talk)
    return Turns(rows[:start], talk, rows[end:]) if people > 1 and 2 * people >= len(talk) else None
