"""A workbook of 100,000 rows goes in, and its totals come back as a file: python -m tests.benchmarks.computing"""

import asyncio
import io
import time
from collections import Counter
from datetime import date, timedelta

import psutil
import xlsxwriter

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


async def main():
    data, totals = workbook()
    async with contender() as bot:
        slack, priya, marks = bot.slack, bot.slack.people["priya"], []
        await bot.ask()

        def mark(turn=None):
            # Processes that have ended count too: the reader, the runner and its interpreter.
            marks.append((time.perf_counter(), sum(psutil.Process(bot.process.pid).cpu_times()[:4])))
            return turn

        turns = call("python_run", code=CODE), call("attachment_send", name="totals.xlsx"), "Here they are."
        bot.model.on("totals", *(lambda _, turn=turn: mark(turn) for turn in turns))
        file = slack.add_file(priya, "sales.xlsx", data)
        mark()
        await slack.say(priya, slack.dm(priya), "totals by region", files=[file])
        await slack.until(lambda: "files.completeUploadExternal" in dict(slack.calls), timeout=120)
        mark()
        assert str(totals) in bot.model.prompts[-1].results[0]

    print(f"A workbook of {ROWS:,} rows and 8 columns; {MACHINE}\n{'':24}{'Seconds':>10}{'CPU':>10}")
    stages = ("Opening the upload", "python_run", "attachment_send", "The answer and its file")
    for name, before, after in (*zip(stages, marks, marks[1:], strict=False), ("In all", marks[0], marks[-1])):
        print(f"{name:24}{after[0] - before[0]:10.2f}{after[1] - before[1]:10.2f}")


if __name__ == "__main__":
    asyncio.run(main())
