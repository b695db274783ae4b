"""Turns a trigger into the text that steps can use, with the sources of that text."""

import json
from contextlib import suppress
from datetime import datetime

from bot.access.access import Access
from bot.access.speakers import hear
from bot.automations import schedule
from bot.automations.program import When, trigger_of
from bot.errors import Problem
from bot.slack.api import SlackApi
from bot.slack.directory import Directory
from bot.slack.threads import Message, parse_message, read_root
from bot.wording import counted
from policy.facts import Mark
from policy.sources import Source, Sources
from storage.automations import Automation
from storage.base import Json
from storage.database import Database

FROM_WEBHOOK = Source("webhook", "", "the webhook's body", Mark.OUTSIDE)
NOT_READ = "(A message that Behalf may not pass on)"


async def values_of(db: Database, api: SlackApi, author: Access, when: When, event: Json) -> tuple[Json, Sources]:
    """An automation that is started by hand has no event, so it gets only the date and the time."""
    now = datetime.fromtimestamp(schedule.now(), author.person.zone)
    values = {"date": now.date().isoformat(), "time": f"{now:%H:%M}"}
    if "body" in event:
        return values | {"text": event["body"], "body": event["body"]}, frozenset([FROM_WEBHOOK])
    if "run" in event:
        return values | event | {"user": await _handle(author, event["user"])}, frozenset()
    if when.watched is None or not event.keys() & {"message", "ts"}:
        return values, frozenset()

    channel = when.watched.channel
    message = parse_message(event["message"]) if "message" in event else await read_root(api, channel, event["ts"])
    if message is None:
        raise Problem("Slack wouldn't show me the message that was reacted to.")
    link = author.directory.installation.permalink(channel, message.ts)
    text, sources = await _words_of(db, author, channel, message.as_sent())
    if message.files:
        text = f"{text}\n(With {counted(len(message.files), 'file')}, at {link})".strip()
    user = await _handle(author, event.get("user") or message.user)
    values |= {"text": text, "user": user, "link": link, "emoji": event.get("emoji", "")}
    return values | {"thread": message.thread or message.ts}, sources


def link_to(directory: Directory, automation: Automation, event: Json) -> str | None:
    """Returns a link to the message that set the automation off, if a message did."""
    watched, ts = trigger_of(automation).watched, event.get("message", event).get("ts")
    return directory.installation.permalink(watched.channel, ts) if watched and ts else None


def value_named(values: Json, name: str) -> str:
    """A name such as `body.issue.title` reaches into a webhook's JSON. A missing value is empty text."""
    first, *path = name.split(".")
    value = values.get(first, "")
    if path:
        with suppress(ValueError, RecursionError, LookupError, TypeError):
            value = json.loads(value)
            for part in path:
                value = value[int(part) if isinstance(value, list) else part]
            text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
            # JSON can hold half a surrogate pair, as when the sender cut a text short.
            return text.encode(errors="replace").decode()
        return ""
    return str(value)


async def _words_of(db: Database, author: Access, channel: str, message: Message) -> tuple[str, Sources]:
    in_channel = Source("channel", channel, await author.directory.label_of(channel))
    heard = await hear(db, author, in_channel, channel, [message], talk="a message")
    sources = frozenset([in_channel, *(source for each in heard for line in each.parts for source in line.sources)])
    if not heard or not await author.may_read(sources):
        return NOT_READ, frozenset([in_channel])
    return await author.directory.as_typed("\n".join(voice.text for voice in message.voices)), sources


async def _handle(author: Access, user: str | None) -> str:
    person = await author.directory.people.get(user) if user else None
    return f"@{person.handle}" if person and person.has_authority else "someone"
