"""Small PDF files."""

import io

from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject


def pdf(*pages, password=None, repeat=1):
    """Each page shows one line of text, `repeat` times over."""
    writer = PdfWriter()
    font = _dictionary(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, content = writer.add_blank_page(600, 800), StreamObject()
        content.set_data(f"BT /F1 12 Tf 20 700 Td ({text}) Tj ET\n".encode() * repeat)
        page[NameObject("/Resources")] = _dictionary(Font=_dictionary(F1=font))
        page.replace_contents(content.flate_encode())
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    file = io.BytesIO()
    writer.write(file)
    return file.getvalue()


def _dictionary(**entries):
    return DictionaryObject({NameObject(f"/{name}"): value for name, value in entries.items()})
