"""Tables as people save them give the right values or name what is ambiguous, and made files read back the same."""

import csv
import io
import zipfile
from datetime import date, datetime, time

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.reading.converter.computing.tables import Options, Source, read_table
from bot.reading.converter.computing.writing import safe_name, table_file
from bot.reading.converter.formats import File, read
from bot.slack.formulas import safe_to_open

CLEAN = [{"who": "Zoë", "amount": 1234.5}, {"who": "Bo", "amount": -20}]


def table(content, name="a.csv", **options):
    data, notes = content.encode() if isinstance(content, str) else content, []
    return read_table(Source(name, read(File(data, name)).text, data), Options(**options), notes), " ".join(notes)


def workbook(**sheets):
    with xlsxwriter.Workbook(data := io.BytesIO(), {"default_date_format": "yyyy-mm-dd", "in_memory": True}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for at, row in enumerate(rows):
                sheet.write_row(at + 1, 2, row)
            if title == "Merged":
                sheet.merge_range("C3:C4", "North")
    return data.getvalue()


def opendocument(rows):
    def cell(value):
        typed = 'o:value-type="string"' if isinstance(value, str) else f'o:value-type="float" o:value="{value}"'
        return f"<table:table-cell {typed.replace('o:', 'office:')}><text:p>{value}</text:p></table:table-cell>"

    spaces = (f'xmlns:{x}="urn:oasis:names:tc:opendocument:xmlns:{x}:1.0"' for x in ("office", "table", "text"))
    cells = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    body = f'<office:spreadsheet><table:table table:name="A">{cells}</table:table></office:spreadsheet>'
    with zipfile.ZipFile(data := io.BytesIO(), "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", "<manifest/>")
        root = "office:document-content"
        package.writestr("content.xml", f"<{root} {' '.join(spaces)}><office:body>{body}</office:body></{root}>")
    return data.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "who,amount\nZoë,1234.5\nBo,-20",
        "\ufeffwho;amount\r\nZoë;1.234,50\r\nBo;-20\r\n",
        "who\tamount\nZoë\t1 234,5\nBo\t−20\n".encode("utf-16"),
        "sep=|\nwho|amount\nZoë|1'234.50\nBo|20-\n",
        'who, amount\nZoë, "$1,234.50"\nBo, ($20.00)\n',
        "who;amount\nZoë;1\u00a0234,50 €\nBo;-20 €\n",
        "Sales, all regions\nMade on 2024-01-05\n\n,who,,amount\n\n,Zoë,,1234.5\n,,,\n,Bo,,-20\n",
        "Account,4711\nOwner,Zoë\n\nwho,amount\nZoë,1234.5\nBo,-20\n",
        "who,amount\n,EUR\nZoë,１２３４．５\nwho,amount\nBo,-20\n\nSource: accounts\n",
        "who,amount\nZoë,1234.5\nBo,-20\nTotal,1214.5\n",
        "who,amount\nZoë,1234.5\nBo,-20\n,1214.5\n",
        "who,amount\nGesamt,1214.5\nZoë,1234.5\nBo,-20\n",
        "who,amount\nZoë,1234.5\nZoë total,1234.5\nBo,-20\nBo total,-20\nGrand total,1214.5\n",
        "Costs\n\n| who | amount |\n|---|--:|\n| Zoë | 1,234.50 |\n| Bo | -20 |\n| **Total** | **1,214.50** |\n\nEnd.",
        '2 found.\n{"data": {"rows": [{"who": "Zoë", "amount": 1234.5}, {"who": "Bo", "amount": -20}]}}',
        '{"who": "Zoë", "amount": 1234.5}\n{"who": "Bo", "amount": -20}\n',
        opendocument([["who", "amount"], ["Zoë", 1234.5], ["Bo", -20]]),
        workbook(Empty=[], Q1=[["Sales"], [], ["who", "amount"], ["Zoë", "1,234.50"], ["Bo", -20], ["Sum", 1214.5]]),
    ],
    ids=lambda content: ascii(content[:30]) if isinstance(content, str) else None,
)
def test_a_table_as_people_save_it(content):
    assert table(content)[0] == CLEAN


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["00123", "456"], ["00123", "456"]),
        (["12345678901234567890", "1"], ["12345678901234567890", "1"]),
        (["+4915112345678"], ["+4915112345678"]),
        (["15%", "2,5 %"], [0.15, 0.025]),
        (["1.234", "5,5"], [1234, 5.5]),
        (["1.234", "0.5"], [1.234, 0.5]),
        (["1,23,456.5", "1.5E+3"], [123456.5, 1500]),
        (["$5", "€6"], ["$5", "€6"]),
        (["5", "n/a", ""], [5, "n/a", None]),
        (["01/02/2024", "13/02/2024"], [date(2024, 2, 1), date(2024, 2, 13)]),
        (["1/2/24", "1/13/24 1:05 PM"], [date(2024, 1, 2), datetime.fromisoformat("2024-01-13 13:05")]),
        (["01.02.2024", "5-Mar-24", "April 3, 2024"], [date(2024, 2, 1), date(2024, 3, 5), date(2024, 4, 3)]),
        (["1.2.10", "10.0.0.1"], ["1.2.10", "10.0.0.1"]),
        (["TRUE", "false"], [True, False]),
    ],
)
def test_a_column_is_typed(cells, expected):
    rows, _ = table("key;value\n" + "".join(f"k;{cell}\n" for cell in cells))

    assert [row["value"] for row in rows] == expected


@pytest.mark.parametrize(
    ("content", "said", "options", "last"),
    [
        ("a;b\nx;5\ny;1.234", "'1.234' (line 3, column 'b') is ambiguous", {"decimal": ","}, ["y", 1234]),
        ("a,b\nx,01/02/2024", "'01/02/2024' (line 2, column 'b')", {"dates": "mdy"}, ["x", date(2024, 1, 2)]),
        ("x,5\ny,6", "Line 1 may be the header or a row", {"header": 0}, ["y", 6]),
        ("a,b\nx,5\ny,6\nTotal,99", "Line 4 may be a total, but is not", {"skip": [4]}, ["y", 6]),
        ("a,b\nv,1\nw,2\nx,3\ny,5\nAll,11", "Line 6 may be a total, and is", {"skip": []}, ["All", 11]),
        ("a,b\nx,4\ny,6\nTotal,10\nMean,5", "what follows it may be no data", {"skip": [4, 5]}, ["y", 6]),
        ("a,b\nx,5\nz,7\nAcme, Inc,6", "Line 4 has more cells", {"skip": [4]}, ["z", 7]),
        (workbook(Q1=[["a"], [1]], Q2=[["a"], [2]]), "Its sheets are ['Q1', 'Q2']", {"sheet": "q2"}, [2]),
        ("[Sheet: A]\nn\n1\n\n[Sheet: B]\nn\n2\n", "Its sheets are ['A', 'B']", {"sheet": "B"}, [2]),
        ('{"a": [{"n": 1}], "b": [{"n": 2}]}', "Its lists are ['a', 'b']", {"sheet": "b"}, [2]),
    ],
    ids=lambda each: ascii(each)[:20],
)
def test_what_is_ambiguous_is_named_with_the_option_that_settles_it(content, said, options, last):
    with pytest.raises(ValueError, match=f"{next(iter(options))}=") as raised:
        table(content)

    assert said in str(raised.value)
    assert list(table(content, **options)[0][-1].values()) == last


def test_rows_that_only_look_special_are_kept():
    assert len(table("item,year,cost\nSoap,2024,3\nTotal Care,2024,5\nComb,2024,1\n")[0]) == 3
    assert table("amount\n1,5\n2,25\n")[0] == [{"amount": 1.5}, {"amount": 2.25}]
    assert table("name\nAcme, Inc\nBolt\n")[0] == [{"name": "Acme, Inc"}, {"name": "Bolt"}]
    assert table("a,a,,2024\n1,2,3,4\n")[0] == [{"a": 1, "a_2": 2, "column_3": 3, "2024": 4}]
    assert table("zip,n\n10115,1\n", text=["zip"])[0] == [{"zip": "10115", "n": 1}]
    merged = workbook(Merged=[["region", "n"], [None, 1], [None, 2]])
    assert table(merged)[0] == [{"region": "North", "n": 1}, {"region": "North", "n": 2}]


def test_whatever_is_left_out_is_noted_and_an_open_quote_swallows_no_rows():
    _, notes = table("Sales\nwho,amount\nZoë,5\nBo,n/a\nAl,6\nTotal,11\n")

    assert all(each in notes for each in ("line 1 'Sales'", "line 6 'Total | 11'", "'n/a' (line 4, column 'amount')"))
    with pytest.raises(ValueError, match="Line 3 opens a quote"):
        table('a,b\nx,1\n"y,2\nz,3\n')


def read_back(name, rows):
    made = table_file(name, rows)
    return read_table(Source(name, made.text, made.data, is_exact=True), Options(), [])


TRICKY = ["=1+1", "-5", -5, "007", "1,5", "TRUE", True, None, 'a"b', "x\ny", "<r>&</r>", " é ", 0.1, "Total"]
MOMENTS = [date(2024, 1, 2), datetime.fromisoformat("2024-01-02 03:04:05"), time(9, 30), "2024-01-02"]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx"])
def test_a_made_table_reads_back_the_same(name):
    rows = [{"n": at, "=value": value} for at, value in enumerate(TRICKY + MOMENTS)]

    assert repr(read_back(name, rows)) == repr(rows)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.text("\"',;\r\n\t\1 =-.01aTé") | st.integers() | st.none(), min_size=1, max_size=6))
def test_any_column_reads_back_from_csv(values):
    rows = [{"value": value} for value in values]

    assert read_back("a.csv", rows) == rows


def test_text_is_no_formula_and_numbers_stay_numbers():
    rows = [{"a": "=1+1", "b": -5.5, "c": "@SUM(A1)", "d": "Zoë", "e": "007", "f": 10**17 + 1}]

    sent = safe_to_open("a.csv", table_file("a.csv", rows).data)
    package = zipfile.ZipFile(io.BytesIO(table_file("a.xlsx", rows).data))

    assert sent.startswith(b"\xef\xbb\xbfa,b,c,d,e,f\r\n")
    assert [*csv.reader(io.StringIO(sent.decode()))][1] == ["'=1+1", "-5.5", "'@SUM(A1)", "Zoë", "007", str(10**17 + 1)]
    assert "Make an .xlsx" in table_file("a.csv", rows).advice
    assert b"<f>" not in package.read("xl/worksheets/sheet1.xml")
    assert read_back("a.xlsx", rows) == [rows[0] | {"f": str(10**17 + 1)}]


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [("../../a.csv", "a.csv"), ("<!here>\u202e.md", "_!here_.md"), ("", "file.txt"), ("v1.2", "v1.2.txt")],
)
def test_a_files_name_is_made_safe(wanted, expected):
    assert safe_name(wanted, "txt") == expected


def test_totals_under_a_label_in_any_language_are_never_kept_in_silence():
    groups = "alue,myynti\nOulu,40\nKemi,25\nPohjoinen yhteensä,65\nTurku,70\nEtelä yhteensä,70\n"

    assert "may be totals, such as line 4" in table(groups)[1]
    assert "may be totals, such as line 2" in table("alue,myynti\nKaikki,135\nOulu,40\nKemi,25\nTurku,70\n")[1]
    with pytest.raises(ValueError, match=r"3 lines add up others.*skip=.*\[4, 6, 7\]"):
        table(f"{groups}Kaikki,135\n")
    assert table("who,n\na,1\nb,1\nc,1\nd,1\ne,1\nf,1\n")[1] == ""
