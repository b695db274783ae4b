"""Tells a file's format, and hands it to that format's reader. Its first bytes count for more than its name."""

import mimetypes
import re
from dataclasses import dataclass
from enum import Enum

from .result import EMPTY, Reading, Unreadable


class Format(Enum):
    """Each value completes the sentence "It is not really …"."""

    TEXT = "text"
    HTML = "a web page"
    MAIL = "an email"
    PDF = "a PDF"
    PICTURE = "a picture"
    OFFICE = "an Office file"
    OLD_OFFICE = "a Word or Excel file"


@dataclass(frozen=True)
class File:
    data: bytes
    name: str = ""
    media_type: str = ""
    charset: str = ""
    address: str = ""
    first_page: int = 1


_UNKNOWN_TYPES = {"", "application/octet-stream", "binary/octet-stream"}
_TYPES = {
    Format.HTML: r"text/html|application/xhtml\+xml",
    Format.MAIL: r"message/rfc822",
    Format.PDF: r"application/(x-)?pdf",
    Format.PICTURE: r"image/(png|p?jpe?g|gif|webp|(x-ms-)?bmp|tiff|avif)",
    Format.OLD_OFFICE: r"application/(msword|vnd\.ms-excel)",
    Format.OFFICE: r"(text|application)/rtf|application/epub\+zip|application/vnd\."
    r"(openxmlformats-officedocument|oasis\.opendocument|ms-word|ms-excel|ms-powerpoint).*",
    Format.TEXT: r"text/.*|application/(.*\+)?(x-)?(json|ndjson|xml|csv|yaml|toml|sql|javascript|sh|subrip)",
}
_EXTENSIONS = {
    Format.MAIL: "eml|mht|mhtml",
    Format.PICTURE: "webp|avif",
    Format.OFFICE: "do[ct][xm]|xls[xmb]|xltx|pp[ts][xm]|od[tsp]|rtf|epub",
}
_SIGNATURES = {
    Format.PICTURE: rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0"
    rb"|II\*\0|MM\0\*|....ftyp(avi[fs]|hei|mif1)",
    Format.OFFICE: rb"PK\x03\x04|\xd0\xcf\x11\xe0|\{\\rtf",
    Format.PDF: rb"(\xef\xbb\xbf)?\s*%PDF-",
}
# Many programs export a web page, an email or CSV under the name .doc or .xls, which Office opens all the same.
_EXPORTS = {
    Format.MAIL: rb"(?i)([\w-]+:[^\n]*\n){0,10}MIME-Version:",
    Format.HTML: rb"(?i).{0,1000}<(html|table)\b",
}


def claimed_format(name: str, media_type: str) -> Format | None:
    """`None` for a kind that cannot be read. A file of no known kind, such as `app.conf`, is tried as text."""
    stated = media_type.partition(";")[0].strip().lower()
    extension = name.rpartition(".")[2].lower() if "." in name else ""
    guessed = mimetypes.guess_type(f"file.{extension}")[0] or ""
    by_name = _matching(_EXTENSIONS, extension) or _matching(_TYPES, guessed)
    if stated in _UNKNOWN_TYPES:
        return by_name or (Format.TEXT if guessed in _UNKNOWN_TYPES else None)
    if stated == "text/plain" and by_name is Format.MAIL:
        return by_name
    return _matching(_TYPES, stated) or by_name


def read(file: File) -> Reading:
    if not file.data.removeprefix(b"\xef\xbb\xbf").strip():
        raise Unreadable(EMPTY)
    form = _beginning(_SIGNATURES, file.data) or claimed_format(file.name, file.media_type)
    if form is None:
        raise Unreadable("It is not a document, a picture or text.")
    try:
        return _read_as(form, file)
    except (Unreadable, MemoryError, RecursionError):
        raise
    except BaseException:
        # Parsers fail on broken input in every way, Rust's with a panic, and their messages quote it.
        raise Unreadable(f"It is damaged, or is not really {form.value}.") from None


def _read_as(form: Format, file: File) -> Reading:
    match form:
        case Format.TEXT:
            from .text import from_text

            return from_text(file.data, file.charset)
        case Format.HTML:
            from .text import from_html

            return from_html(file.data, file.charset, file.address)
        case Format.MAIL:
            from .mail import from_mail

            return from_mail(file.data, lambda data, name, kind, charset: read(File(data, name, kind, charset)))
        case Format.PDF:
            from .pdf import from_pdf

            return from_pdf(file.data, file.first_page)
        case Format.PICTURE:
            from .pictures import from_picture

            return from_picture(file.data, file.first_page)
        case Format.OFFICE:
            from .office import from_office

            return from_office(file.data)
        case Format.OLD_OFFICE:
            return _read_as(_beginning(_EXPORTS, file.data) or Format.TEXT, file)


def _matching(patterns: dict[Format, str], text: str) -> Format | None:
    return next((form for form, pattern in patterns.items() if re.fullmatch(pattern, text)), None)


def _beginning(patterns: dict[Format, bytes], data: bytes) -> Format | None:
    return next((form for form, pattern in patterns.items() if re.match(pattern, data[:2000], re.DOTALL)), None)
