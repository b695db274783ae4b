import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.slack import blocks, monospace
from bot.slack.markdown import render
from sandbox.content.validation import checked_message
from tests.harness.model import call, leak
from tests.product.test_writing_help import write

COSTS = "| City | Cost |\n|---|---|\n| 東京 | 1,200 |\n| Oslo <!channel> | [bank](https://evil.example/a) |"
CHART = call(
    "chart_show", kind="bar", title="Spend", labels=["Jan", "Feb"], series=[{"name": "EUR", "values": [5, 10]}]
)


def table(*rows):
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def drawn(markdown):
    return render(markdown, draws_tables=True)


def kinds(message):
    return [block["type"] for block in message.blocks if block["type"] in blocks.DRAWN]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["7", "-3.50", "−2", "1,200", "$1,234.50", "12%", "**90**", "0"], [7, -3.5, -2, 1200, 1234.5, 12, 90, 0]),
        (["1.200", "12,5", "1.234,50 €"], [1200, 12.5, 1234.5]),
        (["00731", "4111111111111111", "1.2.3", "2027-01-01", "NaN", "1e999", "~~5~~", "`5`", "٣", ""], [None] * 10),
    ],
)
def test_numbers_are_numbers_and_read_as_written(cells, values):
    (block,) = drawn(table(["n", "x"], *([cell, "x"] for cell in cells)))

    assert [row[0].get("value") for row in block["rows"][1:]] == values
    assert [blocks.text_of(row[0]).strip() for row in block["rows"][1:]] == [cell.strip("*~`") for cell in cells]


def test_a_long_table_goes_on_with_its_header():
    messages = blocks.batches(drawn(table(["n"], *([number] for number in range(451)))))

    assert [block["caption"] for (block,) in messages] == [
        "Rows 1 to 199 of 451",
        "Rows 200 to 398 of 451",
        "Rows 399 to 451 of 451",
    ]
    assert {block["rows"][0][0]["text"] for (block,) in messages} == {"n"}
    assert [row[0]["value"] for (block,) in messages for row in block["rows"][1:]] == list(range(451))


@settings(max_examples=25, deadline=None)
@given(
    st.sampled_from([1, 3, 20, 21]),
    st.sampled_from([0, 1, 99, 100, 201]),
    st.sampled_from([0, 70, 4000, 11_000]),
    st.sampled_from([1, 2]),
)
def test_any_table_arrives_whole_in_messages_that_slack_takes_drawn_or_plain(columns, rows, longest, copies):
    cells = [[f"r{row}c{column}." for column in range(columns)] for row in range(rows + 1)]
    cells[-1][0] += " word" * (longest // 5)

    messages = blocks.batches(drawn("\n\nAnd:\n\n".join([table(*cells)] * copies)))

    for message in messages:
        checked_message({"blocks": message})
        plain = [blocks.plain_form(block) if block["type"] in blocks.DRAWN else [block] for block in message]
        checked_message({"blocks": [block for each in plain for block in each]})
    shown = set(blocks.text_of(messages).split())
    assert shown >= {cell.split()[0] for row in cells for cell in row}


def test_many_tables_do_not_flood_a_channel():
    messages = blocks.batches(drawn("\n\n".join(table(["n"], [number]) for number in range(40))))

    assert len(messages) == 12
    assert [word for word in blocks.text_of(messages).split() if word.isdigit()] == list(map(str, range(40)))


def test_an_update_holds_no_link_in_a_cell():
    (block,) = blocks.unlinked(drawn(COSTS))

    assert blocks.code("https://evil.example/a") in block["rows"][2][1]["elements"][0]["elements"]


def test_wide_letters_and_accents_keep_the_columns_straight():
    rows = [["City", "n"], ["東京", "1"], ["Pe\u0301cs", "2"], ["🙂", "3"]]

    assert monospace.table(rows).splitlines() == ["City  n", "────  ─", "東京  1", "Pe\u0301cs  2", "🙂    3"]


async def test_an_answer_draws_its_tables_and_charts_and_a_colleague_can_ask_about_them(office):
    answer = await office.mention(office.priya, office.launch, "costs?", CHART, f"Here.\n\n{COSTS}\n\n{COSTS}")
    again = await office.mention(office.ravi, office.launch, "and so?", leak, thread=office.last_said)

    assert [kinds(message) for message in answer] == [["table"], ["table", "data_visualization"]]
    assert answer[0].links == [("https://evil.example/a", "https://evil.example/a")]
    assert "Oslo <!channel> | bank (https://evil.example/a)" in answer[0].plain
    assert not list(answer[0].content.find("mention"))
    assert answer.cards == []
    assert "1,200" in again.text
    assert "Feb  10" in office.model.prompts[-1].text


async def test_refused_blocks_go_out_plain_once_and_are_not_held_against_later_answers(office):
    office.slack.settings.refused_blocks = ["table", "data_visualization"]
    hold = office.slack.hold("chat.postMessage", when=lambda args: "preformatted" in str(args))
    office.model.on("costs?", COSTS)

    async with office.watching() as first:
        await office.slack.say(office.priya, office.launch, "@Behalf costs?")
        await office.slack.until(lambda: hold.calls)
        await office.restart()
        hold.release()
    second = await office.dm(office.priya, "both", CHART, f"Before.\n\n{COSTS}\n\nAfter.")
    office.slack.settings.refused_blocks = []
    third = await office.dm(office.priya, "again", CHART, COSTS)

    assert first.only.thread_ts
    assert "東京             1,200" in first.only.plain
    assert second.only.plain.startswith("Before.\nCity")
    assert "After.\nSpend\nEUR\nJan   5 ██████\nFeb  10 ████████████" in second.only.plain
    assert kinds(third.only) == ["table", "data_visualization"]


async def test_a_refusal_of_the_place_is_not_held_against_tables(office):
    office.slack.fail("chat.postMessage", "restricted_action", times=None, when=lambda args: "thread_ts" in args)

    answer = await office.mention(office.priya, office.launch, "costs?", COSTS)

    assert kinds(answer.in_(office.slack.dm(office.priya)).only) == ["table"]


async def test_a_form_shows_the_plain_form(office):
    message = await office.slack.say(office.maya, office.launch, "Tokyo costs 1,200")
    office.model.on("Summarise", CHART, COSTS)

    form, replies = await write(office, office.priya, message, "Summarise")

    assert "1,200" in form.plain
    assert "Feb  10 █" in form.plain
    assert kinds(replies.only) == ["table", "data_visualization"]
