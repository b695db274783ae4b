from bot.admin import absences, approvers, rules
from bot.admin.who import parse_channel, parse_holder, parse_who
from bot.approvals.absences import current, described
from bot.errors import Mistake
from bot.gate.facts import approvers_of
from bot.slack import blocks
from bot.slack.names import name_of
from bot.slack.outbox import Outbox
from bot.wording import listed
from handlers.commands.command import Invocation, Reply, command
from policy.facts import Approvers
from policy.principals import ANYONE, EVERYONE

FILLERS = ("and", "or", "any")


@command("approvers set WHO… [--not-requester] [in #channel] [--rule NUMBER]", for_admins=True)
async def set_approvers(asked: Invocation) -> Reply:
    """Who else decides cards, or who must instead. For the agent, or for one ask rule."""
    words, actor = asked.words, asked.actor
    second_person, number, typed_channel = words.flag("not-requester"), _rule(asked), words.after("in", "#channel")
    named = [word for word in words.names() if word.lower() not in FILLERS]
    if not named:
        raise Mistake("WHO is missing.")
    whos = [EVERYONE if word.lower() in ("member", ANYONE) else await parse_who(actor, word) for word in named]
    channel = await parse_channel(actor, typed_channel) if typed_channel else None
    return await _commit(asked, number, Approvers(tuple(dict.fromkeys(whos)), second_person, channel))


@command("approvers clear [--rule NUMBER]", for_admins=True)
async def clear(asked: Invocation) -> Reply:
    """Leave it to the person who asks."""
    return await _commit(asked, _rule(asked), None)


@command("approvers list", for_admins=True)
async def list_approvers(asked: Invocation) -> Reply:
    """Who decides what, and who is away."""
    asked.words.end()
    policy, directory = asked.policy, asked.directory
    of_agents = {name: approvers_of(each) for name, each in policy.agents.items()}
    of_rules = {
        f"Rule {rule.id}, {await rules.described(directory, rule)}": rule.approvers
        for rule in policy.rules
        if rule.approvers
    }
    lines = [f"{what}: {await approvers.described(directory, who)}" for what, who in {**of_agents, **of_rules}.items()]
    lines += await described(directory, policy, current(policy).values())
    if allowed := [await name_of(directory, who) for who in sorted(policy.allowed_deputies)]:
        lines.append(f"Allowed as deputies, besides admins and approvers: {listed(allowed)}")
    return blocks.paragraph("\n".join(lines))


@command("approvers away until DAY [to WHO] [for WHO]")
async def away(asked: Invocation, outbox: Outbox) -> Reply:
    """Hand your cards to a deputy until that day ends. An admin can do it for someone else."""
    words, actor = asked.words, asked.actor
    markers = [word.lower() for word in words.left if word.lower() in ("to", "for")]
    if len(markers) > len(set(markers)):
        raise Mistake("Name one person after “to”, and one after “for”.")
    named = {marker: await parse_who(actor, words.after(marker, "WHO") or "") for marker in reversed(markers)}
    person = await absences.whose(actor, named.get("for"))
    day = absences.last_day(words.rest("DAY"), person)
    deputy = await absences.checked_deputy(actor, person, named["to"]) if "to" in named else None
    return await asked.commit(await absences.go_away(actor, outbox, person, day, deputy))


@command("approvers back [for WHO]")
async def back(asked: Invocation, outbox: Outbox) -> Reply:
    """End an absence early."""
    person = await absences.whose(asked.actor, await asked.for_who())
    return await asked.commit(absences.come_back(asked.actor, outbox, person))


@command("approvers deputies allow WHO", for_admins=True)
async def allow_deputy(asked: Invocation) -> Reply:
    """Let approvers name them as a deputy. Admins and other approvers can always be named."""
    who = await parse_who(asked.actor, asked.words.rest("WHO"))
    return await asked.commit(await absences.allow_deputy(asked.actor, who))


@command("approvers deputies remove WHO", for_admins=True)
async def remove_deputy(asked: Invocation) -> Reply:
    """Take that back, also from a deputy who stands in now."""
    who = await parse_holder(asked.actor, asked.words.rest("WHO"), asked.policy.allowed_deputies)
    return await asked.commit(await absences.remove_deputy(asked.actor, who))


def _rule(asked: Invocation) -> int | None:
    typed = asked.words.option("rule")
    if typed is not None and not (typed.isdecimal() and len(typed) < 10):
        raise Mistake("--rule takes the number that /behalf rule list shows.")
    return None if typed is None else int(typed)


async def _commit(asked: Invocation, number: int | None, wanted: Approvers | None) -> Reply:
    if number is None:
        return await asked.commit(await approvers.set_for_agent(asked.actor, asked.agent, wanted))
    return await asked.commit(await approvers.set_for_rule(asked.actor, number, wanted))
