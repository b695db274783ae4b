import json
import re
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from storage.automations import Automation
from storage.policies import next_version
from tests.harness.model import call

LONDON = ZoneInfo("Europe/London")
FILE_BUGS = """
name: file-bugs
when: {message: {channel: launch, contains: "bug:"}}
steps:
  - tool: tasks_create
    input: {project: launch, title: "{{ trigger.text }}"}
"""
[DOCUMENTED] = re.findall(
    r"```yaml\n(.*?)```", (Path(__file__).parents[2] / "docs/automations.md").read_text(), re.DOTALL
)


def program(*steps, name="job", **more):
    return {"name": name, "steps": [{"agent": each} if isinstance(each, str) else each for each in steps], **more}


def step(tool, **given):
    return {"tool": tool, "input": given}


async def draft(office, person, written):
    """What Behalf says when the model drafts it."""
    await office.dm(person, "new")
    return await office.dm(person, "set it up", call("automations_draft", program=written))


async def turn_on(office, person, written):
    """Returns the preview."""
    replies = await draft(office, person, written)
    assert replies.with_button("Turn on"), replies.text
    preview = replies.with_button("Turn on").only
    await office.press(person, preview, "Turn on")
    assert "is on." in preview.plain
    return preview


async def start(office, person, name="job"):
    async with office.watching() as replies:
        await office.slash(person, f"automation run {name}")
    return replies


def stored(office, name):
    return json.loads(office.query(f"SELECT program FROM automations WHERE name = '{name}'")[0][0])


async def store(office, author, *programs):
    def fill(tx):
        next_version(tx)
        for each in programs:
            tx.insert(Automation(name=each["name"], author=author.id, program=each))

    await office.db.write(fill)


def firings(office):
    return [status for (status,) in office.query("SELECT status FROM firings ORDER BY id")]


class Clock:
    """The time that Behalf's schedules go by, in London, where Priya is."""

    def __init__(self, folder):
        self.path = folder / "clock"

    def set(self, when):
        draft = self.path.with_suffix(".new")
        draft.write_text(str(datetime.fromisoformat(when).replace(tzinfo=LONDON).timestamp()))
        draft.replace(self.path)
