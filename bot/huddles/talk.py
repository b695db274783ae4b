"""Who is taken to have said a line, and which of the talk before a request the model may see."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from bot.huddles.addressing import Heard
from bot.slack.identity import Person
from bot.slack.markup import escape
from bot.slack.outbox import Address
from storage.content import Quote, Role
from storage.documents import words
from storage.huddles import Huddle, TranscriptKind


@dataclass(frozen=True)
class Talk:
    """One transcript: where its requests are answered, and who its speakers are."""

    key: str
    transcript: TranscriptKind
    conversation: str
    to: Address
    people: dict[str, Person]
    """For each speaker in the transcript, the person that they seem to be."""
    proven: frozenset[str]
    """The speakers whose identity is proven, and does not rest on a name alone."""
    sender: Person | None = None
    """The person who pasted the transcript, if it was pasted."""

    def name_of(self, speaker: str) -> str:
        person = self.people.get(speaker)
        return person.name if person else speaker.strip() or "Someone"

    def quotes_for(self, heard: Heard) -> list[Quote]:
        """Guests', outsiders' and strangers' lines are left out, since a change that follows them needs a card.

        The model gets them with `huddle_read`. A pasted transcript has no huddle, so it gives those of anyone named.
        """
        named = set(words(heard.text)) if self.transcript is TranscriptKind.PASTED else set()
        asker = self.people.get(heard.speaker)
        quotes = []
        for line in heard.before:
            # The sender could have edited any line, so in another's request every line counts as the sender's.
            author = self.sender if self.sender not in (None, asker) else self.people.get(line.speaker)
            name = self.name_of(line.speaker)
            if (author and (author.is_member or author == asker)) or not named.isdisjoint(words(name)):
                quotes.append(Quote(author.id if author else None, escape(line.text), name))
        return quotes + [Quote(asker.id if asker else None, escape(text), role=Role.AFTER) for text in heard.after]


def thread_of(huddle: Huddle) -> Address:
    return Address(huddle.contact, huddle.channel, huddle.thread)


def by_name(names: Iterable[str], people: Iterable[Person]) -> dict[str, Person]:
    """Matches names to people, and leaves out any name that does not fit exactly one."""
    whole: defaultdict[frozenset[str], set[Person]] = defaultdict(set)
    part: defaultdict[frozenset[str], set[Person]] = defaultdict(set)
    for person in people:
        for name in filter(None, (person.name, person.display_name, person.handle)):
            whole[frozenset(words(name))].add(person)
        for word in words(person.name):
            part[frozenset([word])].add(person)
    fitting = {name: whole[key] or part[key] for name in set(names) if (key := frozenset(words(name)))}
    return {name: next(iter(found)) for name, found in fitting.items() if len(found) == 1}


def own_names(people: dict[str, Person], sender: Person) -> frozenset[str]:
    """Returns the speakers who bear the sender's full name or handle, unless another could be the sender."""
    fitting = {name for name, person in people.items() if person.id == sender.id}
    spellings = {frozenset(words(name)) for name in fitting}
    whole = {frozenset(words(name)) for name in (sender.name, sender.display_name, sender.handle)}
    return frozenset(fitting if len(spellings) == 1 and spellings <= whole else ())
