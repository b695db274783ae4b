"""Each kind of file gives what a person sees in it. These call the converter's code in this process."""

import struct
from email.message import EmailMessage

import pytest

from bot.reading import Unreadable
from bot.reading.converter import office
from bot.reading.converter.formats import File, read
from bot.reading.transcripts import read_transcript
from tests.web.documents import docx, opendocument, picture, pptx, xlsx, zipped
from tests.web.pdfs import form, pdf, with_scans

# An empty container of the kind in which Office keeps a file that has a password.
LOCKED_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(1024, b"\0") + "EncryptedPackage".encode("utf-16-le")


def labels(found):
    return [each.label for each in found.pictures]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("名前,金額\n田中,100\n", "shift_jis"),
        ("имя,сумма\nИван,5\n", "cp1251"),
        ("이름,금액\n김철수,5\n", "cp949"),
        ("Name;Ort\nMüller;Köln\nGröße;Straße\n", "mac_roman"),
        ("no mark at its start\n", "utf-16-le"),
        ("\x1b[31mFAILED\x1b[0m Zoë\n", "utf-8"),
        ("1,plain\n" * 40_000 + "2,Zoë\n", "utf-8"),
    ],
    ids=lambda value: value[:12],
)
def test_text_in_other_encodings(text, encoding):
    assert read(File(text.encode(encoding), "a.csv")).text == text


def test_a_stray_nul_does_not_spoil_a_table():
    assert read(File(b"Ann\0,Leeds\n" + b"Bob,York\n" * 5)).text == "Ann,Leeds\n" + "Bob,York\n" * 5


def test_a_cut_last_letter_spoils_only_itself():
    found = read(File("Zoë is at the café".encode()[:-1]))

    assert (found.text, found.caveat) == ("Zoë is at the caf\ufffd", "It has 1 damaged character, shown as \ufffd.")


@pytest.mark.parametrize(("charset", "encoding"), [("iso-8859-1", "cp1252"), ("utf8mb4", "utf-8"), ("hex", "utf-8")])
def test_a_loosely_stated_encoding(charset, encoding):
    assert read(File("Zoë’s café".encode(encoding), charset=charset)).text == "Zoë’s café"


async def test_a_transcript_in_windows_1250():
    said = "Přidej úkol na čtvrtek, děkuji."

    parsed = await read_transcript(f"WEBVTT\n\n00:01.000 --> 00:02.000\n<v Jiří>{said}\n".encode("cp1250"))

    assert [(line.speaker, line.text) for line in parsed.lines] == [("Jiří", said)]


def test_word_with_its_header_comments_and_pictures():
    data = docx("Pay in 60 days", header="Draft", comment="Too long", pictures=[picture(), b"broken"])

    found = read(File(data, "a.docx"))

    assert found.text == "Pay in 60 days\n\n[Header] Draft\n\n[Comment by Eve on “Pay in 60 days”] Too long"
    assert labels(found) == ["picture 1"]
    assert found.caveat == "I left out 1 of its pictures and embedded objects."


def test_slides_are_numbered_and_keep_their_notes():
    found = read(File(pptx(("Goals", "Smile"), ("Risks", "Be brief")), "a.pptx"))

    assert (
        found.text
        == "[Slide 1]\n\nGoals\n\n[Speaker's notes]\n> Smile\n\n[Slide 2]\n\nRisks\n\n[Speaker's notes]\n> Be brief"
    )


def test_a_workbook_is_csv_for_each_sheet():
    sheets = {"Q1": [["who", "sum"], ["Roe, Zoë", 0.1 + 0.2], ["007", 12.0]], "None": [], "Old": [[], [], [1, "=A3"]]}

    found = read(File(xlsx(sheets, hidden=["Old"]), "a.xlsx"))

    assert found.text.split("\n\n") == [
        '[Sheet: Q1]\nwho,sum\n"Roe, Zoë",0.3\n007,12',
        "[Sheet: None]",
        "[Hidden sheet: Old, from row 3 and column 1]\n1\n",
    ]
    assert found.shape == "a workbook with 3 sheets"
    assert "saved without a result" in found.caveat


NOTED = "<text:p>Due <office:annotation><text:p>Sure?</text:p></office:annotation>Monday</text:p>"
SLIDE = "<draw:page><draw:frame><draw:text-box><text:p>Goals</text:p></draw:text-box></draw:frame></draw:page>"
CELL = '<table:table-cell office:value-type="float" office:value="7"/>'
SHEET = f'<table:table table:name="Q1"><table:table-row>{CELL}</table:table-row></table:table>'


@pytest.mark.parametrize(
    ("data", "name", "text"),
    [
        (opendocument("text", NOTED), "a.odt", "Due (Comment: Sure?) Monday"),
        (opendocument("presentation", SLIDE), "a.odp", "[Slide 1] Goals"),
        (opendocument("spreadsheet", SHEET), "a.ods", "[Sheet: Q1] 7"),
        (rb"{\rtf1\ansi Zo\'eb\par}", "a.rtf", "Zoë"),
        (docx("Word"), "really-word.pdf", "Word"),
        (pdf("Hello"), "no extension", "[Page 1] Hello"),
        (b"a,b\n1,2\n", "really-csv.xls", "a,b 1,2"),
        (b"<table><tr><td>a</td></tr></table>", "really-html.xls", "| a | | --- |"),
        (b"Subject: Plan\nMIME-Version: 1.0\nContent-Type: text/html\n\n<p>Hi", "wiki.doc", "Subject: Plan Hi"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_and_misleading_names(data, name, text):
    assert " ".join(read(File(data, name)).text.split()) == text


def test_a_filled_form():
    assert read(File(form("Full name:", "Zoë Roe"))).text.splitlines() == [
        "[Page 1]",
        "Full name:",
        "[Field Text1, on the line “Full name: ___”] Zoë Roe",
        "[Field Agrees] ticked (Yes)",
        "[Field Smokes] not ticked",
    ]


def test_scans_become_pictures_twenty_at_a_time():
    data = with_scans(pdf("Typed", "RECEIVED", *[""] * 21), *range(2, 24))

    first, rest = read(File(data)), read(File(data, first_page=22))

    assert first.text == rest.text == "[Page 1]\nTyped\n\n[Page 2]\nRECEIVED"
    assert labels(first) == [f"page {number}" for number in range(2, 22)]
    assert first.caveat.endswith("left out pages 22 to 23.")
    assert labels(rest) == ["page 22", "page 23"]


def test_pictures_beside_text_are_shown_or_named():
    found = read(File(with_scans(pdf(*["\n".join(["Many words. " * 4] * 12)] * 10), *range(1, 11))))

    assert len(found.pictures) == 8
    assert found.caveat == "I left out the pictures on pages 9 to 10."


def test_an_email_with_its_files():
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "Zoë <zoe@a.test>", "Angebot für März"
    mail.set_content("Plain")
    mail.add_alternative("<p>Schöne Grüße</p>", subtype="html", charset="cp1252")
    for name, data in {"offer.pdf": pdf("Price"), "shot.png": picture(), "SECRET.docx": LOCKED_OFFICE}.items():
        mail.add_attachment(data, "application", "octet-stream", filename=name)
    earlier = EmailMessage()
    earlier["Subject"] = "Earlier"
    earlier.set_content("Forwarded words")
    mail.add_attachment(earlier)

    found = read(File(mail.as_bytes(), "a.eml", "text/plain"))

    assert found.text.startswith("From: Zoë <zoe@a.test>\nSubject: Angebot für März\n\nSchöne Grüße\n\n")
    assert "[Attached file 1: offer.pdf]\n\n[Page 1]\nPrice" in found.text
    assert found.text.endswith("Subject: Earlier\n\nForwarded words")
    assert labels(found) == ["attached file 2"]
    assert found.caveat == "I couldn't read attached file 3. It is encrypted. I need a copy without a password."


def unpacking_hugely():
    data = bytearray(docx("Small"))
    struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, office.UNPACKED_BYTES)
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        (LOCKED_OFFICE, "a.xlsx", "encrypted"),
        (docx("Half")[:500], "a.docx", "damaged"),
        (rb"{\rtf1\ansi It breaks o", "a.rtf", "damaged"),
        (docx(), "a.docx", "empty"),
        (xlsx({"Q1": []}), "a.xlsx", "empty"),
        (unpacking_hugely(), "a.docx", "unpacks"),
        (zipped({"a.txt": "words"}), "a.docx", "zip archive"),
        (b"<html>Sign in</html>", "a.pdf", "not really a PDF"),
        (b"words", "a.docx", "not really an Office file"),
        (b"\0\0\0\x18ftypmp42", "a.mp4", "not a document"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, name, cause):
    with pytest.raises(Unreadable, match=cause):
        read(File(data, name))
