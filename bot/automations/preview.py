"""The preview, which is all that an author sees before pressing Turn on."""

from dataclasses import replace
from datetime import datetime

from bot.access.access import Access
from bot.access.readers import who_reads
from bot.approvals import deciders
from bot.automations import flows, schedule
from bot.automations.checking import Checked, CheckedStep
from bot.automations.program import Program
from bot.gate.facts import approvers_of
from bot.gate.posting import post_facts
from bot.slack import blocks
from bot.slack.blocks import Block, Span
from bot.slack.directory import Directory
from bot.slack.identity import Person
from bot.wording import listed
from policy.approvers import DEFAULT_FOR_AUTOMATIONS
from policy.decision import Verdict, decide
from policy.facts import AS_WRITTEN, Surface

TIMES_SHOWN = 3


async def preview(author: Access, checked: Checked) -> list[Block]:
    program, directory, agent = checked.program, author.directory, author.policy.agent(checked.program.agent)
    effects = [f"step {number}" for number, step in enumerate(checked.steps, 1) if step.is_outside]
    reply = await directory.label_of(program.reply_in) if program.reply_in else ""
    usual = approvers_of(agent) or DEFAULT_FOR_AUTOMATIONS
    who = f"{'' if usual.second_person else 'you, or '}{await deciders.in_words(directory, [usual])}"
    sections = {
        "When": await trigger_in_words(directory, author.person, program),
        "Acts as": f"the service agent {agent.name}" if agent.service else "you, whoever sets it off",
        "Steps": "".join([await _step(directory, number, step) for number, step in enumerate(checked.steps, 1)]),
        "Flows": "".join(await _flows(directory, checked, reply)) or "none: no step passes on text from a known source",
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
    return [
        *blocks.preformatted(blocks.revealed(program.as_yaml()).rstrip()),
        *blocks.paragraph(*spans),
        *(block for warning in await _warnings(author, checked, reply) for block in blocks.paragraph(f"⚠️ {warning}")),
    ]


async def trigger_in_words(directory: Directory, author: Person, program: Program) -> str:
    when = program.when
    where = await directory.label_of(when.watched.channel) if when.watched else ""
    if when.schedule:
        times = schedule.Schedule(when.schedule).next_times(schedule.now(), author.zone, TIMES_SHOWN)
        shown = (f"{datetime.fromtimestamp(each, author.zone):%a %-d %b %Y at %H:%M}" for each in times)
        return f"next on {listed(shown)} ({author.time_zone})"
    if when.message:
        return f"anyone's message in {where}{f' that holds “{when.message.contains}”' if when.message.contains else ''}"
    if when.reaction:
        return f"anyone's {f':{when.reaction.emoji}: ' if when.reaction.emoji else ''}reaction in {where}"
    if when.webhook:
        return f"a signed webhook. /behalf automation show {program.name} gives its address and secret"
    if when.waiting:
        return f"{'any request' if author.is_admin else 'a request of yours'} starts to wait for approval"
    return f"only by /behalf automation run {program.name}"


async def _step(directory: Directory, number: int, step: CheckedStep) -> str:
    if not step.summary:
        return f"\n{number}. The agent works on its prompt. Turning on approves nothing that it calls or reads."
    if step.asks:
        whom = await deciders.in_words(directory, step.approvers)
        return f"\n{number}. {step.summary}. It asks every time, and {whom} can decide: {step.asks}"
    doubt = " If the text that it takes is of a flow not named below, it is decided as usual, and may ask."
    return f"\n{number}. {step.summary}{', with no card' * step.is_change}.{doubt * step.takes_unnamed}"


async def _warnings(author: Access, checked: Checked, reply: str) -> list[str]:
    program, warnings = checked.program, []

    async def exposed(inflow: frozenset[str], by: str) -> str:
        names = listed([await flows.in_words(author.directory, flow) for flow in sorted(inflow)])
        return f"Not everyone whom {by} reaches may read {names}. Turning on shows them that private text."

    for number, step in enumerate(checked.steps, 1):
        if step.private_flows:
            warnings.append(await exposed(step.private_flows, f"step {number} ({step.summary})"))
    if checked.private_reply_flows:
        warnings.append(
            f"{await exposed(checked.private_reply_flows, 'its answer')} {who_reads(reply, checked.readers)}"
        )
    if program.reply_in:
        facts = await post_facts(author, program.agent, Surface.AUTOMATION, program.reply_in)
        if (decision := decide(replace(facts, approval=AS_WRITTEN))).verdict is not Verdict.RUN:
            warnings.append(f"As things stand, its answer will come to you, and not to {reply}. {decision.reason}")
    return warnings


async def _flows(directory: Directory, checked: Checked, reply: str) -> list[str]:
    ends = [
        (step.flows, f"step {number} ({step.summary or 'the agent'})") for number, step in enumerate(checked.steps, 1)
    ]
    return [
        f"\n• {await flows.in_words(directory, flow)} → {end}"
        for inflow, end in [*ends, (checked.reply_flows, f"everyone in {reply}")]
        for flow in sorted(inflow)
    ]
