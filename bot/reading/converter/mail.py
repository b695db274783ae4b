"""An email file: its headers, its body, and the files that it carries."""

import email
import email.policy
from collections.abc import Callable, Iterator
from dataclasses import replace
from email.message import MIMEPart

from .result import PICTURES, Image, Reading, Unreadable, sentences

HEADERS = ["From", "To", "Cc", "Date", "Subject"]

Read = Callable[[bytes, str, str, str], Reading]
"""Reads bytes, given their name, media type and charset."""


def from_mail(data: bytes, read: Read) -> Reading:
    message = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=email.policy.default)
    texts = ["\n".join(f"{name}: {message[name]}" for name in HEADERS if name in message)]
    pictures: list[Image] = []
    caveats, attached = [], 0
    for part in _parts(message):
        name, kind = part.get_filename() or "", part.get_content_type()
        is_body = not name and kind in ("text/plain", "text/html")
        attached += not is_body
        place = "its body" if is_body else f"attached file {attached}"
        if not is_body:
            texts.append(f"[Attached file {attached}: {name or kind}]")
        content = _content(part)
        if is_body and not content.strip():
            continue
        try:
            found = read(content, name, kind, part.get_content_charset(""))
        except Unreadable as cause:
            caveats.append(f"I couldn't read {place}. {cause}")
            continue
        texts.append(found.text.strip())
        pictures += (replace(each, label=f"{place} {each.label}".strip()) for each in found.pictures)
        caveats.append(found.caveat and f"About {place}: {found.caveat}")
    if pictures[PICTURES:]:
        caveats.append(f"I see only the first {PICTURES} of its {len(pictures):,} pictures.")
    return Reading("\n\n".join(filter(None, texts)), tuple(pictures[:PICTURES]), "an email", sentences(*caveats))


def _parts(part: MIMEPart) -> Iterator[MIMEPart]:
    """The parts that a mail program would show. Of alternatives it takes the last, which is the richest."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    inner = list(part.iter_parts())
    if part.get_content_subtype() == "alternative":
        inner = [each for each in inner if each.get_content_type() != "text/calendar"][-1:]
    for each in inner:
        yield from _parts(each)


def _content(part: MIMEPart) -> bytes:
    if part.is_multipart():
        return b"\n".join(inner.as_bytes() for inner in part.iter_parts())
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""
