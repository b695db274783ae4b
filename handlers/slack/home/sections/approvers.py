"""Who decides the cards of an agent, or of an `ask` rule."""

from collections.abc import Awaitable, Callable
from functools import partial

from bot.admin import approvers
from bot.admin.actor import Edit
from bot.errors import Problem
from bot.gate.facts import approvers_of
from bot.slack import blocks, fields
from bot.slack.blocks import Block
from handlers.slack.home.entries import Entries
from handlers.slack.home.section import Section
from handlers.slack.home.visit import Visit
from handlers.slack.home.who_fields import group_options, picked
from policy import principals
from policy.facts import Approvers
from policy.principals import EVERYONE
from storage.policies import Agent, approvers_from

NOBODY = Approvers(())

section = Section(position=45, for_admins=True)


async def of_agent(visit: Visit, agent: Agent) -> str:
    return f"Cards are decided by {await approvers.described(visit.directory, approvers_of(agent))}"


@section.form("Set approvers", words="approvers set", per_agent=True)
async def for_agent(visit: Visit, agent: str) -> list[Block]:
    intro = f"Who else decides the cards of {agent}. With nobody chosen, the person who asks decides alone."
    return await _inputs(visit, intro, _set_on_agent(visit, agent))


@for_agent.saves
async def save_for_agent(visit: Visit, entries: Entries, agent: str) -> None:
    await _save(visit, entries, _set_on_agent(visit, agent), partial(approvers.set_for_agent, visit.actor, agent))


@section.form("Set approvers")
async def for_rule(visit: Visit, number: str) -> list[Block]:
    intro = f"Who decides the cards that rule {number} raises. With nobody chosen, the agent's approvers do."
    return await _inputs(visit, intro, _set_on_rule(visit, number))


@for_rule.saves
async def save_for_rule(visit: Visit, entries: Entries, number: str) -> None:
    await _save(visit, entries, _set_on_rule(visit, number), partial(approvers.set_for_rule, visit.actor, int(number)))


def _set_on_agent(visit: Visit, name: str) -> Approvers | None:
    stored = visit.policy.agents[visit.actor.require_agent(name)].approvers
    return approvers_from(stored) if stored else None


def _set_on_rule(visit: Visit, number: str) -> Approvers | None:
    return next((rule.approvers for rule in visit.policy.rules if rule.id == int(number)), None)


def _split(current: Approvers) -> tuple[dict[str, str], list[str]]:
    """Returns the people and channels, by their ids for Slack's picker, and then the groups."""
    people = {principals.split(who)[1]: who for who in current.who if who.startswith(("user:", "channel:"))}
    return people, [who for who in current.who if who not in people.values()]


async def _inputs(visit: Visit, intro: str, current: Approvers | None) -> list[Block]:
    current = current or NOBODY
    people, groups = _split(current)
    options = {EVERYONE: "Any full member", **await group_options(visit)}
    options |= {who: "a group that is gone" for who in groups if who not in options}
    not_own = "The person who asks can't approve their own request."
    second = fields.checkbox("second", "Require a second person", not_own, checked=current.second_person)
    picker, by_dm = fields.conversations("people", list(people), people=True), "Leave it empty to send them by DM."
    return [
        blocks.small_print(intro),
        fields.labelled("People", picker, hint="A channel stands for its members.", optional=True),
        fields.labelled("Groups", fields.multi_select("groups", options, groups), optional=True),
        fields.labelled("Second person", second, optional=True),
        fields.labelled("Post cards in", fields.conversation("channel", current.channel), hint=by_dm, optional=True),
    ]


async def _save(
    visit: Visit, entries: Entries, current: Approvers | None, setter: Callable[[Approvers | None], Awaitable[Edit]]
) -> None:
    if not any(map(entries.is_changed, ("people", "groups", "second", "channel"))):
        return
    current = current or NOBODY
    people, groups = _split(current)
    second_person = bool(entries.text("second")) if entries.is_changed("second") else current.second_person
    channel = (entries.text("channel") or None) if entries.is_changed("channel") else current.channel
    with entries.about("people"):
        who = [people.get(each) or await picked(visit, each) for each in entries.merged("people", people)]
        who += entries.merged("groups", groups)
        if not who and (second_person or channel):
            raise Problem("Choose who approves, here or under Groups.")
    # Too many approvers for DMs is mended by choosing a channel.
    with entries.about("channel" if channel or EVERYONE in who else "people") as edits:
        edits.append(await setter(Approvers(tuple(who), second_person, channel) if who else None))
