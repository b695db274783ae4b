"""Code works on attachments, keeps their sources, and costs only its own call when it goes wrong."""

import asyncio
import io
from dataclasses import replace

import psutil
import pytest
import xlsxwriter

from bot.reading.computing import LIMITS, NoFiles, run_code
from sandbox.changes import ChangeSignal
from tests.harness.model import call
from tests.product.files import upload


def python(code):
    return call("python_run", code=code)


def sales(rows):
    with xlsxwriter.Workbook(data := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("Sales")
        sheet.write_row(0, 0, ["Sales of the year"])
        sheet.write_row(2, 0, ["region", "customer", "amount"])
        for at in range(rows):
            sheet.write_row(at + 3, 0, [("North", "South")[at % 2], f"{at:08}", at])
        sheet.write_row(rows + 3, 0, ["Total", None, sum(range(rows))])
    return data.getvalue()


async def test_a_long_workbook_is_summed_whole_and_what_is_made_can_be_used_again(office):
    totals = """
totals = {}
for row in read_table("sales.xlsx"):
    totals[row["region"]] = totals.get(row["region"], 0) + row["amount"]
print(totals)
write_table("sales.xlsx", [{"region": name, "total": total} for name, total in totals.items()])
"""
    file = upload(office, "sales.xlsx", sales(5000))

    told = await office.mention(office.priya, office.launch, "totals", python(totals), "Done.", files=[file])

    (result,) = office.model.prompts[-1].results
    assert "{'North': 6247500, 'South': 6250000}" in result
    assert "line 5004 'Total | 12497500'" in result
    assert '"sales.xlsx" is an upload and stays as it is' in result and 'attachment "sales-2.xlsx"' in result
    assert "Done." in told.in_(office.launch).text and "I read only" not in told.text and not told.cards

    again = python("print(read_table('sales-2.xlsx'), len(read_table('sales.xlsx')))")
    await office.mention(office.priya, office.launch, "again", again, thread=office.last_said)
    expected = "[{'region': 'North', 'total': 6247500}, {'region': 'South', 'total': 6250000}] 5000"
    assert expected in office.model.prompts[-1].results[0]


async def test_a_made_file_carries_all_that_its_run_had_read_and_so_does_an_error_that_quotes_it(office):
    await office.say(office.maya, office.leadership, "CANARY")
    read = call("slack_read", channel="#leadership")
    await office.mention(office.priya, office.launch, "keep it", read, python("write_text('n.txt', 'CANARY')"), "Kept.")
    root = office.last_said

    told = await office.mention(
        office.priya, office.launch, "fail", python("raise ValueError(read_text('n.txt'))"), thread=root
    )

    assert "CANARY" not in told.in_(office.launch).text
    assert "ValueError: CANARY\nLine 1" in office.model.prompts[-1].results[0]
    ((sources,),) = office.query("SELECT sources FROM attachments WHERE name = 'n.txt'")
    assert "#leadership" in str(sources)
    await office.mention(office.ravi, office.launch, "mine too", python("print(read_text('n.txt'))"), thread=root)
    assert "has no attachment" in office.model.prompts[-1].results[0]


async def test_code_gets_only_files_that_are_open_and_no_rule_forbids(office):
    file = upload(office, "pay.txt", b"CANARY")
    await office.say(office.priya, office.leadership, "", files=[file])
    root, read = office.last_said, python("print(read_text('pay.txt'))")

    await office.dm(office.priya, "by id", python(f"print(read_text({file.id!r}))"))
    assert "with attachment_read first" in office.model.prompts[-1].results[0]
    await office.mention(office.priya, office.leadership, "allowed", read, thread=root)
    assert office.model.prompts[-1].results == ["CANARY"]
    await office.slash(office.maya, "rule add never read channel:#leadership")
    await office.mention(office.priya, office.leadership, "forbidden", read, thread=root)
    assert "You can no longer read" in office.model.prompts[-1].results[0]


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("while True: pass", "TimeoutError"),
        ("kept = []\nwhile True: kept.append('x' * 10**6 + str(len(kept)))", "MemoryError"),
        ("def f(): f()\nf()", "RecursionError"),
        ("while True: print('x' * 1000)", "It printed over the limit of 1,000,000 characters"),
        ("x = 1\ny = x / 0", "ZeroDivisionError: division by zero\nLine 2: y = x / 0"),
        ("x = (", "SyntaxError"),
        ("import pandas", "There are csv, json"),
        ("import socket", "ModuleNotFoundError"),
        ("open('notes.txt')", "There are no files"),
        ("import os\nprint(os.environ)", "not supported"),
        ("tasks_list()", "NameError"),
        ("read_text('gone.csv')", "FileNotFoundError: There is no such attachment."),
        ("for n in range(11): write_text(f'{n}.txt', 'x')", "One call may make 10 files"),
        ("write_text('a.txt', 'x' * 30 * 2**20)", "25 MB in all"),
        ("write_text('a.xlsx', '=1+1')", "can't make a .xlsx"),
    ],
)
async def test_bad_code_gives_an_error_and_no_file(code, error):
    limits = replace(LIMITS, code_seconds=1 if error == "TimeoutError" else 30, code_bytes=100 * 2**20)

    outcome = await run_code(f"{code}\nwrite_text('late.txt', 'x')", NoFiles(), limits=limits)

    assert error in outcome.error
    assert outcome.files == ()


@pytest.mark.parametrize("ending", ["stop", "crash"])
async def test_no_process_outlives_a_stop_or_a_crash(ending):
    def interpreters():
        return [each for each in psutil.Process().children(recursive=True) if each.name() == "monty"]

    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    running = asyncio.create_task(run_code("while True: pass", NoFiles(), limits=replace(LIMITS, code_seconds=50)))
    await asyncio.wait_for(ChangeSignal().until(interpreters), 30)
    (interpreter,) = interpreters()

    running.cancel() if ending == "stop" else interpreter.parent().kill()

    await asyncio.wait([running])
    await asyncio.wait_for(ChangeSignal().until(lambda: is_gone(interpreter)), 20)
    assert running.cancelled() or "crashed" in running.result().error
