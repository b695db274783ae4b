"""Reads pasted and uploaded transcripts: what Slack, Zoom, Teams, Meet and Otter save as captions, text or Word."""

import asyncio
import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from bot import reading
from bot.errors import Problem
from bot.reading.transcripts import captions
from bot.reading.transcripts.captions import Said
from bot.reading.transcripts.compact import compacted
from bot.reading.transcripts.turns import turns_in

__all__ = [
    "Parsed",
    "Said",
    "could_be_transcript",
    "holds_transcript",
    "parse_transcript",
    "read_meeting",
    "read_transcript",
]

# Three hours of talk are about half a megabyte as Teams saves them.
LONGEST = 2 * 2**20
CAPTION_FILES = (".vtt", ".srt")
WORD_FILES = (".docx", ".doc", ".odt", ".rtf")

_INVISIBLE = re.compile(r"[\ufeff\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_ODD_SPACE = re.compile(r"[\t\xa0\u2000-\u200a\u202f]")
# Normalising is quadratic in a run of accents, so it is done in bounded pieces.
_ACCENTED = re.compile(r"[\x00-\x7f]?[^\x00-\x7f]{1,200}")
_TIME = re.compile(r"\d:\d")
_MARKDOWN = re.compile(r"\\([!-/:-@\[-`{-~])|\\$|^#{1,6} |!\[[^\[\]\n]*\]\([^()\n]*\)|\*+", re.MULTILINE)
_FENCE = "```"
_OPENING_FENCE = re.compile(r"```(?:(?:text|txt|vtt|srt)?\n)?")

_COPIED = re.compile(
    r"\*{0,2}(?P<name>[^\[\]*](?:[^\[*]|\[[^\[\]:]{0,40}\]){0,120})\*{0,2} ?\*{0,2}"
    r"\[(?P<clock>(?:\d{1,2}:)?\d{1,3}:[0-5]\d)\]\*{0,2} ?:(?:\*{1,2}(?= |$))?(?P<text>.*)"
)
_MENTION = re.compile(r"(?<![^ `])\*{0,2}@")
_MEANT_AS_COPIED = re.compile(r"\*{0,2}@[^\[]{0,500}\[")
# Slack's title, and under it the notice that a machine wrote the rest. Any other heading is taken as the sender's.
_SLACKS_HEADING = re.compile(
    r"\b(?:Transcript of|Huddle [Tt]ranscript)\b.{0,200}\n{1,4}.{0,80}"
    r"\b(?:generated|by (?:Slack )?AI|AI notes|(?:made|created|transcribed) automatically"
    r"|automatically (?:created|transcribed))\b"
    r".{0,200}$",
    re.MULTILINE,
)
_FINISHED = re.compile(r"[.?!。？！]\W*$")
# A meeting's own tag for a visitor stays, or they could pass for a colleague of the same name.
_ASIDE = re.compile(r"\((?!guest|external|unverified)[^()]*\)|\[[^\[\]]*\]", re.IGNORECASE)


@dataclass(frozen=True)
class Parsed:
    around: str
    """Whatever stands above or below the talk, other than Slack's title and notice."""
    as_written: list[Said]
    """In spoken order. A speaker's name proves nothing about who spoke."""

    @cached_property
    def lines(self) -> list[Said]:
        """The same with bare names, to match against people."""
        return [said._replace(speaker=_bare_name(said.speaker)) for said in self.as_written]

    def as_text(self) -> str:
        return f"{self.around}\n{compacted(self.as_written)}".strip()


def could_be_transcript(name: str, filetype: str) -> bool:
    return name.lower().endswith((*CAPTION_FILES, *WORD_FILES, ".txt", ".md")) or filetype == "text"


async def read_meeting(file: reading.Reading) -> Parsed | None:
    """As `parse_transcript`, for a converted file. Captions that mostly name no speaker are a film's subtitles."""
    if len(file.text) > LONGEST:
        return None
    # A Word file comes as Markdown.
    is_markdown = file.shape == "a document" or "**" in file.text[:5000]
    text = _MARKDOWN.sub(lambda mark: mark[1] or "", file.text) if is_markdown else file.text
    found = await asyncio.to_thread(parse_transcript, text, is_file=True)
    talk = found.as_written if found else []
    return found if 2 * sum(bool(said.speaker) for said in talk) >= len(talk) else None


async def read_transcript(data: bytes) -> Parsed | None:
    """As `parse_transcript`, for a file."""
    try:
        found = await reading.convert(data)
    except reading.Unreadable as cause:
        raise Problem(f"I can't read that file. {cause}") from None
    return await asyncio.to_thread(parse_transcript, found.text, is_file=True)


def holds_transcript(text: str) -> bool:
    try:
        return parse_transcript(text) is not None
    except Problem:
        return True


def parse_transcript(text: str, *, is_file: bool = False) -> Parsed | None:
    """The talk in `text`, or None if it is no transcript. Raises `Problem` for a transcript that is broken."""
    if captions.HEADER not in text and not _TIME.search(text):
        return None
    rows = _rows(text)
    # The first line of talk settles the format, so that nothing a speaker says can change it.
    opening = next(((n, at) for n, row in enumerate(rows) if (at := _talk_opens_at(row)) is not None), None)
    if opening is None:
        captions.refuse_if_declared(rows)
        found = turns_in([row.replace(_FENCE, "") for row in rows], is_file=is_file)
        return found and _parsed("\n".join(found.above), found.talk, "\n".join(found.below))
    start, column = opening
    lead = "\n".join([*rows[:start], rows[start][:column]])
    rows[start] = rows[start][column:]
    if lead.count(_FENCE) % 2:
        lead = _OPENING_FENCE.sub("\n", lead)
        rows, below = _split_at_fence(rows, start)
    else:
        end = len(rows) if is_file else _end_of_talk(rows, start)
        rows, below = rows[:end], "\n".join(rows[end:])

    if captions.is_timing(rows[start]):
        lead, declared = captions.without_header(lead)
        # One timing, alone in a message, is only talk about a time.
        are_captions = declared or any(map(captions.is_timing, rows[start + 1 :]))
        talk = list(captions.talk(rows, start)) if are_captions else None
    else:
        talk = _copied_talk(rows, start, after_words=bool(lead.rpartition("\n")[2]))
    return None if talk is None else _parsed(lead, talk, below)


def _parsed(lead: str, talk: list[Said], below: str) -> Parsed:
    talk = sorted((said for said in talk if said.text), key=lambda said: said.at)
    if not talk:
        raise Problem("That transcript has times but no words. Copy or save it again, and send all of it.")
    around = "\n".join(filter(None, [_SLACKS_HEADING.sub("", lead).strip(), below.strip()]))
    return Parsed(around, talk)


def _rows(text: str) -> list[str]:
    """The text's rows, the same whichever program saved it."""
    text = _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text))
    text = _ACCENTED.sub(lambda piece: unicodedata.normalize("NFC", piece[0]), text)
    # Not `splitlines`: it also breaks at characters that may stand inside a speaker's words.
    return [row.strip() for row in text.replace("\r\n", "\n").replace("\r", "\n").split("\n")]


def _talk_opens_at(row: str) -> int | None:
    """The column at which a timing or one of Slack's lines starts. The sender's words may stand before it."""
    if captions.is_timing(timing := row.rpartition(_FENCE)[2]):
        return len(row) - len(timing)
    # Only the "@" tells Slack's lines from a log's, such as "worker [10:30]: started".
    mentions = [mention.start() for mention in _MENTION.finditer(row.partition("[")[0])]
    return mentions[-1] if mentions and _COPIED.match(row, mentions[-1]) else None


def _split_at_fence(rows: list[str], start: int) -> tuple[list[str], str]:
    end = next((n for n in reversed(range(start, len(rows))) if _FENCE in rows[n]), None)
    if end is None:
        return rows, ""
    within, _, after = rows[end].rpartition(_FENCE)
    return [*rows[:end], within.strip()], "\n".join([after, *rows[end + 1 :]])


def _end_of_talk(rows: list[str], start: int) -> int:
    """The row at which a message's own words begin. In doubt a row is the sender's, since then nothing runs unasked."""
    are_captions = captions.is_timing(rows[start])
    opens_speech = captions.is_meant_as_timing if are_captions else _is_meant_as_copied
    last = next((n for n in reversed(range(start, len(rows))) if opens_speech(rows[n])), start)
    # In Teams' text the row under a timing is the name, and the words follow it.
    last += are_captions and start < last < len(rows) - 2 and all(captions.is_name(rows[n + 1]) for n in (start, last))
    said = "" if are_captions or rows[last].rstrip("*").endswith(":") else rows[last]
    for n in range(last + 1, len(rows)):
        if not (row := rows[n]):
            continue
        runs_on = rows[n - 1] and row[0].islower() and not _FINISHED.search(said[-10:])
        if said and not runs_on and not (are_captions and captions.is_marked(row, after=said)):
            return n
        said = "" if are_captions and captions.is_bare_name(row) else row
    return len(rows)


def _is_meant_as_copied(row: str) -> bool:
    return bool(_COPIED.match(row) or _MEANT_AS_COPIED.match(row))


def _copied_talk(rows: list[str], start: int, *, after_words: bool) -> list[Said] | None:
    """Reads `@Display Name [18:44]: words`, where the words may run on over the next rows."""
    labels = {n: label for n in range(start, len(rows)) if (label := _COPIED.match(rows[n]))}
    if start not in labels or (len(labels) == 1 and (after_words or not _is_name(labels[start]["name"]))):
        return None  # "@priya can we take the slot [10:30]: or is it too early?"
    for n in range(start, len(rows)):
        # Taken as running on, such a row would put one person's words in another's mouth.
        if n not in labels and _MEANT_AS_COPIED.match(rows[n]):
            raise Problem(
                f"Line {n + 1} of that transcript does not read like `@Name [18:44]: words`. "
                "Copy it from Slack again, and send it unchanged."
            )
    end = next((n for n in range(max(labels), len(rows)) if not rows[n]), len(rows))
    talk = []
    for n, following in pairwise([*labels, end]):
        words = " ".join(filter(None, [labels[n]["text"].strip(), *rows[n + 1 : following]]))
        talk.append(Said(labels[n]["name"], words, captions.seconds(labels[n]["clock"])))
    return talk


def _is_name(label: str) -> bool:
    *others, last = _bare_name(label).split() or [""]
    return not others or not last.islower()


def _bare_name(label: str) -> str:
    """The name without "(she/her)". It keeps its "@" only if it could be a handle."""
    name = " ".join(_ASIDE.sub(" ", label).split())
    return name.removeprefix("@").strip() if " " in name else name
