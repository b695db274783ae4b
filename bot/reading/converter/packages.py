"""What a person sees in a document and anydoc drops: the numbers of slides, and headers, footers and comments."""

import io
import re
from itertools import count
from xml.etree import ElementTree
from zipfile import ZipFile

# A character for private use, which no slide holds.
_MARK = "\U0010fff0"
_POWERPOINT_MARK = (
    '<p:sp><p:nvSpPr><p:cNvPr id="0" name=""/><p:cNvSpPr/><p:nvPr><p:ph type="title"/></p:nvPr></p:nvSpPr><p:spPr/>'
    f"<p:txBody><a:bodyPr/><a:p><a:r><a:t>{_MARK}</a:t></a:r></a:p></p:txBody></p:sp>"
)
_OPENDOCUMENT_MARK = (
    f'<draw:frame presentation:class="title"><draw:text-box><text:p>{_MARK}</text:p></draw:text-box></draw:frame>'
)
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"


def marked(package: ZipFile) -> bytes:
    """A copy in which each slide begins with a mark for `with_slides_numbered`, and comments stand in brackets."""
    with ZipFile(copy := io.BytesIO(), "w") as changed:
        for name in dict.fromkeys(package.namelist()):
            part = package.read(name)
            if re.fullmatch(r"ppt/slides/[^/]+\.xml", name):
                part = part.replace(b"<p:spTree>", b"<p:spTree>" + _POWERPOINT_MARK.encode(), 1)
            elif name == "content.xml":
                part = re.sub(rb"<draw:page( [^<>]*)?(?<!/)>", rb"\g<0>" + _OPENDOCUMENT_MARK.encode(), part)
                part = re.sub(rb"(?s)<office:annotation[ >].*?</office:annotation>", _bracketed, part)
            changed.writestr(name, part)
    return copy.getvalue()


def _bracketed(comment: re.Match[bytes]) -> bytes:
    return b" (Comment: %s) " % b" ".join(re.sub(rb"<[^<>]*>", b" ", comment[0]).split())


def with_slides_numbered(text: str) -> str:
    numbers = count(1)
    # anydoc writes a speaker's notes as a quotation, which would pass for words on the slide.
    text = re.sub(r"(?m)(?:^>.*\n?)+", r"[Speaker's notes]\n\g<0>", text)
    return re.sub(f"(?m)^.*{_MARK}.*$", lambda _: f"[Slide {next(numbers)}]", text)


def margins(package: ZipFile) -> list[str]:
    """A line for each header, footer and comment of a Word or OpenDocument text."""
    found: list[tuple[str, str]] = []
    for name in package.namelist():
        if part := re.fullmatch(r"word/(header|footer)\d*\.xml", name):
            found.append((part[1].title(), _words(ElementTree.fromstring(package.read(name)))))
        elif name == "word/comments.xml":
            comments = ElementTree.fromstring(package.read(name))
            passages = _commented_passages(package) if len(comments) else {}
            for comment in comments:
                about = passages.get(comment.get(f"{_WORD}id", ""), "")[:200]
                label = f"Comment by {comment.get(f'{_WORD}author') or 'someone'}{about and f' on “{about}”'}"
                found.append((label, _words(comment)))
        elif name == "styles.xml":
            styles = ElementTree.fromstring(package.read(name))
            for kind in ("header", "footer"):
                found += ((kind.title(), " ".join(each.itertext())) for each in styles.iter(_STYLE + kind))
    return [f"[{label}] {text.strip()}" for label, text in dict.fromkeys(found) if text.strip()]


def _words(element: ElementTree.Element) -> str:
    paragraphs = element.iter(f"{_WORD}p")
    return " ".join("".join(run.text or "" for run in each.iter(f"{_WORD}t")) for each in paragraphs)


def _commented_passages(package: ZipFile) -> dict[str, str]:
    """The text that each comment is on, by the comment's id."""
    passages: dict[str, str] = {}
    begun: set[str] = set()
    main = next(name for name in package.namelist() if re.fullmatch(r"word/document\d*\.xml", name))
    for element in ElementTree.fromstring(package.read(main)).iter():
        if element.tag == f"{_WORD}commentRangeStart":
            begun.add(element.get(f"{_WORD}id", ""))
        elif element.tag == f"{_WORD}commentRangeEnd":
            begun.discard(element.get(f"{_WORD}id", ""))
        elif element.tag == f"{_WORD}t":
            passages |= {comment: passages.get(comment, "") + (element.text or "") for comment in begun}
    return passages
