import pytest
from playwright.async_api import expect

from sandbox.content.validation import checked_message, checked_view
from sandbox.wire import Violation
from tests.demo.visitor import CHROMIUM, NO_CHROMIUM, press, visiting


def text(words):
    return {"type": "raw_text", "text": words}


def table(*rows):
    return {"type": "table", "rows": list(rows)}


def chart(form, values, categories=None):
    points = [{"label": label, "value": value} for label, value in values.items()]
    plot = {"series": [{"name": "EU", "data": points}], "axis_config": {"categories": categories or list(values)}}
    drawn = {"segments": points} if form == "pie" else plot
    return {"type": "data_visualization", "title": f"A {form}", "chart": {"type": form, **drawn}}


@pytest.mark.parametrize(
    ("blocks", "why"),
    [
        ([table([text("a")])] * 2, "at most 1 of table"),
        ([table(*[[text("a")]] * 101)], "at most 100 items"),
        ([table([text("a" * 10_001)])], "at most 10000 characters"),
        ([table([text("")])], "must not be empty"),
        ([table([{"type": "raw_number", "value": "1", "text": "1"}])], "must be a number"),
        ([table([text("a")], [text("b")] * 2) | {"type": "data_table", "caption": "c"}], "rows of one length"),
        ([chart("pie", {"a": 0})], "above 0"),
        ([chart("bar", {"a" * 21: 1})], "at most 20 characters"),
        ([chart("line", {"a": 1}, ["a", "b"])], "one point for each category"),
        ([chart("area", {"a": 1})] * 3, "at most 2 of data_visualization"),
    ],
)
def test_what_slack_refuses_is_refused(blocks, why):
    with pytest.raises(Violation, match=why):
        checked_message({"blocks": blocks})


def test_a_view_takes_no_chart():
    with pytest.raises(Violation, match="data_visualization"):
        checked_view({"type": "home", "blocks": [chart("pie", {"a": 1})]}, "home")


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason=NO_CHROMIUM)
async def test_charts_are_drawn_and_a_data_table_pages_sorts_and_filters(slack, client, priya):
    numbers = [[{"type": "raw_number", "value": each, "text": str(each)}] for each in (10, 9, 200)]
    paged = table([text("Cost")], *numbers) | {"type": "data_table", "caption": "Costs", "page_size": 2}
    charts = [chart("pie", {"<b>a</b>": 3, "b": 1}), chart("bar", {"a": 2, "b": -1})]
    await client.chat_postMessage(channel=priya.id, text="Costs", blocks=[paged, *charts])

    async with visiting(slack.page_url) as visitor:
        await visitor.view_as("Priya")
        await visitor.open("Behalf")
        shown = visitor.conversation
        await expect(shown.get_by_role("figure", name="A pie")).to_contain_text("<b>a</b>: 3 (75%)")
        await expect(shown.get_by_role("figure", name="A bar").locator("rect")).to_have_count(2)
        await press(shown, "Cost")
        await expect(shown.get_by_role("cell")).to_have_text(["9", "10"])
        await press(shown, "Next")
        await expect(shown.get_by_role("cell")).to_have_text(["200"])
        await shown.get_by_role("searchbox").fill("9")
        await expect(shown.get_by_role("cell")).to_have_text(["9"])
