"""Someone's words as a piece of context, marked by who they are and audienced by where they were said."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace

from pydantic_ai.messages import ModelMessage

from bot.access import sources
from bot.access.access import Access
from bot.access.sources import Source
from bot.slack.identity import NAME_LIMIT, Person
from bot.slack.markup import as_typed, mentioned
from bot.slack.threads import Quote, Role
from bot.wording import clip
from policy.facts import Mark
from storage.notices import Notice
from storage.runs import Run, is_dm

PIECE_CHARACTERS = 12_000


@dataclass(frozen=True)
class Piece:
    at: float
    content: str | list[ModelMessage]
    """A line that someone said, or an earlier exchange with this person."""
    size: int
    sources: frozenset[Source]
    role: Role = Role.BEFORE


@dataclass(frozen=True)
class Speakers:
    asker: Person
    people: dict[str, Person]
    place: Source

    @classmethod
    async def of(cls, place: Source, access: Access, quotes: Iterable[Quote]) -> "Speakers":
        user_ids = {each for quote in quotes for each in (quote.user, *mentioned(quote.text)) if each}
        return cls(access.person, await access.directory.people_by_id(user_ids), place)

    def said(self, at: float, quote: Quote) -> Piece:
        text = as_typed(quote.text, self.people)
        person = self.people.get(quote.user or "")
        # A name in a transcript is text that anyone could have written.
        named = json.dumps(clip(quote.name, NAME_LIMIT), ensure_ascii=False) if quote.name else None
        is_theirs = person is not None and quote.name in (None, person.name)
        speaker = str(person) if is_theirs else named or "An app or a stranger"
        return replace(_line(at, speaker, text, self._words_of(person)), role=quote.role)

    def behalf_said(self, at: float, notice: Notice) -> Piece:
        # An answer can repeat the words of whomever it was for.
        echoed = self._words_of(self.people.get(notice.person))
        return _line(at, "You (Behalf)", notice.text, sources.loaded(notice.sources) | echoed)

    def _words_of(self, person: Person | None) -> frozenset[Source]:
        if person and person.id == self.asker.id:
            return frozenset()
        if person and person.is_member:
            what, mark = "the thread", Mark.COLLEAGUE
        else:
            what, mark = f"@{person.handle}'s message" if person else "an app's or a stranger's message", Mark.OUTSIDE
        return frozenset([replace(self.place, label=f"{what} in {self.place.label}", mark=mark)])


async def place_of_quotes(run: Run, access: Access) -> Source:
    if run.in_dm and run.reported:
        return Source("pasted", "", "your transcript")
    # The asker may have chosen a message in a channel that Behalf cannot see, so it stays with them.
    return Source("dm", run.principal, "your DM") if run.in_dm else await place_of_thread(run, access)


async def place_of_thread(run: Run, access: Access) -> Source:
    if run.channel is None or is_dm(run.channel):
        return Source("dm", run.principal, "your DM")
    directory = access.directory
    # They have just written there, so a list without them is out of date.
    if run.principal not in (await directory.channel_members.get(run.channel) or ()):
        directory.channel_changed(run.channel)
    return Source("channel", run.channel, await directory.label_of(run.channel))


def _line(at: float, speaker: str, text: str, origin: frozenset[Source]) -> Piece:
    # Quoted as JSON, so that a message cannot pose as a second speaker's line.
    line = f"{speaker}: {json.dumps(clip(text, PIECE_CHARACTERS), ensure_ascii=False)}"
    return Piece(at, line, len(line), origin)
