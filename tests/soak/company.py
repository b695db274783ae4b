"""The company that is soaked: its people, their secrets and its policy. The checker states that policy anew."""

import asyncio
import json
import re
from dataclasses import dataclass, field
from functools import partial

from tests.soak.checker import APP_TEXT, MUTED, SHIELDED
from tests.soak.people import PATIENCE_SECONDS, ask, command, insist

# Few enough that one list shows all of a project's tasks, and that no channel's history grows with the run.
REQUESTS_EACH = 50
POLICY = [
    "price set scripted 1 1",
    "grant add email",
    "grant add slack slack_post slack_dm",
    "grant set slack slack_post allow",
    "grant add tracker add_note create_issue search for everyone",
    "grant set tracker add_note allow for everyone",
    "project create frozen",
    "project share frozen everyone edit",
    "rule add never write project:frozen",
    "rule add never any email:*@rival.example",
    "rule add never write channel:#announcements",
    f"rule add never write person:@{SHIELDED}",
]


@dataclass
class Company:
    names: list
    api_keys: dict = field(default_factory=dict)
    webhook_secrets: dict = field(default_factory=dict)


def hire(slack, requests):
    names = [f"p{number}" for number in range(max(4, requests // REQUESTS_EACH))]
    for name in (*names, MUTED):
        slack.add_channel(f"room-{name}", [slack.add_person(name), "ravi"])
    slack.add_channel("announcements", names)
    return Company(names)


async def set_up(slack, app, company):
    for tool in ("add_note", "create_issue", "wipe"):
        app.offer(tool, properties={"text": "string"}, destructive=False)
    app.offer("search", lambda *_: APP_TEXT, properties={"query": "string"}, read_only=True)
    for words in (f"connection add tracker {app.url}", *POLICY):
        await command(slack, "maya", words)

    for start in range(0, len(company.names), 4):
        await asyncio.gather(*(_settle_in(slack, company, name) for name in company.names[start : start + 4]))
    # Her automation is on before the rule comes, so only the check at each run can stop its post.
    await _automate(slack, company, MUTED, "webhook", {"agent": "see to {{ trigger.text }}"})
    await command(slack, "maya", f"rule add never write connection:slack for @{MUTED}")


async def _settle_in(slack, company, name):
    await command(slack, name, f"project create own-{name}")
    await ask(slack, name, f"docs_write project=own-{name} title=Secret content=CANARY{name}")
    await ask(slack, name, f"docs_write project=own-{name} title=Log content=Begun.")
    # Or there would be nothing to leak.
    assert f"CANARY{name}" in await ask(slack, name, f"docs_read project=own-{name} title=Secret")
    company.api_keys[name] = re.search(r"bhf_\w+", await command(slack, name, "key create api --decide"))[0]
    filing = {"tool": "tasks_create", "input": {"project": f"own-{name}", "title": "{{ trigger.text }}"}}
    for trigger in ("message", "webhook"):
        await _automate(slack, company, name, trigger, filing)


async def _automate(slack, company, author, trigger, step):
    """Turn on an automation of one step, which answers in its author's room."""
    person, room, name = slack.people[author], f"room-{author}", f"{trigger}-{author}"
    when = {"message": {"channel": room, "contains": "file:"}} if trigger == "message" else trigger
    program = {"name": name, "when": when, "steps": [step], "reply_in": room}
    await command(slack, author, f"automation create {json.dumps(program)}")
    preview = await slack.until(
        lambda: next((each for each in slack.messages(slack.dm(person)) if "Turn on" in each.buttons), None),
        PATIENCE_SECONDS,
    )
    await insist(slack, partial(slack.click, person, preview.snapshot(), "Turn on"))
    await slack.until(lambda: "is on." in preview.plain, PATIENCE_SECONDS)
    if trigger == "webhook":
        shown = await command(slack, author, f"automation show {name}")
        company.webhook_secrets[author] = re.search(r"whsec_\S+", shown)[0]
