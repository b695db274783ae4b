"""Small Office files and pictures, written out by hand."""

import io
import zipfile

from PIL import Image

SCHEMAS = "http://schemas.openxmlformats.org"
RELATIONS = f"{SCHEMAS}/officeDocument/2006/relationships"
NAMES = (
    f'xmlns:w="{SCHEMAS}/wordprocessingml/2006/main" xmlns:p="{SCHEMAS}/presentationml/2006/main" '
    f'xmlns:a="{SCHEMAS}/drawingml/2006/main" xmlns:r="{RELATIONS}" xmlns:v="urn:schemas-microsoft-com:vml" '
    f'xmlns="{SCHEMAS}/spreadsheetml/2006/main"'
)


def picture(size=(60, 40), form="PNG", mode="RGB", colour="red", **options):
    return saved(Image.new(mode, size, colour), form, **options)


def saved(image, form="PNG", **options):
    image.save(file := io.BytesIO(), form, **options)
    return file.getvalue()


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return file.getvalue()


def paragraph(text):
    return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"


def docx(text="", *, header="", comment="", pictures=()):
    """The comment is on the whole of `text`."""
    body = f'<w:commentRangeStart w:id="1"/>{paragraph(text)}<w:commentRangeEnd w:id="1"/>'
    for number in range(len(pictures)):
        body += f'<w:p><w:r><w:pict><v:shape><v:imagedata r:id="r{number}"/></v:shape></w:pict></w:r></w:p>'
    note = f'<w:comment w:id="1" w:author="Eve">{paragraph(comment)}</w:comment>'
    parts = {
        "word/_rels/document.xml.rels": _relations("image", [f"media/{n}.png" for n in range(len(pictures))]),
        "word/header1.xml": _xml("w:hdr", paragraph(header)),
        "word/comments.xml": _xml("w:comments", note),
        **{f"word/media/{number}.png": data for number, data in enumerate(pictures)},
    }
    content = _xml("w:document", f"<w:body>{body}</w:body>")
    return _package("word/document.xml", "wordprocessingml.document", content, parts)


def pptx(*slides):
    """Each slide is its text and its speaker's notes."""
    parts = {"ppt/_rels/presentation.xml.rels": _relations("slide", [f"slides/{n}.xml" for n in range(len(slides))])}
    for number, (text, notes) in enumerate(slides):
        parts[f"ppt/slides/{number}.xml"] = _xml("p:sld", _shapes(text))
        parts[f"ppt/slides/_rels/{number}.xml.rels"] = _relations("notesSlide", [f"../notesSlides/{number}.xml"])
        parts[f"ppt/notesSlides/{number}.xml"] = _xml("p:notes", _shapes(notes))
    listed = "".join(f'<p:sldId id="{256 + n}" r:id="r{n}"/>' for n in range(len(slides)))
    content = _xml("p:presentation", f"<p:sldIdLst>{listed}</p:sldIdLst>")
    return _package("ppt/presentation.xml", "presentationml.presentation", content, parts)


def xlsx(sheets, hidden=()):
    """`sheets` holds the rows of each sheet, by its name. A text that begins with = is a formula with no result."""
    targets = [f"worksheets/sheet{number}.xml" for number in range(len(sheets))]
    parts = {"xl/_rels/workbook.xml.rels": _relations("worksheet", targets)}
    for target, rows in zip(targets, sheets.values(), strict=True):
        cells = "".join(f'<row r="{n}">{"".join(map(_cell, row))}</row>' for n, row in enumerate(rows, 1))
        parts[f"xl/{target}"] = _xml("worksheet", f"<sheetData>{cells}</sheetData>")
    listed = "".join(
        f'<sheet name="{name}" sheetId="{n + 1}" state="{"hidden" if name in hidden else "visible"}" r:id="r{n}"/>'
        for n, name in enumerate(sheets)
    )
    return _package("xl/workbook.xml", "spreadsheetml.sheet", _xml("workbook", f"<sheets>{listed}</sheets>"), parts)


def opendocument(kind, body):
    prefixes = {"office": "office", "text": "text", "table": "table", "draw": "drawing", "presentation": "presentation"}
    names = " ".join(f'xmlns:{a}="urn:oasis:names:tc:opendocument:xmlns:{b}:1.0"' for a, b in prefixes.items())
    content = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {names}>{content}</office:document-content>",
        }
    )


def _cell(value):
    if not isinstance(value, str):
        return f"<c><v>{value!r}</v></c>"
    return f"<c><f>{value[1:]}</f><v/></c>" if value[0] == "=" else f'<c t="inlineStr"><is><t>{value}</t></is></c>'


def _shapes(text):
    about = '<p:nvSpPr><p:nvPr><p:ph type="body"/></p:nvPr></p:nvSpPr>'
    body = f"<p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody>"
    return f"<p:cSld><p:spTree><p:sp>{about}{body}</p:sp></p:spTree></p:cSld>"


def _xml(root, content):
    return f"<{root} {NAMES}>{content}</{root}>"


def _relations(kind, targets):
    each = (f'<Relationship Id="r{n}" Type="{RELATIONS}/{kind}" Target="{to}"/>' for n, to in enumerate(targets))
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{"".join(each)}</Relationships>'


def _package(main, kind, content, parts):
    media_type = f"application/vnd.openxmlformats-officedocument.{kind}.main+xml"
    override = f'<Override PartName="/{main}" ContentType="{media_type}"/>'
    types = f'<Types xmlns="{SCHEMAS}/package/2006/content-types">{override}</Types>'
    relations = _relations("officeDocument", [main])
    return zipped({"[Content_Types].xml": types, "_rels/.rels": relations, main: content, **parts})
