"""The report on cards, whose suggestions can be applied with a click."""

import hashlib
import time

from bot.errors import Problem
from bot.insight.report import Remedy, Report, WhyAsked, report
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.wording import counted
from handlers.commands.report import ENDINGS, USUAL_DAYS, in_words
from handlers.slack.home import lists
from handlers.slack.home.rule_words import sentence
from handlers.slack.home.section import Section
from handlers.slack.home.sections import grants
from handlers.slack.home.visit import Visit
from storage.database import Database

PERIODS = {str(days): f"The last {days} days" for days in (7, USUAL_DAYS, 90, 365)}
ABOUT = "What I ask people to approve, and why. Where they nearly always say yes, I suggest how to stop asking."

section = Section(position=76, for_admins=True)


@section.summary
async def offer(_visit: Visit) -> list[Block]:
    return causes.row("What I ask people to approve most, and how to ask less")


@section.page("Report")
async def causes(visit: Visit, days: str = str(USUAL_DAYS), *, db: Database) -> list[Block]:
    found = await _report(visit, db, days)

    async def row(cause: WhyAsked) -> list[Block]:
        endings = found.endings[cause]
        counts = ", ".join(f"{endings[state]:,} {state}" for state in ENDINGS if endings[state])
        why = f"Rule {cause.rule.id}: {await sentence(visit.directory, cause.rule)}" if cause.rule else ""
        content = blocks.row(
            f"I asked about {cause.tool} {counted(endings.total(), 'time')}: {counts}.",
            why or f"Why: {await in_words(visit, cause)}.",
        )
        remedy = found.remedies.get(cause)
        return content + (_suggestion(cause, remedy, days) if remedy else [])

    cards = counted(sum(each.total() for each in found.endings.values()), "request") + " for approval"
    total = f"{cards if found.is_whole else f'The newest {cards}'}. {found.spared}".strip()
    return [
        blocks.small_print(ABOUT),
        *blocks.row(total, "", look_back.menu(PERIODS, days)),
        *await lists.listed(
            visit, list(found.endings), row, words=lambda cause: cause.tool, empty="Nobody was asked in that time."
        ),
    ]


@section.action
async def look_back(visit: Visit, days: str) -> None:
    visit.location = causes.at(days)


@section.action
async def apply(visit: Visit, days: str, seen: str, db: Database) -> str:
    """It runs the suggested command as if it had been typed, but only while the report still suggests it."""
    remedies = (await _report(visit, db, days)).remedies.values()
    remedy = next((each for each in remedies if _digest(each) == seen), None)
    if remedy is None:
        raise Problem("I no longer suggest that, so I've changed nothing.")
    return blocks.text_of(await visit.command(*remedy.command.split()))


async def _report(visit: Visit, db: Database, days: str) -> Report:
    return await report(db, visit.actor, visit.catalog, since=time.time() - int(days) * 24 * 60 * 60)


def _suggestion(cause: WhyAsked, remedy: Remedy, days: str) -> list[Block]:
    words = remedy.command.split()
    advice = {"rule": f"Remove rule {words[-1]}.", "grant": f"Let {cause.tool} run without asking."}
    told = f"{advice.get(words[0], f'Trust {words[-1]}.')} {remedy.risk}".strip()
    button = blocks.confirmed(apply.button("Apply", days, _digest(remedy)), "Apply this suggestion?", told)
    if "WHO" in words:
        button = grants.listing.button("Open its grants", cause.agent)
    return blocks.row(f"↳ Nearly always approved. {told}", "", button)


def _digest(remedy: Remedy) -> str:
    return hashlib.sha256(remedy.command.encode()).hexdigest()[:32]
