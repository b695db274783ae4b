"""Slack's messages as the lines of a result, each with its time, its permalink and its sources."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from pydantic import Field

from bot.access.speakers import Speakers, hear
from bot.errors import Problem
from bot.slack.identity import Channel, Person
from bot.slack.markup import escape
from bot.slack.scan import Span
from bot.slack.search import TS
from bot.slack.threads import Message
from bot.tools.dates import parse_past
from bot.tools.slack.reach import linked_ts, source_of
from bot.tools.tool import Caller, Input
from bot.wording import clip
from policy.sources import Sources
from storage.base import Json
from storage.content import Quote, SlackFile, sources_of

WHEN = "An ISO time, YYYY-MM-DD, today, yesterday or a weekday."
SPEAKER_CHARACTERS = 120


class InSpan(Input):
    since: str = Field("", max_length=500, description=WHEN)
    before: str = Field("", max_length=500, description="Like since, or a message's link. A day means its start.")


@dataclass(frozen=True)
class Entry:
    channel: Channel
    message: Message
    when: str
    link: str
    said: str
    sources: Sources

    def line(self, *notes: str) -> str:
        first, _, rest = self.said.partition("\n")
        return "\n".join(filter(None, [f"[{', '.join([self.when, *notes])}] {first} {self.link}", rest]))

    def short_line(self, limit: int, *notes: str, focus: Callable[[str], int] = lambda _text: 0) -> str:
        """One line. Of a long message it keeps the speaker, and the words around the position that `focus` finds."""
        said = self.said.replace("\n ", "")
        if len(said) > limit:
            start = max(focus(said) - limit // 4, 0)
            speaker = clip(said, SPEAKER_CHARACTERS) if start > SPEAKER_CHARACTERS else said[:start]
            said, notes = speaker + clip(said[start:], limit), (*notes, "shortened")
        return f"[{', '.join([self.when, *notes])}] {said} {self.link}"


async def entries_of(caller: Caller, channel: Channel, messages: list[Message]) -> list[Entry]:
    """Those of the messages that the asker may read now, in the same order."""
    access, said_in = caller.access, source_of(channel)
    heard = await hear(caller.services.db, access, said_in, channel.id, messages, talk="messages")
    uploaders = await Speakers.of(
        said_in, access, [Quote(each.user, "") for each in messages if each.files], "messages"
    )
    entries = []
    for each in heard:
        message = each.message
        # What Behalf is shown of its own message already names its file, with the right sources.
        is_own = message.user == access.directory.installation.bot_user_id
        files = (
            [] if is_own else [uploaders.said(_named(caller, message, file), "file from {}") for file in message.files]
        )
        sources = sources_of([*each.parts, *files]) | {said_in}
        said = "\n  ".join(part.text for part in each.parts)
        said += "".join(f"\n  {part.text}" for part in files)
        if said and await access.may_read(sources):
            when, link = on_clock(float(message.ts), access.person), permalink(caller, channel, message.ts)
            link += f"?thread_ts={message.thread}" if message.thread not in (None, message.ts) else ""
            entries.append(Entry(channel, message, when, link, said.lstrip(), sources))
    return entries


def permalink(caller: Caller, channel: Channel, ts: str) -> str:
    return caller.access.directory.installation.permalink(channel.id, ts)


def on_clock(at: float, reader: Person) -> str:
    return f"{datetime.fromtimestamp(at, reader.zone):%a %Y-%m-%d %H:%M}"


def span_of(asker: Person, since: str, before: str = "") -> tuple[Span, Json]:
    """The span, and its ends as a plan's input, which means the same whenever it is planned again."""
    ends = {name: _moment(text, asker) for name, text in (("since", since), ("before", before)) if text}
    span = Span(**{name: at for name, (at, _) in ends.items()})
    if span.since >= span.before:
        raise Problem(
            "since must be earlier than before. A day means its start, so for one day give the next as before."
        )
    return span, {name: written for name, (_, written) in ends.items()}


def _moment(text: str, asker: Person) -> tuple[float, str]:
    ts = linked_ts(text) or text
    if TS.fullmatch(ts):
        at, written = float(ts), ts
    else:
        past = parse_past(text, asker)
        is_day = past.tzinfo == asker.zone and past.time() == datetime.min.time()
        at, written = past.timestamp(), past.date().isoformat() if is_day else past.isoformat()
    # Slack takes no negative time, and no clock can show the last day of the year 9999 in every zone.
    return min(max(at, 1), math.ldexp(1, 37)), written


def _named(caller: Caller, message: Message, file: SlackFile) -> Quote:
    """A file's name is its uploader's text, so it gets their mark. Who uploaded a forwarded file is not known."""
    uploader = message.user if message.by_person and not file.is_borrowed else None
    slug = re.sub(r"[^\w.-]+", "_", file.name, flags=re.ASCII)[-40:] or "file"
    installation = caller.access.directory.installation
    link = installation.link_to(f"files/{message.user}/{file.id}/{slug}") if message.user else file.id
    return Quote(uploader, f"{escape(clip(file.name, 200))} {link}".strip())
