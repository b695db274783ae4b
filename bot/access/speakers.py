"""Turns Slack messages into text for the model. The speaker decides its mark, and the channel its audience."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace

from bot.access.access import Access
from bot.reading.transcripts import holds_transcript
from bot.slack.identity import NAME_LIMIT, SYSTEM_USERS, Person, Standing
from bot.slack.markup import as_typed, mentioned
from bot.slack.threads import Message
from bot.wording import clip
from policy.facts import Mark
from policy.sources import Source, Sources
from storage.content import Quote, Role, Text
from storage.database import Database
from storage.notices import Notice

LINE_CHARACTERS = 12_000
# This is as much as one Slack message can hold.
TRANSCRIPT_CHARACTERS = 40_000


@dataclass(frozen=True)
class SourcedMessage:
    message: Message
    parts: list[Text]
    run: str | None = None
    """The run that Behalf posted it for."""


@dataclass(frozen=True)
class Speakers:
    asker: Person
    people: dict[str, Person]
    said_in: Source
    talk: str
    """What a card calls the words of colleagues there."""

    @classmethod
    async def of(cls, said_in: Source, access: Access, quotes: Iterable[Quote], talk: str = "the thread") -> "Speakers":
        user_ids = {each for quote in quotes for each in (quote.user, quote.posted_as, *mentioned(quote.text)) if each}
        return cls(access.person, await access.directory.people_by_id(user_ids), said_in, talk)

    def said(self, quote: Quote) -> Text:
        """A transcript is outside content, since whoever pastes it has not said what is in it."""
        if quote.role == Role.TRANSCRIPT:
            return Text(quoted(quote.text, len(quote.text)), frozenset([transcript_in(self.said_in)]))
        speaker, sources = self._speaker_of(quote)
        text = as_typed(quote.text, self.people)
        if holds_transcript(text):
            return Text(f"{speaker}: {quoted(text, TRANSCRIPT_CHARACTERS)}", sources | {transcript_in(self.said_in)})
        return Text(f"{speaker}: {quoted(text)}", sources)

    def _speaker_of(self, quote: Quote) -> tuple[str, Sources]:
        poster = self.people.get(quote.posted_as or "")
        if poster and poster.standing is Standing.BOT:
            return f"The bot {poster}", frozenset(replace(each, bot=poster.id) for each in self._words_of(poster))
        person = self.people.get(quote.user or "")
        # A name in a transcript is text that anyone could have written.
        named = quoted(quote.name, NAME_LIMIT) if quote.name else None
        is_theirs = person is not None and quote.name in (None, person.name)
        return str(person) if is_theirs else named or "An app or a stranger", self._words_of(person)

    def parts_of(self, message: Message) -> list[Text]:
        """Whoever forwards a message chose its words, so they get that person's mark as well."""
        sender = self._words_of(self.people.get(message.user or "")) if message.by_person else frozenset()
        return [replace(line, sources=line.sources | sender) for line in map(self.said, message.voices)]

    def behalf_said(self, notice: Notice) -> Text:
        # An answer can repeat the words of the person whom it was for, so it gets their mark.
        echoed = self._words_of(self.people.get(notice.person))
        return Text(f"You (Behalf): {quoted(notice.text)}", notice.sources | echoed)

    def _words_of(self, person: Person | None) -> Sources:
        if person and person.id == self.asker.id:
            return frozenset()
        if person and person.is_member:
            what, mark = self.talk, Mark.COLLEAGUE
        else:
            what, mark = f"@{person.handle}'s message" if person else "an app's or a stranger's message", Mark.OUTSIDE
        return frozenset([replace(self.said_in, label=f"{what} in {self.said_in.label}", mark=mark)])


async def hear(
    db: Database, access: Access, said_in: Source, channel: str, messages: list[Message], talk: str = "the thread"
) -> list[SourcedMessage]:
    """Read a channel's messages for the model. Those whose sources are unknown are left out."""
    is_among_them = (Notice.channel == channel, Notice.ts.in_([each.ts for each in messages]))
    notices = {notice.ts: notice for notice in await db.read(lambda tx: tx.all(Notice, *is_among_them))}
    # Without its notice, a message of Behalf's has no known sources. Slack's own messages are only noise.
    unheard = (access.directory.installation.bot_user_id, *SYSTEM_USERS)
    theirs = {each.ts: each.voices for each in messages if each.user not in unheard}
    everybody = [quote for voices in theirs.values() for quote in voices]
    everybody += (Quote(notice.person, "") for notice in notices.values())
    everybody += (Quote(each.user, "") for each in messages if each.quotes)
    speakers = await Speakers.of(said_in, access, everybody, talk)
    heard = []
    for message in messages:
        if notice := notices.get(message.ts):
            heard.append(SourcedMessage(message, [speakers.behalf_said(notice)], notice.run))
        elif message.ts in theirs:
            heard.append(SourcedMessage(message, speakers.parts_of(message)))
    return heard


def transcript_in(said_in: Source) -> Source:
    return replace(said_in, label=f"a transcript in {said_in.label}", mark=Mark.OUTSIDE)


def quoted(text: str, limit: int = LINE_CHARACTERS) -> str:
    """The text as a JSON string, so that it cannot pose as another speaker's line."""
    return json.dumps(clip(text, limit), ensure_ascii=False)
