"""The program that reads one document: a line of JSON and the bytes in, JSON out.

It imports nothing of Behalf's, and only the one library that it needs, so that it starts quickly.
"""

import io
import json
import re
import resource
import sys
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

UNREAD_TAGS = ["script", "style", "template", "svg", "canvas", "iframe", "object", "select", "title"]
AS_UTF8 = "Save it as UTF-8 text."
# Old pages leave tags open, and each then nests in the last.
DEEPEST_CALL = 20_000

_BINARY = re.compile(r"[\x00-\x06]")
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


class Unreadable(Exception):
    """Its message is for the person."""


def from_text(data: bytes, charset: str) -> tuple[str, str]:
    """Like the other `from_` functions, it returns the text and a caveat."""
    import ftfy

    try:
        text, guess = (data.decode(charset), "") if charset else ftfy.guess_bytes(data)
    except (UnicodeError, LookupError):
        raise Unreadable("Its text is damaged, or not in the encoding that it claims.") from None
    if _BINARY.search(text):
        raise Unreadable(f"It is not plain text, or has an encoding that I can't tell. {AS_UTF8}")
    is_doubtful = guess and not guess.startswith("utf")
    caveat = f"It is not UTF-8, so I read it as Western European. Do letters look wrong? {AS_UTF8}"
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")), caveat if is_doubtful else ""


def from_html(data: bytes, charset: str, address: str) -> tuple[str, str]:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(data, "html.parser", from_encoding=charset or None)
    title = page.title.get_text(" ", strip=True) if page.title else ""
    if base := page.find("base", href=True):
        address = _absolute(address, str(base["href"])) or address
    for tag in [*page.find_all(UNREAD_TAGS), *page.find_all(hidden=True)]:
        tag.extract()
    for image in page.find_all("img"):
        image.replace_with(str(image.get("alt") or ""))
    for link in page.find_all("a"):
        link.attrs = {"href": _absolute(address, str(link.get("href") or "#"))}
    converter = MarkdownConverter(
        heading_style="atx", escape_asterisks=False, escape_underscores=False, strip=["video"], table_infer_header=True
    )
    body = converter.convert_soup(page).strip()
    if not body:
        raise Unreadable("It has no text. It may need JavaScript, which I don't run.")
    return f"{title}\n\n{body}".lstrip(), ""


def _absolute(base: str, link: str) -> str:
    """Returns an empty text for a link that leads to no other page."""
    with suppress(ValueError):
        address = urljoin(base, link.strip())
        if address.startswith(("http://", "https://", "mailto:")) and not link.startswith("#"):
            return address
    return ""


def from_pdf(data: bytes, end: int) -> tuple[str, str]:
    from pypdf import PdfReader
    from pypdf.errors import FileNotDecryptedError

    text, blank = "", 0
    try:
        for number, page in enumerate(PdfReader(io.BytesIO(data)).pages, 1):
            words = page.extract_text().strip()
            text += f"[Page {number}]\n{words}\n\n" if words else ""
            blank += not words
            if len(text.rstrip()) > end:
                break
    except FileNotDecryptedError:
        raise Unreadable("It is encrypted. I need a copy without a password.") from None
    if not text:
        raise Unreadable("It has no text. It may be a scan, and I can't read pictures.")
    return text.rstrip(), f"I found no text on {blank:,} of its pages, which may be scans." if blank else ""


def convert(job: dict[str, Any], data: bytes) -> dict[str, object]:
    if not data.strip():
        raise Unreadable("It is empty.")
    match job["form"]:
        case "pdf":
            text, caveat = from_pdf(data, job["end"])
        case "html":
            text, caveat = from_html(data, job["charset"], job["address"])
        case _:
            text, caveat = from_text(data, job["charset"])
    wanted = _UNSTORABLE.sub("\ufffd", text[job["start"] : job["end"]])
    return {"text": wanted, "is_cut": len(text) > job["end"], "caveat": caveat}


def main() -> None:
    job = json.loads(sys.stdin.buffer.readline())
    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: job["cpu_seconds"], resource.RLIMIT_AS: job["memory_bytes"]}
    for which, limit in limits.items():
        # The limit may be lower already, and macOS has none on memory.
        with suppress(ValueError):
            resource.setrlimit(which, (limit, limit))
    sys.setrecursionlimit(DEEPEST_CALL)
    try:
        answer = convert(job, sys.stdin.buffer.read())
    except Unreadable as cause:
        answer = {"problem": str(cause)}
    except (MemoryError, RecursionError):
        raise
    except Exception:
        # Parsers fail on broken input in every way, and their messages quote it.
        answer = {"problem": f"It is damaged, or is not really {job['form'].upper()}."}
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()
