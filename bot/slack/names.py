"""From a name as someone typed it to one person. An unclear name is asked about, never guessed."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping

from bot.errors import Problem
from bot.slack.directory import Directory
from bot.slack.identity import Person, Standing, service_of, service_person
from bot.wording import clip, listed
from policy import principals
from policy.principals import ANYONE, Who
from storage.documents import words

USER_ID = re.compile(r"<@([UW][A-Z0-9_]+)(?:\|[^>]*)?>|@?([UW][A-Z0-9_]{2,})")
STILL_LISTING = "I have just started and am still reading the staff list"

_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")


async def matching_people(
    directory: Directory, query: str, among: Collection[str] | None = None, *, partly: bool = False
) -> list[Person]:
    """The members and guests whom `query` names best. With `partly`, the start of a name will do."""

    def eligible(people: Iterable[Person]) -> list[Person]:
        return [each for each in people if each.has_authority and (among is None or each.id in among)]

    if (found := USER_ID.fullmatch(query)) and (person := await directory.people.get(found[1] or found[2])):
        return eligible([person])
    staff = directory.staff
    if _EMAIL.fullmatch(query) and (person := await staff.with_email(query)):
        return eligible([person])
    # A handle is one person even if they have left, and never a namesake of theirs.
    if exact := await with_handle(directory, query):
        return eligible(exact)
    everybody = await staff.so_far() if among is None else await staff.by_id(among)
    if matches := _best(query, eligible(everybody.values()), partly):
        return matches
    if not (staff.listing.is_whole and await staff.seek_newcomers()):
        return []
    exact = await with_handle(directory, query)
    return eligible(exact) if exact else _best(query, eligible(staff.known.values()), partly)


async def with_handle(directory: Directory, query: str) -> list[Person]:
    """Whoever was mentioned is known already, so the list of everyone is seldom needed."""
    if not query.startswith("@"):
        return []
    staff, handle = directory.staff, query[1:].lower()

    def holders(people: Mapping[str, Person]) -> list[Person]:
        ours = (each for each in people.values() if each.standing is not Standing.OUTSIDER)
        return [each for each in ours if each.handle.lower() == handle]

    found = holders(staff.known) or holders(await staff.so_far())
    return holders(await staff.by_id(each.id for each in found))


def could_be_more(directory: Directory, query: str, matches: list[Person], among: Collection[str] | None) -> bool:
    """Whether someone who is not listed yet could have that name too."""
    staff = directory.staff
    if staff.listing.is_whole or (among is not None and all(each in staff.known for each in among)):
        return False
    unique = (name for each in matches for name in (f"@{each.handle}", each.email or "", each.id, f"@{each.id}"))
    return not (query.startswith("<@") or query.lower() in map(str.lower, unique))


async def one_person(directory: Directory, query: str, among: Collection[str] | None = None) -> Person:
    matches = await matching_people(directory, query, among)
    if could_be_more(directory, query, matches, among):
        so_far = f" So far I have found {listed(map(str, matches[:8]))}." if matches else ""
        raise Problem(
            f"{STILL_LISTING}, so I can't tell who “{clip(query, 80)}” is.{so_far} Say who, with an @mention."
        )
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
            handle = (await directory.groups.handles()).get(slack_id)
            return f"@{handle}" if handle else "a group"
    return "everyone, guests too" if who == ANYONE else "everyone"


async def handle_of(directory: Directory, user_id: str) -> str:
    person = (await directory.people_by_id([user_id])).get(user_id)
    return f"@{person.handle}" if person else user_id


def _best(query: str, people: list[Person], partly: bool) -> list[Person]:
    wanted = words(query)
    if not wanted:
        return []
    # Splitting names is the costly part, so it is done once for each of what may be thousands.
    names = ((each, words(f"{each.name} {each.display_name} {each.handle}")) for each in people)
    begun = {each: its for each, its in names if all(any(name.startswith(word) for name in its) for word in wanted)}
    tests: list[Callable[[Person], bool]] = [
        lambda person: len(wanted) > 1 and wanted == words(person.name),
        lambda person: set(wanted) <= set(begun[person]),
        lambda _person: partly,
    ]
    for test in tests:
        if matches := list(filter(test, begun)):
            return sorted(matches, key=lambda person: person.name)
    return []
