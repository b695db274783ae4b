"""Excerpts of an attachment for the model, and the account of how much of it was read."""

import re
from collections.abc import Iterable

from bot.reading import Image
from bot.wording import share_of
from policy.sources import Sources
from storage.attachments import Attachment, Blob
from storage.content import Excerpt, Picture, Text
from storage.runs import Run

RESULT_CHARACTERS = 50_000
"""A longer result becomes an attachment."""
# This leaves room for the sentences around an excerpt, which must not become an attachment itself.
EXCERPT_CHARACTERS = RESULT_CHARACTERS - 1000
AROUND_A_MATCH = 300
MATCHES_SHOWN = 30


def pictures_of(run: Run, images: Iterable[Image], sources: Sources) -> tuple[tuple[Picture, ...], list[Blob]]:
    """The pictures as parts, and the rows that must be stored with them."""
    rows = [(each.label, Blob(run=run.id, media_type=each.media_type, data=each.data)) for each in images]
    return tuple(Picture(row.id, label, sources) for label, row in rows), [row for _, row in rows]


def excerpt_of(attachment: Attachment, start: int, length: int) -> tuple[str, Excerpt]:
    """It ends with a whole line where it can, so that no row or number is cut in two."""
    text, end = attachment.text, min(start + length, len(attachment.text))
    if end < len(text):
        end = text.rfind("\n", start + length * 9 // 10, end) + 1 or end
    return text[start:end], Excerpt(attachment.name, attachment.label, start, end, len(text), attachment.sources)


def how_to_read_on(shown: Excerpt) -> str:
    if shown.end == shown.size:
        return f"This is from character {shown.start:,} to its end." if shown.start else ""
    return (
        f"This is characters {shown.start:,} to {shown.end:,} of {shown.size:,}. "
        f"attachment_read reads on with start={shown.end}, and searches it with find."
    )


def beginning_of_result(whole: Attachment, *, for_model: bool) -> tuple[Text, Excerpt]:
    text, shown = excerpt_of(whole, 0, EXCERPT_CHARACTERS if for_model else RESULT_CHARACTERS)
    if for_model:
        text = f'(This long result is kept as the attachment "{whole.name}". {how_to_read_on(shown)})\n{text}'
    return Text(text, whole.sources), shown


def matches_in(attachment: Attachment, wanted: str, start: int) -> tuple[str, list[Excerpt]]:
    """The passages that hold the wanted words, in any case and however they are spaced."""
    pattern = re.compile(r"\s+".join(map(re.escape, wanted.split())), re.IGNORECASE)
    text, passages, shown = attachment.text, [], list[Excerpt]()
    count = 0
    for match in pattern.finditer(text, start):
        count += 1
        is_shown = bool(shown) and match.end() <= shown[-1].end
        if not is_shown and len(shown) < MATCHES_SHOWN:
            begins = max(match.start() - AROUND_A_MATCH, 0)
            passage, excerpt = excerpt_of(attachment, begins, len(wanted) + 3 * AROUND_A_MATCH)
            passages.append(f"[From character {begins}]\n{passage}")
            shown.append(excerpt)
    heading = f"The words stand in it {count:,} time{'s' * (count != 1)}."
    if shown and pattern.search(text, shown[-1].end):
        heading += f" For later ones, search again with start={shown[-1].end}."
    searched = Excerpt(attachment.name, attachment.label, 0, 0, len(text), attachment.sources, is_search=True)
    return "\n".join([heading, *passages]), [searched, *shown]


def left_unread(excerpts: Iterable[Excerpt]) -> list[str]:
    """A sentence for each attachment of which these show only a part."""
    by_name: dict[str, list[Excerpt]] = {}
    for each in excerpts:
        by_name.setdefault(each.name, []).append(each)
    lines = []
    for shown in by_name.values():
        read = reached = 0
        for each in sorted(shown, key=lambda each: each.start):
            read += max(each.end - max(each.start, reached), 0)
            reached = max(reached, each.end)
        if read < shown[0].size:
            searched = ", and searched the rest" if any(each.is_search for each in shown) else ""
            lines.append(f"I read only {share_of(read, shown[0].size)} of {shown[0].label}{searched}.")
    return lines
