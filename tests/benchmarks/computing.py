"""100,000 rows go in, and their totals come back as a file and a chart: python -m tests.benchmarks.computing"""

import ast
import asyncio
import io
import time
from collections import Counter
from datetime import date, timedelta

import psutil
import xlsxwriter
from python_calamine import CalamineWorkbook

from tests.benchmarks.contender import MACHINE, contender
from tests.harness.model import call

ROWS = 100_000
REGIONS = ("North", "South", "East", "West")
CODE = """
totals = {}
for row in read_table("sales.xlsx"):
    totals[row["region"]] = totals.get(row["region"], 0.0) + row["amount"]
write_table("totals.xlsx", [{"region": name, "total": total} for name, total in totals.items()])
print(totals)
"""


def workbook():
    totals = Counter()
    with xlsxwriter.Workbook(data := io.BytesIO(), {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["order", "day", "region", "customer", "product", "units", "price", "amount"])
        for at in range(ROWS):
            day, region, units, price = (
                date(2024, 1, 1) + timedelta(at % 366),
                REGIONS[at % 4],
                at % 9 + 1,
                at % 400 / 4,
            )
            row = [f"{at:07}", day, region, f"Customer {at % 5000}", f"P-{at % 70}", units, price, units * price]
            sheet.write_row(at + 1, 0, row)
            totals[region] += units * price
    return data.getvalue(), dict(totals)


def chart_of_what_was_printed(prompt):
    totals = ast.literal_eval(prompt.results[0].splitlines()[-1])
    series = [{"name": "Amount", "values": list(totals.values())}]
    return call("chart_show", kind="bar", title="Amount by region", labels=list(totals), series=series)


def assert_both_hold(totals, messages):
    (file,) = (file for message in messages for file in message.files)
    book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
    assert dict(book.get_sheet_by_index(0, load_merged_cells=False).to_python()[1:]) == totals
    (chart,) = (block["chart"] for message in messages for block in message.blocks if "chart" in block)
    assert {point["label"]: point["value"] for point in chart["series"][0]["data"]} == totals


async def main():
    data, totals = workbook()
    async with contender() as bot:
        slack, priya, marks = bot.slack, bot.slack.people["priya"], []
        await bot.ask()

        def mark(turn=None):
            # Processes that have ended count too: the reader, the runner and its interpreter.
            marks.append((time.perf_counter(), sum(psutil.Process(bot.process.pid).cpu_times()[:4])))
            return turn

        bot.model.on(
            "totals",
            lambda _: mark(call("python_run", code=CODE)),
            lambda _: mark(call("attachment_send", name="totals.xlsx")),
            lambda prompt: mark(chart_of_what_was_printed(prompt)),
            lambda _: mark("Here they are."),
        )
        file = slack.add_file(priya, "sales.xlsx", data)
        mark()
        await slack.say(priya, slack.dm(priya), "totals by region", files=[file])
        await slack.until(lambda: any(message.files for message in slack.bot_messages), timeout=120)
        mark()
        assert str(totals) in bot.model.prompts[-1].results[0]
        assert_both_hold(totals, slack.bot_messages)

    print(f"A workbook of {ROWS:,} rows and 8 columns; {MACHINE}\n{'':24}{'Seconds':>10}{'CPU':>10}")
    stages = ("Opening the upload", "python_run", "attachment_send", "chart_show", "The answer and its file")
    for name, before, after in (*zip(stages, marks, marks[1:], strict=False), ("In all", marks[0], marks[-1])):
        print(f"{name:24}{after[0] - before[0]:10.2f}{after[1] - before[1]:10.2f}")


if __name__ == "__main__":
    asyncio.run(main())
