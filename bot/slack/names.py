"""From a name as someone typed it to one person. An unclear name is asked about, never guessed."""

import re
from collections.abc import Callable, Collection, Iterable

from bot.errors import Problem
from bot.slack.directory import Directory
from bot.slack.identity import Person
from bot.wording import clip, listed
from storage.documents import words

USER_ID = re.compile(r"<@([UW][A-Z0-9_]+)(?:\|[^>]*)?>|@?([UW][A-Z0-9_]{2,})")


async def matching_people(
    directory: Directory, query: str, among: Collection[str] | None = None, *, partly: bool = False
) -> list[Person]:
    """The members and guests whom `query` names best. With `partly`, the start of a name will do."""

    def eligible(people: Iterable[Person]) -> list[Person]:
        return [each for each in people if each.has_authority and (among is None or each.id in among)]

    if (found := USER_ID.fullmatch(query)) and (person := await directory.people.get(found[1] or found[2])):
        return eligible([person])
    matches = _best(query, eligible((await directory.roster()).values()), partly)
    if not matches:
        matches = _best(query, eligible((await directory.relist()).values()), partly)
    return matches


async def one_person(directory: Directory, query: str, among: Collection[str] | None = None) -> Person:
    matches = await matching_people(directory, query, among)
    if len(matches) == 1:
        return matches[0]
    if candidates := matches or await matching_people(directory, query, among, partly=True):
        raise Problem(f"“{query}” could be {listed(map(str, candidates[:8]), 'or')}. Say who, with an @mention.")
    raise Problem(f"I can't find anyone called “{clip(query, 80)}”. Try an @mention.")


def _best(query: str, people: list[Person], partly: bool) -> list[Person]:
    lowered, wanted = query.lower(), words(query)

    def names(person: Person) -> list[str]:
        return words(f"{person.name} {person.display_name} {person.handle}")

    tests: list[Callable[[Person], bool]] = [
        lambda person: lowered in (f"@{person.handle.lower()}", (person.email or "").lower()),
        lambda person: len(wanted) > 1 and wanted == words(person.name),
        lambda person: set(wanted) <= set(names(person)),
        lambda person: partly and all(any(name.startswith(word) for name in names(person)) for word in wanted),
    ]
    for test in tests if wanted else ():
        if matches := [person for person in people if test(person)]:
            return sorted(matches, key=lambda person: person.name)
    return []
