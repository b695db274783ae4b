"""Plain text in any common encoding, and HTML as Markdown."""

import codecs
from contextlib import suppress
from urllib.parse import urljoin

from .result import Reading, Unreadable, counted

UNREAD_TAGS = ["script", "style", "template", "svg", "canvas", "iframe", "object", "select", "title"]
BROWSER_CODECS = {"iso8859-1": "cp1252", "shift_jis": "cp932", "gb2312": "gb18030", "euc_kr": "cp949"}
AS_UTF8 = "Save it as UTF-8 text."
BINARY = "\0\1\2\3\4\5\6"


def from_text(data: bytes, charset: str = "") -> Reading:
    """`charset` is the encoding that a server or an email states."""
    stated = _known(charset)
    encoding = stated or _detected(data)
    text = data.decode(encoding, errors="replace")
    # Fixed-width exports and logs hold a stray NUL here and there.
    if sum(map(text.count, BINARY)) > len(text) // 50:
        raise Unreadable(f"It is not plain text, or has an encoding that I can't tell. {AS_UTF8}")
    text = text.removeprefix("\ufeff").replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    caveat = ""
    if damaged := text.count("\ufffd"):
        caveat = f"It has {counted(damaged, 'damaged character')}, shown as \ufffd."
    elif not (stated or text.isascii() or codecs.lookup(encoding).name.startswith("utf")):
        caveat = f"It is not UTF-8, so I read it as {encoding}. Do letters look wrong? {AS_UTF8}"
    lines = text.count("\n") + (not text.endswith("\n"))
    return Reading(text, (), f"a text of {counted(lines, 'line')}", caveat)


def _known(charset: str) -> str:
    """The codec that a browser would take for that name, or nothing."""
    try:
        b" ".decode(charset, errors="replace")
    except (LookupError, ValueError):
        return ""
    return BROWSER_CODECS.get(codecs.lookup(charset).name, charset)


def _detected(data: bytes) -> str:
    import chardet

    # Among the code pages of DOS and mainframes, one often fits a short text by chance.
    eras = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO | chardet.EncodingEra.LEGACY_MAC
    encoding = chardet.detect(data, encoding_era=eras, max_bytes=len(data) + 1, prefer_superset=True)["encoding"]
    # It names none for a log with colour codes, which is text all the same.
    return encoding or "utf-8"


def from_html(data: bytes, charset: str, address: str) -> Reading:
    from bs4 import BeautifulSoup
    from bs4.dammit import EncodingDetector
    from markdownify import MarkdownConverter

    source = from_text(data, charset)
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
    # The encoding is no guess if the page names it.
    is_sure = "\ufffd" not in source.text and EncodingDetector.find_declared_encoding(data, is_html=True)
    return Reading(f"{title}\n\n{body}".lstrip(), (), "a web page", "" if is_sure else source.caveat)


def _absolute(base: str, link: str) -> str:
    """Returns an empty text for a link that leads to no other page."""
    with suppress(ValueError):
        address = urljoin(base, link.strip())
        if address.startswith(("http://", "https://", "mailto:")) and not link.startswith("#"):
            return address
    return ""
