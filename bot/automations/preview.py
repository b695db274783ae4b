"""The preview, which is all that an author sees before pressing Turn on."""

from dataclasses import replace
from datetime import datetime

from bot.access.access import Access
from bot.access.readers import who_reads
from bot.admin.actor import Actor
from bot.approvals import deciders
from bot.approvals.drawing import as_typed
from bot.automations import flows, schedule, templates
from bot.automations.checking import Checked, CheckedStep
from bot.automations.program import Program, Step
from bot.automations.sentences import Sentences, as_sentence, is_quotable
from bot.gate.facts import approvers_of
from bot.gate.posting import post_facts
from bot.slack import blocks
from bot.slack.blocks import Block, Span
from bot.slack.directory import Directory
from bot.slack.identity import Person
from bot.tools.actions import CLAUSES
from bot.tools.tool import shown_value
from bot.wording import listed
from policy.approvers import DEFAULT_FOR_AUTOMATIONS
from policy.decision import Verdict, decide
from policy.facts import AS_WRITTEN, Surface
from storage.policies import DEFAULT_AGENT

TIMES_SHOWN = 3
FILLED_IN = {
    "text": "the text that set it off",
    "user": "who set it off",
    "link": "a link to the message",
    "emoji": "the emoji",
    "tool": "the tool that waits",
    "run": "the id of the request that waits",
    "date": "the date",
    "time": "the time",
}
NAMING_FIELDS = ("channel", "person", "assignee", "notify")


async def preview(author: Access, checked: Checked) -> list[Block]:
    program, directory, agent = checked.program, author.directory, author.policy.agent(checked.program.agent)
    words = Sentences(Actor.of(author))
    clauses = [await words.step(program, step, author.person) for step in program.steps]
    called = [f"step {number} ({clause})" for number, clause in enumerate(clauses, 1)]
    effects = [f"step {number}" for number, step in enumerate(checked.steps, 1) if step.is_outside]
    reply = await directory.label_of(program.reply_in) if program.reply_in else ""
    usual = approvers_of(agent) or DEFAULT_FOR_AUTOMATIONS
    who = f"{'' if usual.second_person else 'you, or '}{await deciders.in_words(directory, [usual])}"
    as_you = "you" if agent.name == DEFAULT_AGENT else f"you, with the agent {agent.name}"
    sections = {
        "Acts as": f"the service agent {agent.name}" if agent.service else f"{as_you}, whoever sets it off",
        "Passes on": "".join(await _flows(directory, checked, called, reply)) or "no text from a known source",
        "Outside effects": listed(
            [*effects, *([f"the answer, posted in {reply}"] if reply else [])] or ["none in its fixed steps"]
        ),
        "Approvals": "it is unattended, so it does without whatever would ask"
        if program.unattended
        else f"a card goes to {who}",
    }
    spans: list[Span] = []
    for name, text in sections.items():
        spans += [blocks.bold(f"{name}: "), f"{blocks.revealed(text)}\n"]
    content = [*blocks.paragraph(blocks.revealed(await words.summary(program, author.person)))]
    content += _about_the_trigger(author.person, program)
    for number, (step, found, clause) in enumerate(zip(program.steps, checked.steps, clauses, strict=True), 1):
        # For an app or a database the plan says more than the program does, such as whose account is used.
        is_planned = found.targets is not None and step.tool not in CLAUSES
        line = f"{as_sentence(found.summary if is_planned else clause)}{await _approval(directory, found)}"
        content += blocks.paragraph(blocks.bold(f"{number}. "), blocks.revealed(line))
        content += as_typed(await _inputs(words, step, found))
    return [
        *content,
        *blocks.paragraph(*spans),
        *(
            block
            for warning in await _warnings(author, checked, called, reply)
            for block in blocks.paragraph(f"⚠️ {warning}")
        ),
    ]


def _about_the_trigger(author: Person, program: Program) -> list[Block]:
    when = program.when
    if when.schedule:
        times = schedule.Schedule(when.schedule).next_times(schedule.now(), author.zone, TIMES_SHOWN)
        shown = (f"{datetime.fromtimestamp(each, author.zone):%a %-d %b %Y at %H:%M}" for each in times)
        return [blocks.small_print(f"Next on {listed(shown)}.")]
    if when.watched:
        wanted = when.message.contains if when.message else when.reaction.emoji if when.reaction else ""
        return as_typed({"looks_for": wanted}) if wanted and not is_quotable(wanted) else []
    if when.webhook:
        return [blocks.small_print(f"/behalf automation show {program.name} gives its address and secret.")]
    return [] if when.waiting else [blocks.small_print(f"To run it: /behalf automation run {program.name}")]


async def _approval(directory: Directory, step: CheckedStep) -> str:
    if not step.summary:
        return " Turning on approves nothing that I call or read for this."
    if step.asks:
        return f" It asks every time, and {await deciders.in_words(directory, step.approvers)} can decide: {step.asks}"
    doubt = " If it takes text from a source that is not named below, it may ask."
    return doubt if step.takes_unnamed else " It won't ask first." * step.is_change


async def _inputs(words: Sentences, step: Step, checked: CheckedStep) -> dict[str, str]:
    """Every field, whole. An app gets its text exactly as written, so only our own tools' ids become names."""
    shown = {}
    for name, value in ({"instructions": step.agent} if step.agent else step.input).items():
        text = shown_value(templates.filled(value, _placeholder_in_words))
        if not checked.in_app:
            is_resolved = name in NAMING_FIELDS and name in checked.shown and not templates.names_in(value)
            text = checked.shown[name] if is_resolved else await words.field(name, text)
        shown[name] = text
    return shown


def _placeholder_in_words(name: str) -> str:
    """It keeps its braces, which no fixed text can have, so that the two cannot be mistaken for each other."""
    number, field = templates.step_named(name), name.removeprefix(templates.TRIGGER)
    meaning = f"the result of step {number}" if number else FILLED_IN.get(field, f"the webhook's {field}")
    return f"{{{{ {meaning} }}}}"


async def _warnings(author: Access, checked: Checked, called: list[str], reply: str) -> list[str]:
    program, warnings = checked.program, []

    async def exposed(inflow: frozenset[str], by: str) -> str:
        names = listed([await flows.in_words(author.directory, flow) for flow in sorted(inflow)])
        return f"Not everyone whom {by} reaches may read {names}. Turning on shows them that private text."

    for step, name in zip(checked.steps, called, strict=True):
        if step.private_flows:
            warnings.append(await exposed(step.private_flows, name))
    if checked.private_reply_flows:
        warnings.append(
            f"{await exposed(checked.private_reply_flows, 'its answer')} {who_reads(reply, checked.readers)}"
        )
    if program.reply_in:
        facts = await post_facts(author, program.agent, Surface.AUTOMATION, program.reply_in)
        if (decision := decide(replace(facts, approval=AS_WRITTEN))).verdict is not Verdict.RUN:
            warnings.append(f"As things stand, its answer will come to you, and not to {reply}. {decision.reason}")
    return warnings


async def _flows(directory: Directory, checked: Checked, called: list[str], reply: str) -> list[str]:
    ends = zip((step.flows for step in checked.steps), called, strict=True)
    return [
        f"\n• {await flows.in_words(directory, flow)} → {end}"
        for inflow, end in [*ends, (checked.reply_flows, f"everyone in {reply}")]
        for flow in sorted(inflow)
    ]
