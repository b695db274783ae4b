import time

from bot.admin import rules
from bot.errors import Mistake
from bot.insight.report import WhyAsked, report
from bot.slack import blocks
from bot.slack.blocks import Span
from bot.wording import counted, some
from handlers.acting import Acting
from handlers.commands.command import Invocation, Reply, command
from policy.decision import Row
from storage.approvals import CardState
from storage.database import Database
from storage.policies import DEFAULT_AGENT

USUAL_DAYS = 30
DAYS_AT_MOST = 3650
CAUSES_SHOWN = 25
ENDINGS = (
    CardState.APPROVED,
    CardState.DENIED,
    CardState.EXPIRED,
    CardState.WITHDRAWN,
    CardState.UNKNOWN,
    CardState.WAITING,
)
CAUSES = {
    Row.ALWAYS_ASKS: "it always asks",
    Row.TOLD_TO_ASK: "its grant says ask",
    Row.INFLUENCED: "after reading something whose source is no longer kept",
    Row.WIDER_AUDIENCE: "it reached a wider audience",
    Row.BY_MODE: "the agent's mode",
}


@command("report [DAYS]", for_admins=True)
async def show_report(asked: Invocation, db: Database) -> Reply:
    """What makes cards ask, and how often people say yes."""
    days = _days(asked)
    found = await report(db, asked.actor, asked.catalog, since=time.time() - days * 24 * 60 * 60)
    cards = counted(sum(each.total() for each in found.endings.values()), "card")
    reply = blocks.paragraph(
        f"{cards if found.is_whole else f'The newest {cards}'} in the last {counted(days, 'day')}."
    )
    if found.spared:
        reply += blocks.paragraph(found.spared)
    for cause, endings in list(found.endings.items())[:CAUSES_SHOWN]:
        counts = ", ".join(f"{endings[state]:,} {state}" for state in ENDINGS if endings[state])
        why = await in_words(asked, cause)
        spans: list[Span] = [blocks.bold(cause.tool), f", row {cause.row:d}: {why}"]
        spans.append(f"\n{counted(endings.total(), 'card')}: {counts}.")
        if remedy := found.remedies.get(cause):
            spans += ["\nNearly always approved. To end it: ", blocks.code(f"/behalf {remedy.command}")]
            spans += [f"\n{remedy.risk}"] if remedy.risk else []
        reply += blocks.paragraph(*spans)
    if len(found.endings) > CAUSES_SHOWN:
        reply.append(
            blocks.small_print(f"These are the {CAUSES_SHOWN} most frequent of {len(found.endings):,} causes.")
        )
    return reply


def _days(asked: Invocation) -> int:
    typed = asked.words.take("DAYS").lower().removesuffix("d") if asked.words.left else str(USUAL_DAYS)
    asked.words.skip("day", "days")
    if not (typed.isdecimal() and len(typed) < 10 and 1 <= int(typed) <= DAYS_AT_MOST):
        raise Mistake(f"DAYS is a number from 1 to {DAYS_AT_MOST:,}.")
    asked.words.end()
    return int(typed)


async def in_words(asked: Acting, cause: WhyAsked) -> str:
    if cause.rule:
        why = f"rule {cause.rule.id}, {await rules.described(asked.directory, cause.rule)}"
    elif cause.by_rule:
        why = "a person's own rule, or one that has been removed"
    else:
        read = [*cause.read, *[f"messages of {await asked.name_of(bot)}" for bot in cause.bots]]
        why = f"after reading {some(read, at_most=5)}" if read else CAUSES[cause.row]
    if cause.widens_audience and cause.row is not Row.WIDER_AUDIENCE:
        why += f", and {CAUSES[Row.WIDER_AUDIENCE]}"
    return why if cause.agent == DEFAULT_AGENT else f"{why} (agent {cause.agent})"
