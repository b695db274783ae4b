"""Plain text in any common encoding, and HTML as Markdown."""

import codecs
import re
from contextlib import suppress
from urllib.parse import urljoin

from .result import Reading, Unreadable, counted

UNREAD_TAGS = ["script", "style", "template", "svg", "canvas", "iframe", "object", "select", "title"]
AS_UTF8 = "Save it as UTF-8 text."
NOT_TEXT = f"It is not plain text, or has an encoding that I can't tell. {AS_UTF8}"

_BINARY = re.compile(r"[\x00-\x06]")


def from_text(data: bytes, charset: str = "") -> Reading:
    import chardet

    # Among the code pages of DOS and mainframes, one often fits a short text by chance.
    eras = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO | chardet.EncodingEra.LEGACY_MAC
    encoding = (
        charset or chardet.detect(data, encoding_era=eras, max_bytes=len(data) + 1, prefer_superset=True)["encoding"]
    )
    if not encoding:
        raise Unreadable(NOT_TEXT)
    try:
        text = data.decode(encoding, errors="replace")
    except (UnicodeError, LookupError):
        raise Unreadable("It claims an encoding that I don't know.") from None
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if _BINARY.search(text):
        raise Unreadable(NOT_TEXT)
    caveat = ""
    if damaged := text.count("\ufffd"):
        caveat = f"It has {counted(damaged, 'damaged character')}, shown as \ufffd."
    elif not (charset or text.isascii() or codecs.lookup(encoding).name.startswith("utf")):
        caveat = f"It is not UTF-8, so I read it as {encoding}. Do letters look wrong? {AS_UTF8}"
    lines = text.count("\n") + (not text.endswith("\n"))
    return Reading(text, (), f"a text of {counted(lines, 'line')}", caveat)


def from_html(data: bytes, charset: str, address: str) -> Reading:
    from bs4 import BeautifulSoup
    from bs4.dammit import EncodingDetector
    from markdownify import MarkdownConverter

    source = from_text(data, charset or EncodingDetector.find_declared_encoding(data, is_html=True) or "")
    page = BeautifulSoup(source.text, "html.parser")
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
    return Reading(f"{title}\n\n{body}".lstrip(), (), "a web page", source.caveat)


def _absolute(base: str, link: str) -> str:
    """Returns an empty text for a link that leads to no other page."""
    with suppress(ValueError):
        address = urljoin(base, link.strip())
        if address.startswith(("http://", "https://", "mailto:")) and not link.startswith("#"):
            return address
    return ""
