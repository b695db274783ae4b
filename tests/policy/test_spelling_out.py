"""What stands in a person's words, and what a page links to."""

from datetime import date
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.gate import quoting
from bot.gate.own_words import Basis, Comparison
from bot.tools.internet.links import links_in
from bot.tools.tool import Tool
from tests.policy.cast import APP_WRITE


@pytest.mark.parametrize(
    ("text", "said", "stands"),
    [
        ("Buy milk.", "add a task to buy milk", True),
        ("Buy Milk", "add “buy milk”, please", True),
        ("buy milk", "buy\nmilk", True),
        ("Купить молоко", "добавь задачу купить молоко", True),
        ("牛乳を買う", "牛乳を買うタスクを追加して", True),
        ("ซื้อนม", "เพิ่มงานซื้อนมด้วย", True),
        ("दूध खरीदें", "काम जोड़ो: दूध खरीदें", True),
        ("شراء الحليب", "أضف مهمة شراء الحليب", True),
        ("खरीद", "दूध खरीदें", False),
        ("milk buy", "buy milk", False),
        ("buy milk", "buy no milk", False),
        ("bUy mILk", "buy milk", False),
        ("buy  milk", "buy milk", False),
        ("buy milk!?", "buy milk", False),
        ("buy\u200b milk", "buy milk", False),
        ("ilk", "buy milk", False),
        ("10", "pay 10.5", False),
        ("000", "pay 1,000", False),
        ("5", "set it to -5", False),
        ("launch-1", "close launch-12", False),
        ("acme.example", "write to bo@acme.example", False),
        (".", "buy milk", False),
    ],
)
def test_what_stands_in_the_words(text, said, stands):
    assert quoting.quotes(text, said) is stands


@given(st.text(max_size=30), st.data())
def test_whatever_passes_adds_nothing_but_case_and_a_full_stop(said, data):
    pieces = st.sampled_from([said[a:b] for a in range(len(said) + 1) for b in (a + 1, a + 4, len(said))])
    text = "".join(data.draw(st.lists(pieces | st.text(max_size=2), min_size=1, max_size=3)))

    if quoting.quotes(text, said):
        bare = " ".join(text.removesuffix("\n").removesuffix(".").removesuffix("。").split())
        assert bare.upper().casefold() in " ".join(said.split()).upper().casefold()


SCHEMA = {
    "properties": {
        "issue": {"type": "integer"},
        "title": {"type": "string"},
        "labels": {"type": "array", "items": {"type": "string"}},
        "priority": {"anyOf": [{"enum": ["low", "high"]}, {"type": "null"}]},
        "state": {"enum": ["open", "closed"]},
        "team": {"type": "string", "default": "core"},
        "extra": {"type": "object"},
    }
}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"issue": 42}, {Basis.QUOTED}),
        ({"issue": 4}, {Basis.FOREIGN}),
        ({"priority": "high"}, {Basis.QUOTED}),
        ({"priority": "low"}, {Basis.FOREIGN}),
        ({"state": "closed"}, {Basis.RESOLVED}),
        ({"title": "closed"}, {Basis.FOREIGN}),
        ({"team": "core"}, {Basis.DEFAULT}),
        ({"title": "2027-01-08"}, {Basis.RESOLVED}),
        ({"labels": ["bug", "ui"]}, {Basis.QUOTED}),
        ({"labels": ["ui", "bug"]}, {Basis.QUOTED, Basis.FOREIGN}),
        ({"labels": ["bug", "bug"]}, {Basis.QUOTED, Basis.FOREIGN}),
        ({"extra": {"Wire the money": "bug"}}, {Basis.FOREIGN}),
    ],
)
async def test_an_apps_input(value, expected):
    access = SimpleNamespace(person=SimpleNamespace(today=lambda: date(2027, 1, 1)))
    comparison = Comparison(access, "shut #42 as high, with the labels bug and ui", None)

    assert set(await comparison.bases(Tool(APP_WRITE, "", SCHEMA, None), value)) == expected


@pytest.mark.parametrize(
    ("page", "paths"),
    [
        ("[a](https://s.example/1)[b](https://s.example/2.)", ["/1", "/2."]),
        ("See https://s.example/a?b[]=1, or (https://s.example/c_(d)).", ["/a?b[]=1", "/c_(d)"]),
        ("https://s.example/go?to=https://s.example/inner", ["/go?to=https://s.example/inner"]),
        ("/relative and s.example/bare", []),
    ],
)
def test_a_link_is_taken_whole(page, paths):
    assert [each.raw_path.decode() for each in links_in(page)] == paths
