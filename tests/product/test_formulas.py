"""Text in a file of delimited text never becomes a formula, and nothing else about the file changes."""

import codecs
import csv
import io
import random

import pytest

from bot.slack.formulas import safe_to_open
from bot.slack.uploads import file_name


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ("=1+1,b\n@SUM(A1),+cmd|' /c x'!A0\n", "'=1+1,b\n'@SUM(A1),'+cmd|' /c x'!A0\n"),
        ('a,b\r\n"=HYPERLINK(""x"")",-2+3\r\n', 'a,b\r\n"\'=HYPERLINK(""x"")",\'-2+3\r\n'),
        ("a;b\n-1,5;-A1\n", "a;b\n-1,5;'-A1\n"),
        ("a\tb\n x\t =1\n", "a\tb\n x\t' =1\n"),
        ("a,b,c\nx;=1+1,y;+SUM(A1),z\n", "a,b,c\nx;'=1+1,y;'+SUM(A1),z\n"),
        ('a,b,c\nx;"y,=1+1,"\n', 'a,b,c\nx;"y,\'=1+1,"\n'),
        ('a,b\n"-5""+A1",1', 'a,b\n"\'-5""+A1",1'),
    ],
)
def test_a_cell_that_could_be_a_formula_gets_an_apostrophe_once(given, sent):
    assert safe_to_open("t.CSV", given.encode()) == sent.encode() == safe_to_open("t.csv", sent.encode())


@pytest.mark.parametrize(
    "table",
    [
        'a,b,c\n-5,+3.5e-7,"-1,200.50"\n-12%,-$4,-\n',
        'a,b\n"Steps:\n- one\n- two, -three",dana@press.example\n',
        "a,b\nx=1,2027-01-01\n007,a-b",
    ],
)
def test_numbers_and_other_text_stay_byte_for_byte(table):
    assert safe_to_open("t.csv", table.encode()) == table.encode()


def test_each_encoding_is_kept_and_excel_is_told_of_utf_8():
    assert safe_to_open("t.csv", "=é".encode()) == codecs.BOM_UTF8 + "'=é".encode()
    assert safe_to_open("t.csv", "=é".encode("utf-8-sig")) == codecs.BOM_UTF8 + "'=é".encode()
    assert safe_to_open("t.csv", "=é".encode("cp1252")) == "'=é".encode("cp1252")
    assert safe_to_open("t.xls", "a\t=é".encode("utf-16")).decode("utf-16") == "a\t'=é"
    assert safe_to_open("t.xls", b"\xd0\xcf\x11\xe0,=1") == b"\xd0\xcf\x11\xe0,=1"
    assert safe_to_open("t.md", b"=1\n- a") == b"=1\n- a"


def test_any_table_keeps_its_cells_and_none_begins_a_formula():
    dice = random.Random(14)
    for _ in range(500):
        rows = [["".join(dice.choices('=+-@a1,;"\n (', k=dice.randint(0, 5))) for _ in range(3)] for _ in range(2)]
        csv.writer(written := io.StringIO()).writerows([["a", "b", "c"], *rows])
        _, *read = csv.reader(io.StringIO(safe_to_open("t.csv", written.getvalue().encode()).decode(), newline=""))

        assert [[cell.replace("'", "") for cell in row] for row in read] == rows
        for cell in (cell for row in read for cell in row):
            assert not cell.startswith(("=", "@")) and not (cell.startswith(("+", "-")) and set(cell) & set("a(=@"))


def test_a_name_holds_no_markup_and_no_path():
    assert file_name("../<!channel> <https://x|y>\n\u202evsc.csv ") == "_" + "_!channel_ _https___x_y___vsc.csv"
    assert file_name("x" * 300 + ".csv") == "x" * 120 + ".csv"
