"""Small PDF files."""

import io

from pypdf import PdfReader, PdfWriter
from pypdf.generic import DictionaryObject, NameObject, RectangleObject, StreamObject, TextStringObject

from tests.web.documents import picture


def pdf(*pages, password=None, repeat=1):
    """Each page shows its text, `repeat` times over."""
    writer = PdfWriter()
    font = _dictionary(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, content = writer.add_blank_page(600, 800), StreamObject()
        lines = text.replace("\n", ") Tj 0 -20 Td (")
        content.set_data(f"BT /F1 12 Tf 20 700 Td ({lines}) Tj ET\n".encode() * repeat)
        page[NameObject("/Resources")] = _dictionary(Font=_dictionary(F1=font))
        page.replace_contents(content.flate_encode())
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    return _saved(writer)


def with_scans(data, *numbers):
    """The same PDF, with a picture that fills each of these pages under its text."""
    writer = PdfWriter(io.BytesIO(data))
    scan = PdfReader(io.BytesIO(picture((600, 800), "PDF"))).pages[0]
    for number in numbers:
        writer.pages[number - 1].merge_page(scan, over=False)
    return _saved(writer)


def form(label, answer):
    """A page with a filled field beside `label`, a ticked box and one that is not."""
    writer = PdfWriter(io.BytesIO(pdf(label)))
    on, off = NameObject("/Yes"), NameObject("/Off")
    looks = _dictionary(N=_dictionary(Yes=_dictionary(), Off=_dictionary()))
    fields = [
        ("Text1", "/Tx", 695, {"V": TextStringObject(answer)}),
        ("Agrees", "/Btn", 600, {"V": on, "AS": on, "AP": looks}),
        ("Smokes", "/Btn", 500, {"V": off, "AS": off, "AP": looks}),
    ]
    for name, kind, bottom, state in fields:
        place = {"Subtype": NameObject("/Widget"), "Rect": RectangleObject([150, bottom, 300, bottom + 18])}
        writer.add_annotation(0, _dictionary(T=TextStringObject(name), FT=NameObject(kind), **place, **state))
    writer.root_object[NameObject("/AcroForm")] = _dictionary(Fields=writer.pages[0].annotations)
    return _saved(writer)


def _saved(writer):
    writer.write(file := io.BytesIO())
    return file.getvalue()


def _dictionary(**entries):
    return DictionaryObject({NameObject(f"/{name}"): value for name, value in entries.items()})
