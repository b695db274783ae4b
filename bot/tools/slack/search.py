"""Searching Slack's messages: with Slack's own search where the request may use it, and otherwise by a scan."""

import asyncio
from dataclasses import dataclass
from itertools import chain, zip_longest

from pydantic import Field

from bot.errors import Problem
from bot.slack.identity import Channel, Person
from bot.slack.names import one_person
from bot.slack.scan import Span
from bot.slack.threads import Message
from bot.tools.slack.entries import Entry, InSpan, span_of
from bot.tools.slack.finding import Finder, Found, text_of
from bot.tools.slack.keywords import Keywords
from bot.tools.slack.people import visible_people
from bot.tools.slack.reach import (
    NOT_INVITED,
    PUBLIC_CHANNELS,
    Reach,
    access_channel,
    reach_of,
    reach_of_named,
    source_of,
)
from bot.tools.tool import Caller, Plan, Remote, Result, tool
from bot.wording import counted
from policy.facts import Kind
from policy.resources import resource
from policy.sources import Source

HITS = 20
CANDIDATES = 3 * HITS
HIT_CHARACTERS = 700
NEAR_ENOUGH = 0.4
NOT_HUDDLES = "What was said aloud in huddles is not searched. huddle_read lists and reads them."
ONLY_WORDS = "Slack's own search shows neither the files nor the replies of a message. slack_read shows both."


class Search(InSpan):
    query: str = Field(
        min_length=1,
        max_length=300,
        description='A few keywords in the language of the messages, "a phrase", this OR that, or * for any.',
    )
    channel: str = Field("", max_length=500, description='Only this channel, or "here". It is then searched deeper.')
    author: str = Field("", alias="from", max_length=200, description='Only this person\'s messages, or "me".')


@tool("slack", Kind.READ)
async def slack_search(caller: Caller, args: Search) -> Plan:
    """Search the Slack messages and thread replies that the person can read. Cite the link of each hit that you use,
    and say what was not searched. The answer to a hit is often in its thread, which slack_read opens by the link."""
    channel = await access_channel(caller, args.channel) if args.channel else None
    named = reach_of_named(caller, channel) if channel else None
    author = await _author(caller, args.author) if args.author else None
    span, ends = span_of(caller.access.person, args.since, args.before)

    async def perform() -> Result:
        reach = named or await reach_of(caller, only_theirs=False)
        return await Searching(caller, reach, span, args.query, channel, author).result()

    resolved = {"query": args.query, "channel": channel and channel.id, "from": author and author.id} | ends
    return Plan(
        f"Search {channel or 'Slack'}",
        Remote(perform),
        {name: value for name, value in resolved.items() if value},
        {name: str(each) for name, each in (("channel", channel), ("from", author)) if each},
        summary_sources=frozenset([source_of(channel)] if channel else []),
        targets=(resource("channel", channel.id),) if channel else (),
    )


async def _author(caller: Caller, typed: str) -> Person:
    if typed.lower() == "me":
        return caller.access.person
    return await one_person(caller.access.directory, typed, await visible_people(caller))


@dataclass
class Searching:
    caller: Caller
    reach: Reach
    span: Span
    query: str
    channel: Channel | None
    author: Person | None

    def __post_init__(self) -> None:
        self._keywords = Keywords(self.query)
        self._finder = Finder(self.caller, self.reach, self.span)

    async def result(self) -> Result:
        finder, reach = self._finder, self.reach
        by_slack = await self._ask_slack()
        if by_slack is None and self.channel and not self.channel.has_behalf:
            raise Problem(f"{finder.refusal or ''} {NOT_INVITED}".strip())
        channels = [each for each in reach.channels if by_slack is None or not each.is_public]
        await finder.scan(channels, lambda message: self._score(message) >= NEAR_ENOUGH)
        scanned = await finder.entries(await asyncio.to_thread(self._best_scanned))
        public = await finder.entries(by_slack or ())
        exact = [each for each in scanned if self._score(each.message) == 1]
        # The two kinds of hit cannot be ranked together, so they take turns.
        hits = [each for each in chain(*zip_longest(public, exact)) if each]
        heading = self._heading(len(hits), len(scanned))
        hits = (hits or scanned)[:HITS]
        lines = [heading, *map(self._line, hits), self._where(by_slack=by_slack is not None)]
        if by_slack is not None and not self.caller.situation.is_command:
            lines.append(ONLY_WORDS)
        if not self.caller.situation.is_command:
            lines.append(NOT_HUDDLES)
        return finder.result(lines, self._searched(found=bool(hits)).union(*(each.sources for each in hits)))

    async def _ask_slack(self) -> list[Found] | None:
        if not self._keywords.words:
            return None
        filters = [f"in:<#{self.channel.id}>"] if self.channel else []
        filters += [f"from:<@{self.author.id}>"] if self.author else []
        found = await self._finder.ask_slack(" ".join([self.query, *filters]))
        if filters and found == []:
            # It is not confirmed that Slack takes these filters from every app. Its hits are filtered here anyway.
            found = await self._finder.ask_slack(self.query)
        return found and [(channel, message) for channel, message in found if self._is_by_author(message)]

    def _is_by_author(self, message: Message) -> bool:
        return self.author is None or message.user == self.author.id

    def _score(self, message: Message) -> float:
        return self._keywords.score(text_of(self.caller, message)) if self._is_by_author(message) else 0

    def _best_scanned(self) -> list[Found]:
        """Behalf's own posts come after people's, since they mostly repeat what earlier searches found."""
        behalf = self.caller.access.directory.installation.bot_user_id
        scored = [(score, each) for each in self._finder.scanned() if (score := self._score(each[1])) >= NEAR_ENOUGH]
        scored.sort(key=lambda each: (each[0], each[1][1].user != behalf, float(each[1][1].ts)), reverse=True)
        return [found for _, found in scored[:CANDIDATES]]

    def _heading(self, exact: int, near: int) -> str:
        if exact >= HITS:
            return f"{HITS} hits. There may be more: add a word, or give channel, from, since or before."
        if exact:
            return f"{counted(exact, 'hit')}."
        return "No message has all of those words. These come closest." if near else "No messages match."

    def _line(self, hit: Entry) -> str:
        replies = [f"{hit.message.replies:,} in its thread"] if hit.message.replies else []
        return hit.short_line(HIT_CHARACTERS, str(hit.channel), *replies, focus=self._keywords.position_in)

    def _where(self, *, by_slack: bool) -> str:
        count = sum(each.was_read for each in self._finder.scans)
        if self.channel:
            return f"Slack's own search covered {self.channel}." if by_slack else f"I scanned only {self.channel}."
        if by_slack:
            private = f", and I scanned {counted(count, 'private channel')} that we are both in" if count else ""
            return f"Slack's own search covered the public channels{private}. I can't search DMs."
        return f"I scanned {counted(count, 'channel')}. I can't scan DMs, or channels that I haven't been invited to."

    def _searched(self, *, found: bool) -> set[Source]:
        """The searched channels count as sources, since a model could learn their text by trying many words."""
        if self.channel:
            return {source_of(self.channel)}
        situation = self.caller.situation
        is_own_query = set(self._keywords.words) <= set(Keywords(situation.own_words).words)
        if situation.is_command or (found and is_own_query):
            return set()
        read = self.reach.sources_of(each.channel for each in self._finder.scans if each.was_read)
        return read | ({PUBLIC_CHANNELS} if self.reach.takes_public else set())
