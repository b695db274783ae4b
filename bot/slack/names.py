"""From a name as someone typed it to one person. An unclear name is asked about, never guessed."""

import re
from collections.abc import Callable, Collection, Iterable

from bot.errors import Problem
from bot.slack.directory import Directory
from bot.slack.identity import Person, Standing, service_of, service_person
from bot.wording import clip, listed
from policy import principals
from policy.principals import ANYONE, Who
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
    for listing in (directory.roster, directory.relist):
        everybody = (await listing()).values()
        # A handle is one person even if they have left, and never a namesake of theirs.
        if exact := [each for each in everybody if _is_exactly(query.lower(), each)]:
            return eligible(exact)
        if matches := _best(query, eligible(everybody), partly):
            return matches
    return []


async def one_person(directory: Directory, query: str, among: Collection[str] | None = None) -> Person:
    matches = await matching_people(directory, query, among)
    if len(matches) == 1:
        return matches[0]
    if candidates := matches or await matching_people(directory, query, among, partly=True):
        raise Problem(f"“{query}” could be {listed(map(str, candidates[:8]), 'or')}. Say who, with an @mention.")
    raise Problem(f"I can't find anyone called “{clip(query, 80)}”. Try an @mention.")


async def name_of(directory: Directory, who: Who) -> str:
    kind, slack_id = principals.split(who)
    match kind:
        case "user" if agent := service_of(slack_id):
            return str(service_person(agent))
        case "admins":
            return "the admins"
        case "user":
            person = (await directory.people_by_id([slack_id])).get(slack_id)
            return str(person or "someone who has left")
        case "channel":
            return await directory.label_of(slack_id)
        case "group":
            handle = (await directory.group_handles.get()).get(slack_id)
            return f"@{handle}" if handle else "a group"
    return "everyone, guests too" if who == ANYONE else "everyone"


def _is_exactly(query: str, person: Person) -> bool:
    is_ours = person.standing is not Standing.OUTSIDER
    return is_ours and query in (f"@{person.handle.lower()}", person.email and person.email.lower())


def _best(query: str, people: list[Person], partly: bool) -> list[Person]:
    wanted = words(query)

    def names(person: Person) -> list[str]:
        return words(f"{person.name} {person.display_name} {person.handle}")

    tests: list[Callable[[Person], bool]] = [
        lambda person: len(wanted) > 1 and wanted == words(person.name),
        lambda person: set(wanted) <= set(names(person)),
        lambda person: partly and all(any(name.startswith(word) for name in names(person)) for word in wanted),
    ]
    for test in tests if wanted else ():
        if matches := [person for person in people if test(person)]:
            return sorted(matches, key=lambda person: person.name)
    return []
