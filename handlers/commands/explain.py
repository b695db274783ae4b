import re
from dataclasses import replace

from bot.access.access import Access, People
from bot.admin import approvers as approval_rules
from bot.admin import rules
from bot.admin.who import parse_channel, parse_who
from bot.errors import Mistake, NoAccess
from bot.gate.judge import Judge
from bot.gate.reviewer import hangs_on_review
from bot.insight.explain import Explanation, explain, usual_surface
from bot.slack import blocks
from bot.slack.identity import service_id, service_of
from bot.wording import did_you_mean, listed, quoted
from handlers.commands.command import Invocation, Reply, command
from policy import approvers, principals
from policy.decision import RULE_SAYS, Cause, Row, Verdict, decide, rule_grounds
from policy.facts import AS_WRITTEN, Facts, Mark, Surface
from storage.runs import is_dm

PASSED = {
    Row.NOT_GRANTED: "The tool is granted, and nothing has stopped it.",
    Row.NOT_HERE: "This place offers it.",
    Row.NO_ACCESS: "Nothing that it names is out of reach.",
    Row.FORBIDDEN: "No never rule matches.",
    Row.ALWAYS_ASKS: "The tool isn't one that always asks.",
    Row.TOLD_TO_ASK: "No rule or grant says ask.",
    Row.INFLUENCED: "Nothing that was read makes it ask.",
    Row.WIDER_AUDIENCE: "It carries nothing to a wider audience.",
    Row.ALLOWED: "No grant or rule allows it outright.",
}
SURFACES = {
    Surface.DM: "in a DM",
    Surface.MENTION: "by mention",
    Surface.VOICE: "by voice",
    Surface.INLINE: "in Writing help",
    Surface.MCP: "from an outside AI tool",
    Surface.AUTOMATION: "in an automation",
    Surface.API: "through the API",
}
VERDICTS = {Verdict.RUN: "Runs", Verdict.ASK: "Asks for approval", Verdict.REFUSE: "Is refused"}
_FIELD_WITH_SPACES = re.compile(r'^([\w-]+=)([^"]*\s[^"]*)$')


@command("explain [@person] [in SURFACE|#channel] TOOL key=value… [--after outside|colleague] [--brief]")
async def explain_call(asked: Invocation, people: People, judge: Judge) -> Reply:
    """What would be decided about a call, and why. Admins can ask for anyone."""
    after, is_brief = _after(asked), asked.words.flag("brief")
    access = await _person(asked, people)
    surface, channel = await _take_surface(asked, usual_surface(access.person.id))
    agent = asked.agent_in(access, channel)
    is_onlooker = access.person.id != asked.actor.id
    # Splitting the command took off the quotes that keep a value in one piece.
    call = " ".join(_FIELD_WITH_SPACES.sub(r'\1"\2"', word) for word in [asked.words.take("TOOL"), *asked.words.left])
    found = await explain(
        judge,
        access,
        agent=agent,
        surface=surface,
        channel=channel,
        call=call,
        after=after,
        for_onlooker=is_onlooker,
    )
    where = f"{SURFACES[surface]} in {await access.directory.label_of(channel)}" if channel else SURFACES[surface]
    verdict = "Goes to the reviewer" if hangs_on_review(found.facts) else VERDICTS[found.decision.verdict]
    about = f": {found.facts.tool.name} for {access.person}, {where}, with the agent {agent}."
    why = [await _reason(access, found, is_onlooker)] if is_brief else await _path(access, found, is_onlooker)
    return [
        *blocks.paragraph(blocks.bold(verdict), about),
        *blocks.paragraph("\n".join(why)),
        *blocks.paragraph("\n".join(await _what_follows(access, found))),
        *map(blocks.small_print, _caveats(asked, found, after, is_onlooker, is_brief=is_brief)),
    ]


def _after(asked: Invocation) -> Mark | None:
    typed = asked.words.option("after")
    if typed and typed.lower() not in (Mark.OUTSIDE, Mark.COLLEAGUE):
        raise Mistake(f"--after takes outside or colleague, not {quoted(typed)}.")
    return Mark(typed.lower()) if typed else None


async def _person(asked: Invocation, people: People) -> Access:
    words, actor = asked.words, asked.actor
    words.skip("for")
    first = next(iter(words.left), "in")
    is_named = first.lower() == "me" or re.match(r"<?@|agent:|[UW][A-Z0-9_]+$|[^=\s]+@[^=\s]+$", first)
    if not is_named:
        if actor.policy.agent(asked.agent).service:
            return await people.access(service_id(asked.agent), policy=actor.policy)
        if actor.access is None:
            raise Mistake("The operator makes no calls, so say for whom: @person.")
        return actor.access
    kind, person = principals.split(await parse_who(actor, words.take("@person")))
    if kind != "user":
        raise Mistake("Name one person.")
    if person != actor.id and not actor.is_admin:
        raise NoAccess("Only admins can explain for someone else. Leave the name out to ask for yourself.")
    return await people.access(person, policy=actor.policy)


async def _take_surface(asked: Invocation, usual: Surface) -> tuple[Surface, str | None]:
    """A channel alone means a mention there, and `in voice in #launch` says both."""
    words, surface, channel = asked.words, None, None
    while words.left and words.left[0].lower() == "in":
        words.skip("in")
        words.skip("a", "an", "the")
        typed = words.take("SURFACE or #channel")
        if typed.lower() in SURFACES:
            surface = Surface(typed.lower())
        elif re.match(r"<?#|[CG][A-Z0-9_]+$", typed):
            channel = await parse_channel(asked.actor, typed)
        else:
            known = listed([*Surface, "a #channel"], "or")
            raise Mistake(f"After “in” comes {known}, not {quoted(typed)}.{did_you_mean(typed, Surface)}")
    if surface in (Surface.MENTION, Surface.VOICE) and channel is None and not is_dm(asked.channel):
        channel = asked.channel
    surface = surface or (Surface.MENTION if channel else usual)
    return surface, None if surface is Surface.DM else channel


async def _path(access: Access, found: Explanation, is_onlooker: bool) -> list[str]:
    last = found.decision.row
    lines = [f"{row:d}. Passed. {PASSED[row]}" for row in Row if row < last]
    lines.append(f"{last:d}. Matched. {await _reason(access, found, is_onlooker)}")
    return lines + [f"{row:d}. Not reached." for row in Row if row > last]


async def _reason(access: Access, found: Explanation, is_onlooker: bool) -> str:
    """The gate's own reason, without what only the person in question may be told."""
    decision, grounds = found.decision, found.decision.grounds
    if hangs_on_review(found.facts):
        return "The agent is in auto mode, so its reviewer would be consulted. I haven't asked it."
    if is_onlooker and decision.row is Row.NO_ACCESS:
        return "It names something that they have no such access to, or that doesn't exist."
    if rule := next((each for each in found.facts.rules if each.id == decision.rule), None):
        if is_onlooker and rule.personal:
            grounds = f"A rule of their own {RULE_SAYS[rule.effect]}."
        else:
            grounds = rule_grounds(rule, f"{await rules.described(access.directory, rule)} (rule {rule.id})")
    elif is_onlooker and decision.cause is Cause.NOT_GRANTED:
        grounds = f"No admin has granted them {found.facts.tool.name}."
    return replace(decision, grounds=grounds).reason


async def _what_follows(access: Access, found: Explanation) -> list[str]:
    decision, facts, lines = found.decision, found.facts, []
    if hangs_on_review(facts):
        lines.append(f"If the reviewer says yes, it runs. Otherwise it {VERDICTS[decision.verdict].lower()}.")
    if decision.verdict is Verdict.ASK:
        required = approvers.required(facts) or [None]
        deciders = [await approval_rules.described(access.directory, each) for each in required]
        lines.append(f"The card is decided by {'; who must also be '.join(deciders)}.")
        lines += await approval_rules.absences_among(access, approvers.required(facts))
        if facts.surface is Surface.AUTOMATION and _turning_on_approves(facts):
            lines.append("That is in an agent step. As a fixed step with its targets written out, Turn on approves it.")
    if found.unless_steered:
        lines.append(found.unless_steered)
    if decision.needs_dm:
        in_dm = decide(replace(facts, surface=Surface.DM))
        lines.append(f"In a DM it {VERDICTS[in_dm.verdict].lower()}.")
    if decision.verdict is not Verdict.REFUSE and access.policy.connections[facts.tool.connection].personal:
        lines.append(f"It needs the person's own {facts.tool.connection} account, and asks for one if there is none.")
    return lines


def _turning_on_approves(facts: Facts) -> bool:
    """A service agent's second person is the admin who turns it on."""
    may_decide = service_of(facts.principal.id) or not facts.needs_second_person
    return bool(may_decide) and decide(replace(facts, approval=AS_WRITTEN)).verdict is Verdict.RUN


def _caveats(
    asked: Invocation, found: Explanation, after: Mark | None, is_onlooker: bool, *, is_brief: bool
) -> list[str]:
    facts, caveats = found.facts, []
    if found.fault:
        fault = f"Usage: {asked.catalog[facts.tool.name].usage}" if is_onlooker else found.fault
        caveats.append(f"As typed it would not run, so this goes by what it does name, and more may apply. {fault}")
    if found.decision.row <= Row.FORBIDDEN:
        return caveats
    if facts.named_targets is not None and (is_onlooker or found.fault):
        caveats.append("Rules on what the search finds may also apply.")
    if any(each.kind == "site" for each in facts.targets) and not facts.tool.is_change:
        caveats.append(
            "This is for an address that the person typed, or a link on its site. One that the model made up can ask."
        )
    elif facts.is_query:
        caveats.append("This is for words that the person typed. After outside content, the model's own can ask.")
    elif after is None and facts.tool.is_change and found.decision.verdict is Verdict.RUN:
        how = "" if is_brief else ": try --after outside"
        caveats.append(f"This is for a fresh conversation. What was read before can make it ask{how}.")
    return caveats
