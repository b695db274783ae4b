"""Finds and replaces a passage of a text, as people and models quote it."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from os.path import commonprefix

from bot.errors import Problem

DOCUMENT_CHARACTERS = 100_000
_PLAIN = str.maketrans(
    dict.fromkeys("‘’‚‛", "'") | dict.fromkeys("“”„‟", '"') | dict.fromkeys("‐‑–—", "-") | {"…": "..."}
)
_SPACES_OR_CHARACTER = re.compile(r"\s+|.")
_LINE_END = re.compile(r"\r?\n")

Span = tuple[int, int]


def edited(text: str, old: str, new: str, *, everywhere: bool = False) -> tuple[str, int]:
    """The new text, and in how many places it changed. An empty `old` is the end. No `Problem` quotes the text."""
    line_end = "\r\n" if "\r\n" in text else "\n"
    old, new = (_LINE_END.sub(line_end, each) for each in (old, new))
    if not old:
        is_apart = not text or not new or text.endswith("\n") or new.startswith(line_end)
        return _replaced(text, [(len(text), len(text))], new if is_apart else line_end + new), 1
    starts = islice(_starts(text, old, overlapping=not everywhere), None if everywhere else 2)
    spans = [(start, start + len(old)) for start in starts]
    if old.strip() and (everywhere or not spans) and len(loose := _loosely(text, old, everywhere)) > len(spans):
        # A loose match leaves the spacing around it as it is.
        before, after = old[: len(old) - len(old.lstrip())], old[len(old.rstrip()) :]
        spans, new = loose, new.removeprefix(before).removesuffix(after)
    if not spans:
        raise Problem("That passage isn't there. Read the document with docs_read, and copy the passage from it.")
    if len(spans) > 1 and not everywhere:
        raise Problem("That passage is there more than once. Quote more of the text around it, or give all=true.")
    return _replaced(text, spans, new), len(spans)


def taken_back(before: str, after: str, now: str) -> str | None:
    """`now` without the change from `before` to `after`, or `None` if later changes touch or surround that one."""
    if now == after:
        return before
    (start, end), (later_start, later_end) = _differing(after, before), _differing(after, now)
    original = before[start : len(before) - (len(after) - end)]
    # Changes within one word are not independent, so a space must lie between the two.
    if re.search(r"\s", after[end : later_start + 1]) and end < later_start:
        return now[:start] + original + now[end:]
    if re.search(r"\s", after[later_end:start]):
        moved = len(now) - len(after)
        return now[: start + moved] + original + now[end + moved :]
    return None


def _differing(text: str, other: str) -> Span:
    """The part of `text` that lies between the beginning and the ending which it shares with `other`."""
    start = len(commonprefix([text, other]))  # noqa: RUF071
    return start, len(text) - len(commonprefix([text[start:][::-1], other[start:][::-1]]))  # noqa: RUF071


def _replaced(text: str, spans: list[Span], new: str) -> str:
    if len(text) + sum(len(new) - (end - start) for start, end in spans) > DOCUMENT_CHARACTERS:
        raise Problem(f"That would make it too long: the limit is {DOCUMENT_CHARACTERS:,} characters.")
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return new.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _starts(text: str, passage: str, *, overlapping: bool) -> Iterator[int]:
    at = text.find(passage)
    while at >= 0:
        yield at
        at = text.find(passage, at + (1 if overlapping else len(passage)))


def _loosely(text: str, passage: str, everywhere: bool) -> list[Span]:
    """Where the passage stands if spacing, the style of quotes and dashes, and the encoding of accents are ignored."""
    (plain, origins), (wanted, _) = _plain(text), _plain(passage.strip())
    spans = []
    for at in _starts(plain, wanted, overlapping=not everywhere):
        start, end = origins.get(at), origins.get(at + len(wanted))
        if start is None or end is None:
            continue
        # A space at the passage's edge still keeps it from matching within a word.
        edges = ((passage[0], text[start - 1 : start]), (passage[-1], text[end : end + 1]))
        if not any(edge.isspace() and beside.strip() for edge, beside in edges):
            spans.append((start, end))
    return spans


def _plain(text: str) -> tuple[str, dict[int, int]]:
    """The text in its plain form, and for each place at which a character begins there, that place in `text`."""
    pieces, origins, length = [], {}, 0
    for found in _SPACES_OR_CHARACTER.finditer(text):
        piece = " " if found[0].isspace() else unicodedata.normalize("NFD", found[0].translate(_PLAIN))
        pieces.append(piece)
        origins[length] = found.start()
        length += len(piece)
    return "".join(pieces), origins | {length: len(text)}
