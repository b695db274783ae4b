"""Documents and presentations of Office, OpenDocument and RTF as Markdown, with their pictures."""

import io
import re
import zipfile
from contextlib import suppress
from dataclasses import replace

import anydoc

from .packages import margins, marked, with_slides_numbered
from .result import EMPTY, ILLUSTRATIONS, LOCKED, Image, Reading, Unreadable, sentences

UNPACKED_BYTES = 400 * 2**20
UNPACKS_HUGELY = "It unpacks to far more than I can read."
OLD_FORMAT = (
    "In this old format I miss headers, footers and comments, and read text that a tracked change deletes. "
    "If that matters, send it as .docx."
)
SHAPES = {"ppt": "a presentation", "pptx": "a presentation", "odp": "a presentation", "epub": "a book"}

# The name of the stream in which Office keeps a file that has a password.
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_RTF_MARGINS = re.compile(rb"\\(header[lrf]?|footer[lrf]?|annotation|deleted)\b")
_SLIDE_COMMENTS = re.compile("ppt/comments/.")


def from_office(data: bytes) -> Reading:
    package = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    if package and sum(part.file_size for part in package.infolist()) > UNPACKED_BYTES:
        raise Unreadable(UNPACKS_HUGELY)
    form = anydoc.format_from_bytes(data)
    if form is None and package:
        raise Unreadable("It is a zip archive, which I don't open. Send the files that are in it.")
    if form is None and _ENCRYPTED in data:
        raise Unreadable(LOCKED)
    if form in ("xlsx", "ods"):
        from .workbooks import from_workbook

        return from_workbook(data, package)
    # anydoc would skip a broken part, or read an RTF file up to where it breaks off, and not say so.
    if (package and package.testzip()) or (form == "rtf" and not data.rstrip(b"\0\t\r\n ").endswith(b"}")):
        raise Unreadable("It is damaged.")
    if package and form in ("pptx", "odp", "odt"):
        data = marked(package)
    try:
        text = anydoc.to_markdown_bytes(data, form, ocr="reject").strip()
        assets = anydoc.to_document(data, form).assets
    except anydoc.EncryptedError:
        raise Unreadable(LOCKED) from None
    except anydoc.ResourceLimitError:
        raise Unreadable(UNPACKS_HUGELY) from None
    if form in ("pptx", "odp"):
        text = with_slides_numbered(text)
    elif package:
        text = "\n\n".join([text, *margins(package)]).strip()
    pictures, unseen = _pictures(assets)
    if not text and not pictures:
        raise Unreadable(EMPTY)
    caveat = sentences(
        f"I left out {unseen:,} of its pictures and embedded objects." if unseen else "",
        OLD_FORMAT if form == "doc" or (form == "rtf" and _RTF_MARGINS.search(data)) else "",
        "I left out its comments." if package and any(map(_SLIDE_COMMENTS.match, package.namelist())) else "",
    )
    return Reading(text, pictures, SHAPES.get(form or "", "a document"), caveat)


def _pictures(assets: list[anydoc.Asset]) -> tuple[tuple[Image, ...], int]:
    """The largest pictures, in the file's order, and how many assets were left out."""
    if not assets:
        return (), 0
    from .pictures import from_picture

    chosen: dict[int, tuple[Image, ...]] = {}
    room = ILLUSTRATIONS
    for asset in sorted(assets, key=lambda asset: -len(asset.data)):
        # One broken or exotic picture does not spoil the document. It is counted as left out.
        with suppress(Exception):
            if room and len(parts := from_picture(asset.data).pictures) <= room:
                chosen[asset.id] = parts
                room -= len(parts)
    pictures = tuple(
        replace(part, label=f"picture {number + 1} {part.label}".strip())
        for number in sorted(chosen)
        for part in chosen[number]
    )
    return pictures, len(assets) - len(chosen)
