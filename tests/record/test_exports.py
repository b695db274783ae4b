import csv
import io
import json
import re
from functools import partial

import pytest

from storage.exports import head_in, write_csv, write_json_lines
from tests.record.entries import add, add_sealed, decision, verified

FORMULAS = [
    "=1+1",
    "+1",
    "-1",
    "@SUM(A1)",
    "  =1",
    "\t=1",
    "\r=1",
    "\n\n=1",
    "\u00a0=1",
    "＝1",
    "a\n=1",
    'a;"=1',
    "a\t@b",
]


async def exported(db, write):
    output = io.StringIO(newline="")
    await db.read(partial(write, output))
    return output.getvalue()


def lines(text):
    return io.StringIO(text, newline="")


async def test_no_cell_is_a_formula_wherever_a_spreadsheet_splits(db):
    await add(db, *(decision(who=each, what=each, why=each, facts={"title": each}) for each in FORMULAS))
    await add(db, decision(why='Café, "quoted"\nand a - dash'))

    text = await exported(db, write_csv)

    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(lines(text), delimiter=delimiter) for cell in row]
        assert [cell for cell in cells if re.match(r"\s*[-=+@＝]", cell)] == []
    rows = list(csv.DictReader(lines(text)))
    assert (rows[0]["why"], rows[-1]["why"]) == ("'=1+1", 'Café, "quoted"\nand a - dash')


@pytest.mark.both_databases
async def test_an_export_is_in_the_order_of_the_chain_and_holds_its_head(db):
    await add_sealed(db, decision(id="c", why="x" * 200_000))
    await add_sealed(db, decision(id="b", why="Two\n\nlines"))
    await add(db, decision(id="a"))
    head = (await verified(db)).head

    as_json, as_csv = await exported(db, write_json_lines), await exported(db, write_csv)

    assert [(each["id"], each["number"]) for each in map(json.loads, lines(as_json))] == [
        ("c", 1),
        ("b", 2),
        ("a", None),
    ]
    for text in (as_json, as_csv, f"1:{'0' * 64}\r\n{head}\r\n\r\n"):
        assert head_in(lines(text)) == head
    for damaged in ("", "Hello\nthere", as_json[:-20], as_csv.replace(",", ";"), f"{head}\n{str(head)[:-1]}", "[1]"):
        assert head_in(lines(damaged)) is None
