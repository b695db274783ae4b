"""The sections in their order, and the frame around every page."""

from bot.errors import Problem
from bot.slack import blocks
from bot.slack.blocks import Block
from handlers.slack.home import lists
from handlers.slack.home.section import Page, Section
from handlers.slack.home.sections import (
    accounts,
    agents,
    approvals,
    approvers,
    automations,
    clients,
    connections,
    grants,
    keys,
    limits,
    my_agent,
    my_rules,
    pause,
    requests,
    rules,
    runs,
    skills,
    tasks,
    waiting,
)
from handlers.slack.home.visit import Place, Visit

SECTIONS = [
    waiting.section,
    tasks.section,
    runs.section,
    automations.section,
    accounts.section,
    my_rules.section,
    my_agent.section,
    keys.section,
    clients.section,
    pause.section,
    requests.section,
    approvals.section,
    agents.section,
    skills.section,
    approvers.section,
    grants.section,
    connections.section,
    rules.section,
    limits.section,
]

_everyone, _admins = Section(), Section(for_admins=True)


@_everyone.page()
async def for_you(visit: Visit) -> list[Block]:
    paused = blocks.paragraph(blocks.bold("Changes are paused."), " I only read until an admin resumes them.")
    hint = blocks.small_print("Ask me for anything in Messages, or mention me in a channel. /behalf help has the rest.")
    return [*(paused if visit.policy.paused else []), *await _glances(visit, for_admins=False), hint]


@_admins.page()
async def admin(visit: Visit) -> list[Block]:
    return await _glances(visit, for_admins=True)


CONTROLS = {each.name: each for section in (_everyone, _admins, lists.section, *SECTIONS) for each in section.controls}


def page_at(place: Place) -> Page:
    page = CONTROLS.get(place.page)
    return page if isinstance(page, Page) else for_you


async def draw(visit: Visit, note: str) -> list[Block]:
    """Moves the visit up from a page that is no longer there, or no longer theirs."""
    page = page_at(visit.place)
    if page.for_admins and not visit.actor.is_admin:
        page = for_you
    if visit.place.page != page.name:
        visit.place = page.at()
    try:
        content = await visit.call(page.draw, *visit.place.args)
    except Problem as problem:
        if page.parent is None:
            content = blocks.paragraph(str(problem))
        else:
            visit.place = page.parent.at()
            return await draw(visit, note or str(problem))
    title = [blocks.header(page.title)] if page.title else []
    return [*_navigation(visit, page), *blocks.quote(note)[:2], *title, *content]


def _navigation(visit: Visit, page: Page) -> list[Block]:
    top = admin if page.for_admins else for_you
    if page is not top:
        up = page.parent or top
        return blocks.actions(up.button(f"‹ {up.title or ('Admin' if up is admin else 'Home')}"))
    tabs = {"For you": for_you, "Admin": admin} if visit.actor.is_admin else {}
    return blocks.actions(*(tab.button(label, style="primary" if tab is page else None) for label, tab in tabs.items()))


async def _glances(visit: Visit, *, for_admins: bool) -> list[Block]:
    shown = [await visit.call(each.summary) for each in SECTIONS if each.summary and each.for_admins == for_admins]
    return [block for content in shown if content for block in (*content, blocks.DIVIDER)]
