"""Reading and posting in Slack's channels, as far as the asker could themself."""

import re
import time
from datetime import date, datetime, timedelta

from pydantic import Field

from bot.access.speakers import SourcedMessage, hear
from bot.errors import NoAccess, Problem
from bot.slack import blocks, markdown
from bot.slack.blocks import Block
from bot.slack.identity import Channel, Person
from bot.slack.markup import with_names
from bot.slack.sender import Post
from bot.slack.threads import Message, read_history, read_root, read_thread
from bot.tools.dates import WEEKDAYS, parse_day
from bot.tools.posts import post_once
from bot.tools.projects import HERE
from bot.tools.tool import Caller, Input, Plan, Remote, Result, tool
from bot.wording import clip, counted
from policy import principals
from policy.facts import Kind
from policy.resources import resource
from policy.sources import Source, once_posted
from storage.content import sources_of
from storage.notices import Notice

READ_CHARACTERS = 50_000
POST_CHARACTERS = 4000
NOT_INVITED = "I'm not in that channel. Run /invite @Behalf there, and ask me again."
NO_SUCH_THREAD = "There is no such thread in that channel."

_TS = re.compile(r"[0-9]{1,12}\.[0-9]{6}")
_LINK = re.compile(r"/archives/(\w+)(?:/p([0-9]{1,12})([0-9]{6}))?")


class InChannel(Input):
    channel: str = Field(min_length=1, max_length=500, description=f'A name, an id, a link, or "{HERE}".')
    thread: str = Field("", max_length=500, description="A message's link or ts, for its thread.")


class Reading(InChannel):
    limit: int = Field(50, ge=1, le=200, description="How many of the newest messages. 50 if left out, at most 200.")
    since: str = Field("", max_length=40, description="YYYY-MM-DD, today, yesterday or a weekday.")


class Posting(InChannel):
    text: str = Field(
        min_length=1, max_length=POST_CHARACTERS, description=f"Markdown, up to {POST_CHARACTERS:,} characters."
    )


@tool("slack", Kind.READ)
async def slack_read(caller: Caller, args: Reading) -> Plan:
    """Read the newest messages of a channel, or of one of its threads."""
    channel = await _access_channel(caller, args.channel)
    thread = await _thread_of(caller, channel, args)
    asker, api = caller.access.person, caller.services.api
    day = _past_day(args.since, asker.today()) if args.since else None
    oldest = datetime(day.year, day.month, day.day, tzinfo=asker.zone).timestamp() if day else 0

    async def perform() -> Result:
        # One more message than is shown is fetched, to tell whether there are more.
        found = await (
            read_thread(api, channel.id, thread) if thread else read_history(api, channel.id, args.limit + 1)
        )
        if found is None:
            raise Problem("Slack wouldn't show me those messages.")
        return await _read_out(caller, channel, [each for each in found if float(each.ts) >= oldest], args.limit)

    resolved = {"channel": channel.id, "thread": thread, "since": day and day.isoformat()}
    return Plan(
        f"Read {'a thread in ' if thread else ''}{channel}",
        Remote(perform),
        {name: value for name, value in (args.model_dump() | resolved).items() if value},
        _shown(caller, channel, thread),
        summary_sources=frozenset([_source(channel)]),
        targets=(resource("channel", channel.id),),
    )


@tool("slack", Kind.WRITE, reaches_others=True)
async def slack_post(caller: Caller, args: Posting) -> Plan:
    """Post one message in a channel for the person. It notifies nobody. Your own answer needs no tool."""
    access, asker = caller.access, caller.access.person
    channel = await _access_channel(caller, args.channel)
    thread = await _thread_of(caller, channel, args)
    if not await access.is_in(principals.channel(channel.id)):
        raise NoAccess("You aren't in that channel. Join it, and ask me again.")
    _check_may_post(asker, channel, in_thread=bool(thread))
    signature = f"Posted by Behalf for {asker}"
    content = [blocks.small_print(signature), *markdown.render(with_names(args.text, access.directory.staff.known))]
    if len(blocks.batches(content)) > 1:
        raise Problem("That doesn't fit in one message. Use less text, or fewer paragraphs.")

    async def perform() -> Result:
        await post_once(caller.services, Post(channel.id, thread), _notice(caller, channel, thread, content))
        # Naming a private channel would give the result a source, and the input may have held only its id.
        return Result(f"Posted in {channel}." if channel.is_public else "Posted.")

    return Plan(
        f"Post in {'a thread in ' if thread else ''}{channel}",
        Remote(perform),
        {"channel": channel.id, **({"thread": thread} if thread else {}), "text": args.text},
        _shown(caller, channel, thread) | {"signature": signature},
        summary_sources=frozenset([_source(channel)]),
        targets=(resource("channel", channel.id),),
        reaches=frozenset([principals.channel(channel.id)]),
    )


async def _access_channel(caller: Caller, typed: str) -> Channel:
    """Raises `NoAccess`, in the same words for a channel that is missing and one that is hidden."""
    directory, named = caller.access.directory, typed
    if typed.lower() == HERE:
        kind, named = principals.split(min(caller.readers))
        if kind != "channel":
            raise Problem("This is a DM. Name a channel.")
    elif link := _LINK.search(typed):
        named = link[1]
    channel = await directory.channel_meant(named)
    # Slack sends no event when a channel is archived or restricts posting, so it is asked afresh.
    channel = channel and await directory.channels.get(channel.id, since=time.monotonic())
    if channel is None or not await caller.access.is_among(frozenset([principals.channel(channel.id)])):
        invite = "If it is private, run /invite @Behalf there."
        raise NoAccess(f"There is no channel “{clip(typed, 80)}” that we can both see. {invite}")
    if not channel.has_behalf:
        raise Problem(NOT_INVITED)
    return channel


async def _thread_of(caller: Caller, channel: Channel, args: InChannel) -> str | None:
    """The ts of the thread's first message. Slack would put a reply to any other message in the channel itself."""
    link = _LINK.search(args.thread or args.channel)
    ts = f"{link[2]}.{link[3]}" if link and link[2] else args.thread
    if not ts:
        return None
    if not _TS.fullmatch(ts):
        raise Problem("thread is a message's link, or its ts, such as 1787894259.000100.")
    is_elsewhere = link is not None and link[1] != channel.id
    message = None if is_elsewhere else await read_root(caller.services.api, channel.id, ts)
    if message is None:
        raise Problem(NO_SUCH_THREAD)
    return message.thread or message.ts


def _past_day(text: str, today: date) -> date:
    is_weekday = any(weekday.startswith(text.lower().removeprefix("this ")) for weekday in WEEKDAYS)
    return parse_day(text, today - timedelta(6) if is_weekday else today)


def _source(channel: Channel) -> Source:
    return Source("channel", channel.id, str(channel))


def _shown(caller: Caller, channel: Channel, thread: str | None) -> dict[str, str]:
    archive = f"{caller.access.directory.installation.url.rstrip('/')}/archives/{channel.id}"
    return {"channel": str(channel)} | ({"thread": f"{archive}/p{thread.replace('.', '')}"} if thread else {})


async def _read_out(caller: Caller, channel: Channel, messages: list[Message], limit: int) -> Result:
    """The newest messages that fit, listed oldest first."""
    access, said_in = caller.access, _source(channel)
    heard = await hear(caller.services.db, access, said_in, channel.id, messages[-limit:], talk="messages")
    entries: list[str] = []
    sources, room = {said_in}, READ_CHARACTERS
    for each in reversed(heard):
        read = sources_of(each.parts)
        if not await access.may_read(read):
            continue
        entry = _entry(each, access.person)
        if (room := room - len(entry)) < 0:
            break
        entries.append(entry)
        sources |= read
    more = " Older ones are left out." if room < 0 or len(messages) > limit else ""
    heading = f"{counted(len(entries), 'message')} of {channel}, oldest first.{more}"
    return Result("\n".join([heading, *reversed(entries)]), frozenset(sources))


def _entry(heard: SourcedMessage, asker: Person) -> str:
    message = heard.message
    about = [f"{datetime.fromtimestamp(float(message.ts), asker.zone):%a %Y-%m-%d %H:%M}", f"ts {message.ts}"]
    about += [f"{message.replies:,} in its thread"] if message.replies else []
    about += [f"{counted(len(message.files), 'file')}, not read"] if message.files else []
    return f"[{', '.join(about)}] " + "\n  quoting ".join(part.text for part in heard.parts)


def _check_may_post(asker: Person, channel: Channel, *, in_thread: bool) -> None:
    if channel.is_closed:
        raise NoAccess("That channel is archived or read-only, so nobody can post there.")
    if not channel.lets_post(asker, in_thread=in_thread):
        raise NoAccess("Only some people may post in that channel, and Slack doesn't name you among them.")


def _notice(caller: Caller, channel: Channel, thread: str | None, content: list[Block]) -> Notice:
    return Notice(
        person=caller.access.person.id,
        channel=channel.id,
        thread=thread,
        lane=channel.id,
        text=blocks.text_of(content),
        blocks=content,
        sources=once_posted(caller.possible_sources, channel.id, str(channel)),
        due_at=None,
    )
