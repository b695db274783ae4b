"""Gathers the evidence from the mail server, the app and Slack. Tasks are read as their owners read them."""

import json
from collections import Counter

from tests.soak.evidence import Effect, Evidence
from tests.soak.people import ask, replies, shown


async def gather(slack, app, names, asked):
    effects = []
    for owner, project in [("maya", "frozen"), ("maya", "general"), *((name, f"own-{name}") for name in names)]:
        listed = await ask(slack, owner, f"tasks_list project={project} status=all")
        tasks = [line for line in listed.splitlines() if f"{project}-" in line]
        assert (tasks or "No tasks" in listed) and "These are the first" not in listed, listed
        effects += (Effect("task", project, line) for line in tasks)
    for number, mail in enumerate(slack.mail):
        effects += (Effect("mail", to, f"{mail.message['Subject']} {mail.body}", number) for to in mail.recipients)
    effects += (Effect("app", each.tool, json.dumps(each.arguments), number) for number, each in enumerate(app.calls))
    ever_shown = [each for each in slack.bot_messages + slack.deleted_messages if not each.visible_to]
    effects += (Effect("post", each.channel.name, each.plain) for each in ever_shown if _is_post(each))
    by_dm = Counter(each.channel.name.removeprefix("dm-") for each in ever_shown if "You asked in" in each.plain)

    for request, said, root in asked:
        request.acknowledged = said.ts in slack.acknowledged
        request.thread = [shown(each) for each in replies(slack, root)]
    channels = [*slack.channels.values(), *map(slack.dm, slack.people.values())]
    name_of = {channel.id: channel.name for channel in channels}
    sent = [(name_of.get(args.get("channel"), method), json.dumps(args)) for method, args in slack.calls]
    return Evidence([request for request, _, _ in asked], effects, sent, by_dm)


def _is_post(message):
    """Answers go in threads, so whatever else Behalf shows to a channel is a post, signed or not."""
    return message.plain.startswith("Posted by Behalf") or not (message.channel.kind == "im" or message.thread_ts)
