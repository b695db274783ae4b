"""The switch that stops every change."""

from bot.admin import limits
from bot.slack import blocks
from bot.slack.blocks import Block
from handlers.slack.home.section import Section
from handlers.slack.home.visit import Visit

EFFECT = "No change runs, for any agent, approved or not. Reading goes on."

section = Section(position=10, for_admins=True)


@section.summary
async def state(visit: Visit) -> list[Block]:
    if visit.policy.paused:
        return blocks.named_row("Changes are paused", f"⚠ {EFFECT}", resume.button("Resume", style="primary"))
    button = blocks.confirmed(pause.button("Pause", style="danger"), "Pause every change?", EFFECT)
    return blocks.named_row("Changes can run", "Pause stops them all at once.", button)


@section.action
async def pause(visit: Visit) -> str:
    return await visit.commit(limits.pause(visit.actor, paused=True))


@section.action
async def resume(visit: Visit) -> str:
    return await visit.commit(limits.pause(visit.actor, paused=False))
