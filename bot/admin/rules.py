"""Rules: an admin's for anyone, and anyone's for themselves."""

from dataclasses import dataclass
from typing import Any

from bot.access.access import project_name
from bot.admin.actor import Actor, Edit
from bot.admin.who import name_of, parse_channel
from bot.errors import Problem
from bot.slack.directory import Directory
from bot.tools.catalog import NOT_SET_UP, Catalog
from bot.wording import clip, did_you_mean, listed
from policy import principals
from policy.facts import Effect, Rule
from policy.principals import ANYONE, EVERYONE, Who
from policy.resources import NORMALISERS, Resource, resource
from storage import policies
from storage.policies import StoredRule
from storage.transaction import Transaction

ACTIONS = ("read", "write", "any")
PATTERN_CHARACTERS = 500


@dataclass(frozen=True)
class Draft:
    effect: Effect
    action: str
    pattern: str
    who: Who | None = None
    personal: bool = False


async def add(actor: Actor, catalog: Catalog, draft: Draft) -> Edit:
    rule = await _checked(actor, catalog, draft)
    words = await described(actor.directory, rule)

    def change(tx: Transaction) -> str:
        if same := tx.first(StoredRule, *(getattr(StoredRule, name) == value for name, value in _row(rule).items())):
            return f"That is rule {same.id} already: {words}."
        # A version is never used twice, so a number on the record always means one rule.
        number = policies.version(tx)
        tx.insert(StoredRule(id=number, **_row(rule)))
        return f"Added rule {number}: {words}."

    return actor.edit(f"rule add {rule} for {rule.who}", change)


async def remove(actor: Actor, number: int, *, personal: bool) -> Edit:
    rule = next((rule for rule in visible(actor, personal=personal) if rule.id == number), None)
    if rule is None:
        raise Problem(f"There is no such rule. /behalf {'my ' if personal else ''}rule list shows their numbers.")
    words = await described(actor.directory, rule)

    def change(tx: Transaction) -> str:
        tx.delete(StoredRule, StoredRule.id == number)
        return f"Removed rule {number}: {words}."

    return actor.edit(f"rule remove {number}", change)


async def number_of(actor: Actor, catalog: Catalog, draft: Draft) -> int:
    """Zero if no rule says exactly this."""
    wanted = _row(await _checked(actor, catalog, draft))
    return next((rule.id for rule in actor.policy.rules if _row(rule) == wanted), 0)


def visible(actor: Actor, *, personal: bool) -> list[Rule]:
    if personal:
        me = principals.user(actor.require_person().person.id)
        return [rule for rule in actor.policy.rules if rule.personal and rule.who == me]
    actor.require_admin()
    return [rule for rule in actor.policy.rules if not rule.personal]


async def described(directory: Directory, rule: Rule) -> str:
    pattern = str(rule.pattern)
    if rule.pattern.kind == "channel" and rule.pattern.value != "*":
        pattern = f"channel:{await directory.label_of(rule.pattern.value)}"
    return f"{rule.effect} {rule.action} {pattern} for {'you' if rule.personal else await name_of(directory, rule.who)}"


async def _checked(actor: Actor, catalog: Catalog, draft: Draft) -> Rule:
    if draft.personal:
        who = principals.user(actor.require_person().person.id)
    else:
        actor.require_admin()
        who = draft.who or EVERYONE
    # A restriction on everyone would be a trap if it spared guests.
    if who == EVERYONE and draft.effect is not Effect.ALLOW:
        who = ANYONE
    if draft.action not in (*ACTIONS, *catalog):
        hint = did_you_mean(draft.action, [*ACTIONS, *catalog])
        unknown = f"“{clip(draft.action, 60)}” isn't read, write, any or a tool.{hint}"
        raise Problem(NOT_SET_UP.get(draft.action.partition("_")[0], unknown))
    return Rule(0, draft.effect, draft.action, await _pattern(actor, draft.pattern), who, draft.personal)


async def _pattern(actor: Actor, typed: str) -> Resource:
    kind, colon, value = typed.partition(":")
    kind, value = kind.lower(), value.strip()
    if not colon or kind not in NORMALISERS:
        kinds = [f"{each}:" for each in NORMALISERS]
        raise Problem(
            f"A resource starts with {listed(kinds, 'or')}, as in project:launch.{did_you_mean(f'{kind}:', kinds)}"
        )
    if len(value) > PATTERN_CHARACTERS:
        raise Problem(f"That resource is too long: the limit is {PATTERN_CHARACTERS} characters.")
    if kind == "channel" and value != "*":
        value = await parse_channel(actor, value)
    elif kind == "project":
        value = project_name(value)
    elif kind == "doc" and value != "*":
        project, slash, title = value.partition("/")
        if not slash or not title.strip():
            raise Problem("Name a document as doc:PROJECT/TITLE, with * for any part.")
        value = f"{project_name(project)}/{title}"
    try:
        return resource(kind, value)
    except ValueError:
        raise Problem(f"“{clip(typed, 80)}” doesn't name anything. Write it like project:launch.") from None


def _row(rule: Rule) -> dict[str, Any]:
    return {
        "effect": rule.effect,
        "action": rule.action,
        "kind": rule.pattern.kind,
        "value": rule.pattern.value,
        "who": rule.who,
        "personal": rule.personal,
    }
