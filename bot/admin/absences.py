"""An approver goes away or comes back, and admins say who may be a deputy."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import product

from bot.access.audiences import Audiences
from bot.admin.actor import Actor, Edit
from bot.approvals import absences
from bot.approvals.absences import day_in_words
from bot.errors import NoAccess, Problem
from bot.slack import blocks
from bot.slack.identity import Person, service_of
from bot.slack.names import name_of
from bot.slack.outbox import Address, Outbox
from bot.tools.dates import parse_day
from policy import principals
from policy.principals import ANYONE, Who
from storage.absences import Absence, AllowedDeputy
from storage.transaction import Transaction

LONGEST = timedelta(days=366)


async def may_be_away(actor: Actor, person: Person) -> bool:
    """Whether any card could wait for them. Admins decide those of automations and service agents."""
    named = absences.named_approvers(actor.policy)
    is_deputy = any(each.deputy == person.id for each in absences.current(actor.policy).values())
    return person.is_admin or is_deputy or await absences.is_among(Audiences(actor.directory), person, named)


async def whose(actor: Actor, who: Who | None) -> Person:
    """The person whose absence is meant. Only an admin can mean someone else."""
    if who is None or who == principals.user(actor.id):
        return actor.require_person().person
    actor.require_admin()
    return await _member(actor, who, "An approver")


def last_day(typed: str, person: Person) -> date:
    today = person.today()
    day = _with_month_name(typed, today) or parse_day(typed, today)
    if day < today:
        raise Problem(f"{day_in_words(day)} is in the past. Give the last day away, which is today or later.")
    if day > today + LONGEST:
        raise Problem(
            f"{day_in_words(day)} is more than a year off. For so long, an admin should change the approvers."
        )
    return day


async def checked_deputy(actor: Actor, person: Person, who: Who) -> Person:
    deputy = await _member(actor, who, "A deputy")
    if deputy.id == person.id:
        raise Problem("Nobody can be their own deputy. Name someone else, or nobody.")
    if theirs := absences.current(actor.policy).get(deputy.id):
        raise Problem(f"{deputy} is away until {day_in_words(theirs.last_day)}, so can't stand in. Name someone else.")
    if not (actor.is_admin or await absences.is_allowed_as_deputy(Audiences(actor.directory), actor.policy, deputy)):
        raise NoAccess(
            f"{deputy} can't be your deputy, since the admins haven't allowed that. Name an admin or another approver, "
            f"or ask an admin to run /behalf approvers deputies allow @{deputy.handle}"
        )
    return deputy


async def go_away(actor: Actor, outbox: Outbox, person: Person, day: date, deputy: Person | None) -> Edit:
    """The deputy is one that `checked_deputy` gave."""
    if not await may_be_away(actor, person):
        who = "You aren't" if person.id == actor.id else f"{person} isn't"
        raise Problem(f"{who} an approver, so there are no cards to hand over.")
    away = f"{person} is away until the end of {day_in_words(day)}."
    told = (
        f"{away} Until then {deputy} gets their cards and may decide them."
        if deputy
        else f"{away} Their cards go to the other approvers. If a card has no other, I'll tell the admins."
    )
    ends_at = datetime.combine(day + timedelta(1), time(), person.zone).timestamp()

    def change(tx: Transaction) -> str:
        earlier = tx.get(Absence, person.id)
        tx.delete(Absence, Absence.person == person.id)
        its_deputy = deputy.id if deputy else None
        tx.insert(
            Absence(person=person.id, last_day=day, ends_at=ends_at, deputy=its_deputy, named_by_admin=actor.is_admin)
        )
        if earlier and earlier.deputy != its_deputy:
            _tell(tx, outbox, earlier.deputy, f"You no longer stand in for {person}.")
        duty = "You are their deputy: until then I'll send you the approval cards that they could decide."
        _tell(tx, outbox, its_deputy, f"{away} {duty}")
        if person.id != actor.id:
            _tell(tx, outbox, person.id, f"An admin has marked you as away. {told} To end it: /behalf approvers back")
        covered = tx.all(Absence, Absence.deputy == person.id)
        for each in covered:
            _tell(tx, outbox, each.person, f"Your deputy {away} Until then nobody stands in for you.")
        return told + " What they decide as someone else's deputy is not passed on." * bool(covered)

    return actor.edit("approvers away", change)


def come_back(actor: Actor, outbox: Outbox, person: Person) -> Edit:
    def change(tx: Transaction) -> str:
        if (absence := tx.get(Absence, person.id)) is None:
            raise Problem(f"{person} isn't marked as away.")
        tx.delete(Absence, Absence.person == person.id)
        _tell(tx, outbox, absence.deputy, f"{person} is back, so you no longer stand in for them.")
        return f"{person} is back, and gets their cards again."

    return actor.edit("approvers back", change)


async def allow_deputy(actor: Actor, who: Who) -> Edit:
    actor.require_admin()
    if principals.split(who)[0] == "user" or who == ANYONE:
        await _member(actor, who, "A deputy")
    name = await name_of(actor.directory, who)

    def change(tx: Transaction) -> str:
        if tx.get(AllowedDeputy, who) is None:
            tx.insert(AllowedDeputy(who=who))
        return f"Approvers can now name {name} as a deputy."

    return actor.edit("approvers deputies allow", change)


async def remove_deputy(actor: Actor, who: Who) -> Edit:
    actor.require_admin()
    name = await name_of(actor.directory, who)

    def change(tx: Transaction) -> str:
        if not tx.delete(AllowedDeputy, AllowedDeputy.who == who):
            raise Problem(f"The list of allowed deputies doesn't hold {name}. /behalf approvers list shows it.")
        return f"I took {name} off the list of allowed deputies. Admins and approvers can still be named."

    return actor.edit("approvers deputies remove", change)


async def _member(actor: Actor, who: Who, role: str) -> Person:
    kind, slack_id = principals.split(who)
    person = await actor.directory.people.get(slack_id) if kind == "user" and not service_of(slack_id) else None
    if person is None or not person.is_member:
        raise Problem(f"{role} is one person who is a full member, so not {await name_of(actor.directory, who)}.")
    return person


def _with_month_name(typed: str, today: date) -> date | None:
    """A day such as 8 Jan or January 8th, 2027. With no year, it is the nearest such day."""
    text = " ".join(re.sub(r"(?i),|(?<=[0-9])(st|nd|rd|th)", " ", typed).split())
    found = []
    years = ("", *(f" {today.year + offset}" for offset in (-1, 0, 1)))
    for form, year in product(("%d %b", "%d %B", "%b %d", "%B %d"), years):
        with suppress(ValueError):
            found.append(datetime.strptime(text + year, f"{form} %Y").date())  # noqa: DTZ007
    return min(found, key=lambda day: abs(day - today), default=None)


def _tell(tx: Transaction, outbox: Outbox, person: str | None, text: str) -> None:
    if person:
        outbox.post(tx, Address(person), [blocks.sentence(text)])
