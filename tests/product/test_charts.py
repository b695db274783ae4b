import aiohttp
import pytest

from bot import parts
from bot.errors import Problem
from bot.slack import blocks, charts
from bot.tools.files.charts import Charting, chart_from, chart_show
from sandbox.content.validation import checked_message
from tests.api.client import Client
from tests.automations.scenes import program, start, turn_on
from tests.harness.model import call
from tests.harness.process import free_port


def chart(series, labels=("a", "b"), kind="bar", title="Sales"):
    labels = labels if isinstance(labels, str) else list(labels)
    return chart_from(Charting(kind=kind, title=title, labels=labels, series=series), frozenset())


def test_the_schema_spells_series_out():
    assert chart_show.schema["properties"]["series"]["items"]["required"] == ["name", "values"]
    assert chart_show.schema["properties"]["kind"]["enum"] == ["bar", "line", "area", "pie"]
    assert "$ref" not in str(chart_show.schema)


@pytest.mark.parametrize(
    ("series", "read"),
    [
        ([{"name": "EU", "values": [1, 2.5]}], {"EU": (1, 2.5)}),
        ([{"name": 2026, "data": ["1", " -2.5"]}], {"2026": (1, -2.5)}),
        ({"name": "EU", "values": [1, 2]}, {"EU": (1, 2)}),
        ({"EU": [1, 2], "data": [3, 4]}, {"EU": (1, 2), "data": (3, 4)}),
        ([1, "1,234.5"], {"Sales": (1, 1234.5)}),
        ([[1, 2], [3, 4]], {"Series 1": (1, 2), "Series 2": (3, 4)}),
        ({"b": 2, "a": 1}, {"Sales": (1, 2)}),
        ([{"name": "EU", "data": [{"label": "b", "value": 2}, {"label": "a", "value": 1}]}], {"EU": (1, 2)}),
        ([{"name": "a", "value": 1}, {"name": "b", "value": 2}], {"Sales": (1, 2)}),
        ('{"EU": [1, 2]}', {"EU": (1, 2)}),
        ("1, 2", {"Sales": (1, 2)}),
    ],
)
def test_series_are_taken_in_every_natural_shape(series, read):
    assert {each.name: each.values for each in chart(series).series} == read


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ({"series": [1, 2, 3]}, "3 values for 2 labels"),
        *(({"series": [1, bad]}, "“b” has") for bad in (float("nan"), "inf", "1e999", None, True, "1,200", 10**400)),
        ({"series": []}, "Give series as"),
        ({"series": "[{name:EU,values:[1,2]}]"}, "Give series as"),
        ({"series": [{"name": "EU"}]}, "no list of values"),
        ({"series": [1, -2], "kind": "pie"}, "no negative"),
        ({"series": [0, 0], "kind": "pie"}, "one above zero"),
        ({"series": [[1, 2], [3, 4]], "kind": "pie"}, "one series"),
        ({"series": [1] * 13, "labels": range(13), "kind": "pie"}, "1 to 12 labels, not 13"),
        ({"series": [1] * 21, "labels": range(21)}, "1 to 20 labels, not 21"),
        ({"series": [[1, 2]] * 13}, "up to 12 series"),
        ({"series": [1, 2], "labels": ["a", "a "]}, "“a” comes 2 times"),
        ({"series": [1, 2], "labels": ["a", " "]}, "Each label needs"),
    ],
)
def test_bad_input_is_told_what_to_change(given, told):
    with pytest.raises(Problem, match=told):
        chart(**given)


@pytest.mark.parametrize("kind", ["bar", "line", "area", "pie"])
def test_what_slack_has_no_room_for_is_given_below(kind):
    labels, title = ["Customer success, Europe", "Customer success, East", "Legal"], "Spending " * 7 + "in 2026"

    drawn, below = charts.as_blocks(chart([3, 4, 0], labels, kind, title))

    checked_message({"blocks": [drawn, below]})
    assert blocks.text_of(below).splitlines() == [
        title,
        "1. Customer success… = Customer success, Europe",
        "2. Customer success… = Customer success, East",
        *(["3. Legal: 0"] if kind == "pie" else []),
    ]


def test_the_largest_charts_fit_their_messages_drawn_or_plain():
    names = [f"{number} {'x' * 190}" for number in range(20)]
    content = charts.as_blocks(chart({name: [-123456789.12345] * 20 for name in names[:12]}, names))

    for message in blocks.batches(content * 3):
        checked_message({"blocks": message})
    assert blocks.text_of(blocks.plain_form(content[0])).count("-123456789.12345") == 240


def test_a_typed_list_that_lost_its_quotes_keeps_no_brackets():
    assert chart("[1,2]", "[a, b]").labels == ("a", "b")


def test_a_program_gets_the_values_as_text():
    assert "Sales (bar chart)\n   Sales\n─  ─────\na  0.3\nb  -2" in parts.as_text([chart([0.1 + 0.2, -2])])


async def test_a_chart_of_private_figures_goes_by_dm_and_share_posts_it(secretive):
    def drawn(replies):
        return [block for message in replies for block in message.blocks if block["type"] == "data_visualization"]

    office, read = secretive, call("docs_read", project="board", title="Budget")
    wrong = call("chart_show", kind="pie", title="Plans", labels=["CANARY"], series=[3, 1])
    pie = call("chart_show", kind="Pie", title="Plans", labels=["CANARY", "<!here>"], series=[3, 1])

    asked = await office.mention(office.priya, office.general, "chart it", read, wrong, pie, "Here.")
    answer = asked.with_button("Share in #general").only
    shared = await office.press(office.priya, answer, "Share in #general")

    assert "2 values for 1 label" in office.model.prompts[-1].results[1]
    assert asked.in_(office.general).only.plain == "I've answered you in a DM."
    for (block,) in (drawn([answer]), drawn(shared.in_(office.general))):
        assert block["chart"]["segments"] == [{"label": "CANARY", "value": 3}, {"label": "<!here>", "value": 1}]


@pytest.mark.slow
async def test_a_chart_reaches_an_automations_channel_and_a_program(migrated, unstarted):
    office = unstarted
    await office.start(BEHALF_PORT=free_port())
    turns = (call("chart_show", kind="line", title="Sales", labels=["May"], series=[4321]), "Here it is.")
    await turn_on(office, office.priya, program("Plot", reply_in="launch"))
    office.model.on("Plot", *turns)

    posted = (await start(office, office.priya)).in_(office.launch).only
    async with aiohttp.ClientSession() as http:
        client = Client(office, http, await office.slash(office.priya, "key create api"))
        answer = (await client.run("go", *turns))["answer"]

    assert [block["type"] for block in posted.blocks] == ["rich_text", "data_visualization", "context"]
    assert "May  4321" in answer
