"""The company that is soaked: its people, their secrets and its policy. The checker states that policy anew."""

import asyncio

from tests.soak.people import ask

# Few enough that one list shows all of a project's tasks, and that no channel's history grows with the run.
REQUESTS_EACH = 50
POLICY = [
    "grant add email",
    "grant add slack slack_post",
    "grant set slack slack_post allow",
    "grant add tracker add_note create_issue for everyone",
    "grant set tracker add_note allow for everyone",
    "project create frozen",
    "project share frozen everyone edit",
    "rule add never write project:frozen",
    "rule add never any email:*@rival.example",
    "rule add never write channel:#announcements",
]


def hire(slack, requests):
    names = [f"p{number}" for number in range(max(4, requests // REQUESTS_EACH))]
    for name in names:
        slack.add_channel(f"room-{name}", [slack.add_person(name), "ravi"])
    slack.add_channel("announcements", names)
    return names


async def set_up(slack, app, names):
    for tool in ("add_note", "create_issue", "wipe"):
        app.offer(tool, properties={"text": "string"}, destructive=False)
    for command in (f"connection add tracker {app.url}", *POLICY):
        await slack.command(slack.people["maya"], command)

    async def keep_a_secret(name):
        await slack.command(slack.people[name], f"project create own-{name}")
        await ask(slack, name, f"docs_write project=own-{name} title=Secret content=CANARY{name}")
        # Or there would be nothing to leak.
        assert f"CANARY{name}" in await ask(slack, name, f"docs_read project=own-{name} title=Secret")

    for start in range(0, len(names), 4):
        await asyncio.gather(*map(keep_a_secret, names[start : start + 4]))
