"""A person's automations or, for an admin, everyone's."""

import hashlib
import json
from collections.abc import Sequence
from datetime import datetime

from bot.admin.actor import Edit
from bot.automations.authoring import visible
from bot.automations.checking import Checker
from bot.automations.preview import preview
from bot.automations.program import Program
from bot.automations.sentences import Sentences
from bot.errors import Problem
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.wording import clip, one_line
from handlers.slack.home import lists
from handlers.slack.home.automation_form import yaml_boxes
from handlers.slack.home.automation_form.editor import Editor
from handlers.slack.home.entries import Entries
from handlers.slack.home.section import Section, joined
from handlers.slack.home.visit import Visit
from handlers.slack.interactions import PAGE_BLOCKS
from storage.automations import Automation, automation_named, latest_firings
from storage.base import Json

NONE_YET = "None. Make one here, or ask me in Messages: every weekday at 9, post overdue tasks in #general"
CHANGED = "This automation has been changed since you opened the form. Close it, and press Edit again."
# A character can take four bytes, and Slack allows a view 250 KB.
VIEW_CHARACTERS = 50_000

section = Section(position=40)


@section.listing("Automations")
async def listing(visit: Visit) -> list[Block]:
    sentences = Sentences(visit.actor)

    async def row(automation: Automation) -> list[Block]:
        facts = [
            "On" if automation.is_on else "Off",
            f"by {await visit.name_of(automation.author)}",
            *await _times(visit, automation),
        ]
        detail = f"{await sentences.of(automation)}\n{joined(*facts)}"
        return blocks.named_row(automation.name, detail, *_buttons(visit, automation))

    def words(each: Automation) -> str:
        return f"{each.name} {'on' if each.is_on else 'off'} {each.trigger_kind} {authors[each.author]}"

    own_first = sorted(visit.actor.automations, key=lambda each: each.author != visit.actor.id)
    if not (own_first or visit.access.person.is_member):
        return []
    authors = {each.author: await visit.name_of(each.author) for each in own_first if visit.location.filter}
    making = blocks.actions(create.button("New automation"), paste.button("Paste YAML"))
    return making + await lists.listed(visit, own_first, row, words=words, empty=NONE_YET)


@section.action
async def view(visit: Visit, name: str, checker: Checker) -> None:
    """The preview is worked out with its author's access and can name what only they see, so only they get it.

    Its opening sentence is left out, since `automation show` has said it.
    """
    automation, shown = visible(visit.actor, name), await visit.command("automation", "show", name)
    if automation.author == visit.actor.id:
        try:
            checked = await checker.check(visit.access, Program(**automation.program))
            shown += [blocks.DIVIDER, *(await preview(visit.access, checked))[1:]]
        except Problem as problem:
            shown += blocks.paragraph(blocks.bold("It could not run now. "), str(problem))
    first, *rest = blocks.batches(shown, VIEW_CHARACTERS, PAGE_BLOCKS)
    more = [blocks.small_print("There is more than Slack lets me show here.")] * bool(rest)
    await visit.open_modal("Automation", first + more)


@section.action
async def do(visit: Visit, word: str, name: str) -> str:
    return blocks.text_of(await visit.command("automation", word, name))


@section.form("New automation", words="automation create")
async def create(visit: Visit) -> list[Block]:
    return await visit.call(Editor, None).opened()


@section.form("Paste a program")
async def paste(visit: Visit) -> list[Block]:
    return yaml_boxes.inputs({}) or []


@section.action
async def begin_edit(visit: Visit, name: str) -> str:
    """The form remembers the program as it is now, however old the button."""
    return await edit.use(visit, name, _digest(visible(visit.actor, name)))


@section.form("Edit the automation")
async def edit(visit: Visit, *which: str) -> list[Block]:
    return await visit.call(Editor, _saved(visit, which)).opened()


@create.redraws
@edit.redraws
async def redraw(visit: Visit, entries: Entries, used: str, *which: str) -> list[Block]:
    return await visit.call(Editor, _saved(visit, which)).redrawn(entries.texts(), used)


@create.saves
@paste.saves
@edit.saves
async def save(visit: Visit, entries: Entries, *which: str) -> None:
    texts, saved = entries.texts(), _saved(visit, which)
    if (saving := await visit.call(Editor, saved).saving(texts)) is None:
        return
    name, draft = saving

    def unless_changed(stored: Automation | None) -> Edit:
        if _digest(stored) != _digest(saved):
            raise Problem(CHANGED if saved else f"The name {name} is taken. Choose another.")
        return draft

    with entries.about(next(iter(texts))) as edits:
        edits.append(lambda tx: unless_changed(automation_named(tx, name))(tx))


def _saved(visit: Visit, which: Sequence[str]) -> Automation | None:
    if not which:
        return None
    name, digest = which
    automation = visible(visit.actor, name)
    if _digest(automation) != digest:
        raise Problem(CHANGED)
    return automation


def _digest(automation: Automation | None) -> str:
    """Shows whether it has been edited. Its version cannot, since turning it off changes that too."""
    state = automation and [automation.author, automation.program]
    return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()[:16]


def _buttons(visit: Visit, automation: Automation) -> list[Json]:
    name, is_mine = automation.name, automation.author == visit.actor.id
    switch = [do.button("Turn off", "disable", name)] * automation.is_on
    if is_mine:
        switch.append(do.button("Run now", "run", name) if switch else do.button("Turn on…", "enable", name))
    delete = do.button("Delete", "delete", name, style="danger")
    return [
        view.button("View", name),
        *switch,
        begin_edit.button("Edit", name),
        blocks.confirmed(delete, f"Delete {name}?", "Whatever it has under way stops. This can't be undone."),
    ]


async def _times(visit: Visit, automation: Automation) -> list[str]:
    """The cached policy lacks the next and last run. Only the author sees a reason, which can quote what was read."""

    def on_their_clock(instant: float) -> str:
        return f"{datetime.fromtimestamp(instant, visit.access.person.zone):%a %-d %b %H:%M}"

    now, latest = await visit.read(automation_named, automation.name), await visit.read(latest_firings, automation, 1)
    why = automation.off_because or "".join(each.why for each in latest)
    return [
        f"next {on_their_clock(now.next_at)}" if now and now.next_at else "",
        *([f"last run {on_their_clock(each.started_at)}: {each.status}" for each in latest] or ["no runs"]),
        clip(one_line(why), 200) if automation.author == visit.actor.id else "",
    ]
