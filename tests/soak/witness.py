"""Gathers the evidence from the mail server, the app and Slack. Tasks and automations are read as their owners do."""

import json
from collections import Counter

from tests.soak.checker import MUTED
from tests.soak.evidence import Effect, Evidence
from tests.soak.people import ask, command, replies, shown
from tests.soak.programs import answers_to_a_webhook


async def gather(slack, app, names, requests, asked, calls_in_doubt):
    for request, said, root in asked:
        request.accepted = said.ts in slack.acknowledged
        request.thread = [shown(each) for each in replies(slack, root)]
    for request in requests:
        if request.way == "webhook":
            request.thread = [shown(each) for each in answers_to_a_webhook(slack, request)]

    effects = []
    for owner, project in [("maya", "frozen"), ("maya", "general"), *((name, f"own-{name}") for name in names)]:
        listed = await ask(slack, owner, f"tasks_list project={project} status=all")
        tasks = [line for line in listed.splitlines() if f"{project}-" in line]
        assert (tasks or "No tasks" in listed) and "These are the first" not in listed, listed
        effects += (Effect("task", project, line) for line in tasks)
    for number, mail in enumerate(slack.mail):
        effects += (Effect("mail", to, f"{mail.message['Subject']} {mail.body}", number) for to in mail.recipients)
    for number, call in enumerate(app.calls):
        effects.append(Effect("app", call.tool, " ".join(map(str, call.arguments.values())), number))
    ever_shown = [each for each in slack.bot_messages + slack.deleted_messages if not each.visible_to]
    effects += (Effect("post", each.channel.name, each.plain) for each in ever_shown if _is_post(each))
    by_dm = Counter(each.channel.name.removeprefix("dm-") for each in ever_shown if "You asked in" in each.plain)

    automations = [line for name in (*names, MUTED) for line in await _automations_of(slack, name)]
    channels = [*slack.channels.values(), *map(slack.dm, slack.people.values())]
    name_of = {channel.id: channel.name for channel in channels}
    sent = [(name_of.get(args.get("channel"), method), json.dumps(args)) for method, args in slack.calls]
    in_doubt = [(name_of.get(args.get("channel")), json.dumps(args)) for args in calls_in_doubt]
    return Evidence(requests, effects, sent, by_dm, automations, in_doubt)


async def _automations_of(slack, name):
    return (await command(slack, name, "automation list")).strip().splitlines()


def _is_post(message):
    """Answers to people go in threads, so whatever else Behalf shows to a channel is a post, signed or not."""
    return message.plain.startswith("Posted by Behalf") or not (message.channel.kind == "im" or message.thread_ts)
