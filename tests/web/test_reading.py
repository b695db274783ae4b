"""Bytes become the right text, or a message that names the cause."""

import asyncio
import os

import psutil
import pytest

from bot import reading
from bot.reading import Unreadable, can_read, convert
from tests.web.pdfs import pdf


async def read(data, extension, **options):
    return await convert(data, name=f"file.{extension}", **options)


def test_which_files_are_read():
    types = ["text/plain", "text/csv", "application/json", "application/atom+xml", "application/x-yaml", "image/png"]
    names = ["a.DOCX", "a.xlsm", "a.ppt", "a.odp", "a.rtf", "a.eml", "a.webp", "a.tiff", "app.conf", "Makefile"]
    others = [("a", "image/svg+xml"), ("a.zip", "application/zip"), ("a.mp4", ""), ("a.m4a", "audio/mp4")]

    assert all(can_read("", each) for each in types)
    assert all(can_read(each, "application/octet-stream") for each in names)
    assert not any(can_read(*each) for each in others)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
async def test_text_in_the_usual_encodings(encoding):
    found = await read("name;price\r\nZoë;5 €\r\n".encode(encoding), "txt")

    assert found.text == "name;price\nZoë;5 €\n"
    assert ("not UTF-8" in found.caveat) == (encoding == "cp1252")


async def test_a_stated_encoding_is_used():
    assert (await read("Привет".encode("cp1251"), "txt", charset="windows-1251")).text == "Привет"
    assert (await read("<meta charset=shift_jis><p>日本語".encode("shift_jis"), "html")).text == "日本語"


async def test_html_keeps_its_words_and_absolute_links():
    page = """<html><head><title>Plan</title><style>p {}</style><script>SCRIPT</script><body><!-- COMMENT -->
        <h1>Dates</h1><p>See <a href="../b?x=1&amp;y=2">the list</a>, <a href="javascript:go()">this</a>
        <img alt="and a chart" src="data:image/png;base64,AAAA"></p><p hidden>HIDDEN</p><svg><text>SVG</text></svg>"""

    found = await read(page.encode(), "html", address="https://a.example/x/y/z")

    assert (
        " ".join(found.text.split()) == "Plan # Dates See [the list](https://a.example/x/b?x=1&y=2), this and a chart"
    )


async def test_a_page_that_never_closes_its_tags():
    assert (await read(b"<font>word " * 1000, "html")).text.count("word") == 1000


async def test_a_pdf_by_page():
    found = await read(pdf("One", "", "Three", password=""), "pdf")

    assert (found.text, found.shape) == ("[Page 1]\nOne\n\n[Page 3]\nThree", "a PDF of 3 pages")


@pytest.mark.parametrize(
    ("data", "form", "cause"),
    [
        (b" \n", "txt", "empty"),
        (b"\x7fELF\2\1\1\0\0\0\0\0", "txt", "not plain text"),
        (b"<script>render()</script>", "html", "JavaScript"),
        (pdf("Secret", password="pw"), "pdf", "encrypted"),
        (pdf(""), "pdf", "blank"),
        (pdf("Half")[:200], "pdf", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_what_cannot_be_read_names_the_cause(data, form, cause):
    with pytest.raises(Unreadable, match=cause):
        await read(data, form)


async def test_the_limits_on_a_file_and_on_its_text():
    row = "x" * 998 + "\n"

    found = await read(row.encode() * 21_000, "csv")

    assert (len(found.text), found.text[-1]) == (20_000_000 // len(row) * len(row), "\n")
    assert found.caveat == "It is cut: I read only its first 20 million characters."
    with pytest.raises(Unreadable, match="over 50 MB"):
        await read(bytes(reading.FILE_BYTES + 1), "csv")


@pytest.mark.parametrize(("limit", "value"), [("SECONDS", 0.3), ("CPU_SECONDS", 1), ("MEMORY_BYTES", 64 * 2**20)])
async def test_each_limit_ends_a_hard_document_and_leaves_no_process(monkeypatch, limit, value):
    monkeypatch.setattr(reading, limit, value)

    with pytest.raises(Unreadable, match="too much"):
        await asyncio.wait_for(read(b"<p>a</p>" * 2_000_000, "html"), 12)
    assert converters() == []


async def test_the_reader_gets_no_secrets_and_ends_with_its_request(monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", libraries := os.environ.get("LD_LIBRARY_PATH", "/opt/python/lib"))
    monkeypatch.setenv("SLACK_BOT_TOKEN", "CANARY")
    task = asyncio.create_task(read(pdf("a", repeat=500_000), "pdf"))
    while not (running := converters()):
        await asyncio.wait([task], timeout=0.01)
        assert not task.done()

    assert running[0].environ() == {"LD_LIBRARY_PATH": libraries}
    task.cancel()
    await asyncio.wait([task])
    assert converters() == []


def converters():
    children = psutil.Process().children()
    return [each for each in children if "converter" in (each.as_dict(["cmdline"])["cmdline"] or ())]
