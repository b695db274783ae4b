"""Turns Slack messages into text for the model. The speaker decides its mark, and the channel its audience."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace

from bot.access.access import Access
from bot.reading.transcripts import holds_transcript
from bot.slack.identity import NAME_LIMIT, SYSTEM_USERS, Person, Standing
from bot.slack.markup import as_typed, mentioned
from bot.slack.rooms import Room
from bot.slack.threads import Message
from bot.wording import clip, counted
from policy.facts import Mark
from policy.sources import Source, Sources
from storage.content import Quote, Role, Shape, Text
from storage.database import Database
from storage.notices import Notice

# A message's text holds 40,000 characters, and grows a little when its mentions are spelled out.
LINE_CHARACTERS = 50_000
NAMES_TO_A_REACTION = 12
LABELS = {
    Shape.WORDS: "{}",
    Shape.FORWARD: "Forwarded from {}",
    Shape.CELLS: "A table pasted by {}",
    Shape.PREVIEW: "A link's preview",
    Shape.EMAIL: "An email",
}
BOT, UNNAMED, STRANGER = "The bot ", "An unnamed speaker", "An app or a stranger"
PREVIEW_LEFT_OUT = "(The preview of a link in their message is left out. Open the link if you need what it says.)"
# JSON leaves these as they are, though they end a line.
LINE_ENDS = {ord(each): f"\\u{ord(each):04x}" for each in "\x85\u2028\u2029"}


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

    def said(self, quote: Quote, label: str = "") -> Text:
        """A transcript is outside content, since whoever pastes it has not said what is in it."""
        if quote.role == Role.TRANSCRIPT:
            return Text(quoted(quote.text, len(quote.text)), frozenset([transcript_in(self.said_in)]))
        if quote.shape is Shape.PREVIEW and not quote.text:
            return Text(PREVIEW_LEFT_OUT)
        speaker, sources = self._speaker_of(quote)
        text = as_typed(quote.text, self.people)
        if holds_transcript(text):
            sources |= {transcript_in(self.said_in)}
        label = label or LABELS[quote.shape]
        if speaker.startswith((BOT, UNNAMED, STRANGER)) and not label.startswith("{}"):
            speaker = speaker[0].lower() + speaker[1:]
        return Text(f"{label.format(speaker)}: {quoted(text)}", sources)

    def _speaker_of(self, quote: Quote) -> tuple[str, Sources]:
        poster = self.people.get(quote.posted_as or "")
        if poster and poster.standing is Standing.BOT:
            return f"{BOT}{poster}", frozenset(replace(each, bot=poster.id) for each in self._words_of(poster))
        if quote.shape in (Shape.PREVIEW, Shape.EMAIL):
            what = "an email" if quote.shape is Shape.EMAIL else "a link's preview"
            return "", frozenset([replace(self.said_in, label=f"{what} in {self.said_in.label}", mark=Mark.OUTSIDE)])
        person = self.people.get(quote.user or "")
        # A name in a transcript is text that anyone could have written.
        named = quoted(clip(quote.name, NAME_LIMIT)) if quote.name else None
        if person is None and (named or self.said_in.kind == "pasted"):
            return named or UNNAMED, frozenset([transcript_in(self.said_in)])
        is_theirs = person is not None and quote.name in (None, person.name)
        return str(person) if is_theirs else named or STRANGER, self._words_of(person)

    def parts_of(self, message: Message) -> list[Text]:
        """Whoever forwards a message chose its words, so they get that person's mark as well."""
        sender = self._words_of(self.people.get(message.user or "")) if message.by_person else frozenset()
        return [replace(line, sources=line.sources | sender) for line in map(self.said, message.voices)]

    def huddle(self, room: Room) -> Text:
        """Only members are named, since a guest's name would be outside content."""
        members = sorted(
            f"@{each.handle}" for one in room.participants if (each := self.people.get(one)) and each.is_member
        )
        others = len(room.participants) - len(members[:NAMES_TO_A_REACTION])
        who = ", ".join([*members[:NAMES_TO_A_REACTION], *[counted(others, "other")] * bool(others)]) or "nobody"
        return Text(f"A huddle, {room.length}, with {who}. huddle_read gives what was said.", frozenset([self.said_in]))

    def behalf_said(self, notice: Notice) -> Text:
        # An answer can repeat the words of the person whom it was for, so it gets their mark.
        echoed = self._words_of(self.people.get(notice.person))
        return Text(f"You (Behalf): {quoted(notice.text)}", notice.sources | echoed)

    def with_remarks(self, message: Message, parts: list[Text], *, is_edited: bool) -> list[Text]:
        """The first part, followed by what Slack shows under a message."""
        remarks, sources = ["edited"] * is_edited, frozenset[Source]()
        for reaction in message.reactions:
            givers = (self.people.get(each) for each in reaction.users[:NAMES_TO_A_REACTION])
            members = [each for each in givers if each and each.is_member]
            names = ", ".join([*(f"@{each.handle}" for each in members), *["others"] * (reaction.count > len(members))])
            # Another organisation names its own emoji, so a name that no member chose would be outside content.
            what = f"{quoted(f':{reaction.emoji}:')} by {names}" if members else "by guests or apps, emoji left out"
            remarks.append(f"{counted(reaction.count, 'reaction')} {what}")
            sources = sources.union(*map(self._words_of, members))
        if not remarks:
            return parts
        first, *rest = parts or [self.said(Quote(message.user if message.by_person else None, ""))]
        return [Text(f"{first.text} ({'; '.join(remarks)})", first.sources | sources), *rest]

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
    behalf = access.directory.installation.bot_user_id
    messages = [_without_reactions_of(behalf, each) for each in messages]
    # Without its notice, a message of Behalf's has no known sources.
    theirs = {each.ts: each.voices for each in messages if each.user != behalf and not _is_noise(each)}
    everybody = [quote for voices in theirs.values() for quote in voices]
    everybody += (Quote(notice.person, "") for notice in notices.values())
    everybody += (Quote(each.user, "") for each in messages if each.parts or each.reactions or each.is_edited)
    reactions = (reaction for each in messages for reaction in each.reactions)
    everybody += (Quote(user, "") for each in reactions for user in each.users[:NAMES_TO_A_REACTION])
    everybody += (Quote(user, "") for each in messages if each.room for user in each.room.participants)
    speakers = await Speakers.of(said_in, access, everybody, talk)
    heard = []
    for message in messages:
        if notice := notices.get(message.ts):
            parts = speakers.with_remarks(message, [speakers.behalf_said(notice)], is_edited=False)
            heard.append(SourcedMessage(message, parts, notice.run))
        elif message.room:
            heard.append(SourcedMessage(message, [speakers.huddle(message.room)]))
        elif message.ts in theirs:
            parts = speakers.with_remarks(message, speakers.parts_of(message), is_edited=message.is_edited)
            heard.append(SourcedMessage(message, parts))
    return heard


def transcript_in(said_in: Source) -> Source:
    label = said_in.label if said_in.kind == "pasted" else f"a transcript in {said_in.label}"
    return replace(said_in, label=label, mark=Mark.OUTSIDE)


def quoted(text: str, limit: int = LINE_CHARACTERS) -> str:
    """The text as a JSON string, so that it cannot pose as another speaker's line."""
    shown = json.dumps(text[:limit], ensure_ascii=False).translate(LINE_ENDS)
    return shown if len(text) <= limit else f"{shown} (cut short: {len(text) - limit:,} more characters are left out)"


def _is_noise(message: Message) -> bool:
    """Slack's own messages are only noise, except for the emails that it delivers."""
    return message.user in SYSTEM_USERS and not any(each.shape is Shape.EMAIL for each in message.parts)


def _without_reactions_of(user: str, message: Message) -> Message:
    """Behalf reacts only to show how a request is going."""
    reactions = (
        replace(each, count=each.count - (user in each.users), users=tuple(one for one in each.users if one != user))
        for each in message.reactions
    )
    return replace(message, reactions=tuple(each for each in reactions if each.count)) if message.reactions else message
