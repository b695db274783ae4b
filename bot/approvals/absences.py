"""Who is away, and who stands in for them. A deputy's right is checked anew each time that it is used."""

import time
from collections.abc import Iterable
from datetime import date

from bot.access.audiences import Audiences
from bot.access.policies import Policy
from bot.slack.directory import Directory
from bot.slack.identity import Person
from bot.slack.names import handle_of
from policy import principals
from policy.principals import EVERYONE, Who
from storage.absences import Absence


def current(policy: Policy) -> dict[str, Absence]:
    """The absences that have not ended, by person."""
    return {each.person: each for each in policy.absences if each.ends_at > time.time()}


def named_approvers(policy: Policy) -> set[Who]:
    return {who for approvers in policy.approvers for who in approvers.who}


async def is_among(audiences: Audiences, person: Person, whos: Iterable[Who]) -> bool:
    """Whether they are a full member whom any of these takes in."""
    if not person.is_member:
        return False
    for who in whos:
        if who in (EVERYONE, principals.user(person.id)) or await audiences.has(who, person.id, one_of_many=False):
            return True
    return False


async def is_allowed_as_deputy(audiences: Audiences, policy: Policy, person: Person) -> bool:
    """That any member may approve some calls does not make every member fit to stand in for the others."""
    allowed = named_approvers(policy) - {EVERYONE} | policy.allowed_deputies
    return person.is_admin or await is_among(audiences, person, allowed)


async def deputy_of(directory: Directory, audiences: Audiences, policy: Policy, absence: Absence) -> Person | None:
    """Their deputy, if that person may stand in now. One who is away too passes nothing on, so there are no chains."""
    if absence.deputy is None or absence.deputy in current(policy):
        return None
    deputy = await directory.people.get(absence.deputy)
    if deputy is None or not deputy.is_member:
        return None
    return deputy if absence.named_by_admin or await is_allowed_as_deputy(audiences, policy, deputy) else None


def day_in_words(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b %Y}"


async def in_words(directory: Directory, absence: Absence, deputy: Person | None) -> str:
    away = f"{await handle_of(directory, absence.person)} is away until {day_in_words(absence.last_day)}"
    return f"{away}, and @{deputy.handle} stands in" if deputy else away


async def described(directory: Directory, policy: Policy, absences: Iterable[Absence]) -> list[str]:
    """A sentence for each absence."""
    lines = []
    for absence in absences:
        deputy = await deputy_of(directory, Audiences(directory), policy, absence)
        lines.append(await in_words(directory, absence, deputy) + ("." if deputy else ", and nobody stands in."))
    return lines
