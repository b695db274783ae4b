"""A long list of tasks becomes a file, or is counted, without passing through the model."""

import csv
import io
import re
from datetime import UTC, date, datetime

from policy.facts import Mark
from storage import tasks
from tests.harness.model import call


def kept_name(prompt):
    return re.search(r'attachment "(.+?)"', prompt.results[0])[1]


async def test_more_tasks_than_a_list_shows_are_counted_and_sent_whole_and_only_to_who_may_read_them(office):
    await office.project(office.priya, "kits")
    fields = {"notes": "", "assignee": office.ravi.id, "due": date(2030, 1, 2), "mark": Mark.COLLEAGUE}

    def fill(tx):
        for number in range(120):
            tasks.add(tx, "kits", title=f"={number}", author=office.priya.id, **fields)

    await office.db.write(fill)

    def count(prompt):
        return call("python_run", code=f"r = read_table({kept_name(prompt)!r})\nprint(len(r), r[-1]['title'])")

    def send_as(name):
        return lambda prompt: call("attachment_send", name=kept_name(prompt), save_as=name)

    other = call("python_run", code="write_table('Kits.csv', [{'other': 1}])")
    turns = call("tasks_list", project="kits"), count, other, send_as("Kits.xlsx"), send_as("Kits"), "Here."
    replies = await office.mention(office.priya, office.general, "all tasks as a CSV", *turns)

    assert office.model.prompts[-1].results[1].endswith("120 =119")
    assert replies.in_(office.general).only.plain == "I've answered you in a DM."
    (file,) = (file for message in replies for file in message.files)
    assert "can't change the type" in office.model.prompts[-1].results[3]
    assert file.name == "Kits-2.csv"
    rows = list(csv.DictReader(io.StringIO(file.data.decode("utf-8-sig"))))
    assert [row["task"] for row in rows] == [f"kits-{number}" for number in range(1, 121)]
    assert (rows[0]["assignee"], rows[0]["due"], rows[0]["status"]) == ("Ravi Patel", "2030-01-02", "open")
    assert not any(row["title"].startswith("=") for row in rows)
    assert "attachment" not in (await office.dm(office.priya, "tasks_list")).text


async def test_a_receipt_tells_reminders_apart(office):
    year = datetime.now(UTC).year + 2
    both = (call("reminders_set", at=f"{year}-01-02T09:00", text=text) for text in ("Call Dana", "File the report"))
    told = await office.dm(office.priya, "remind me", *both, "Done.")
    assert "✓ Set a reminder “Call Dana” for" in told.text and "✓ Set a reminder “File the report” for" in told.text

    move = call("reminders_set", at=f"{year}-01-02T10:00", replaces="Dana")
    told = await office.dm(office.priya, "change", move, call("reminders_cancel", reminder="File the report"), "Done.")
    assert "✓ Moved the reminder “Dana” to" in told.text and "✓ Cancelled the reminder “File the report”." in told.text
