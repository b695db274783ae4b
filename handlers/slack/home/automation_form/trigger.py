"""The trigger's menu, and the inputs of the one that is chosen."""

from bot.automations.program import ALWAYS_THERE, TRIGGER_FIELDS, When
from bot.slack import fields
from bot.slack.blocks import Block
from handlers.slack.home.automation_form import Texts, timing
from handlers.slack.home.section import live, reshaping
from handlers.slack.home.visit import Visit
from policy import principals
from storage.base import Json

MENU = reshaping("trigger")
BY_HAND = "by hand"
KINDS = {
    "schedule": "On a schedule",
    "message": "A message in a channel",
    "reaction": "A reaction in a channel",
    "webhook": "A signed webhook",
    "waiting": "A request starts to wait",
    BY_HAND: "Only when I run it",
}
NARROWED_BY = {"message": "contains", "reaction": "emoji"}


def texts_of(when: When) -> Texts:
    watched = when.watched.model_dump() if when.watched else {}
    return {MENU: when.kind or BY_HAND, **(timing.texts_of(when.schedule) if when.schedule else watched)}


def written(texts: Texts, saved: When | None) -> Json:
    kind = texts[MENU]
    if kind in NARROWED_BY:
        return {kind: {name: texts[name] for name in ("channel", NARROWED_BY[kind]) if texts.get(name)}}
    if kind == "schedule":
        return {kind: timing.written(texts, (saved and saved.schedule) or "")}
    return {} if kind == BY_HAND else {kind: True}


def placeholders(texts: Texts) -> str:
    return ", ".join(f"{{{{ trigger.{name} }}}}" for name in (*TRIGGER_FIELDS.get(texts[MENU], ()), *ALWAYS_THERE))


async def inputs(visit: Visit, texts: Texts) -> list[Block]:
    kind = texts[MENU]
    hint = "Once it is saved, View gives its address and secret." if kind == "webhook" else ""
    shown = [live(fields.labelled("Trigger", fields.select(MENU, KINDS, kind), hint=hint))]
    if kind == "schedule":
        shown += timing.inputs(texts, visit.access.person.zone)
    if kind in NARROWED_BY:
        shown.append(fields.labelled("Channel to watch", await channel_picker(visit, "channel", texts)))
    if kind == "message":
        words = texts.get("contains", "")
        box = fields.text("contains", words, example="bug:", multiline="\n" in words, limit=200)
        shown.append(fields.labelled("Only if it holds", box, hint="Matched from the start of a word.", optional=True))
    if kind == "reaction":
        box = fields.text("emoji", texts.get("emoji", ""), example="ticket", limit=100)
        shown.append(fields.labelled("Only this emoji", box, optional=True))
    return shown


async def channel_picker(visit: Visit, name: str, texts: Texts) -> Json:
    """Slack's picker would come back empty for a channel that they can't see, so that one stays as text."""
    if chosen := texts.get(name):
        channel = await visit.directory.channel_meant(chosen)
        if not (
            channel and channel.id == chosen and await visit.access.is_among(frozenset([principals.channel(chosen)]))
        ):
            return fields.text(name, chosen, limit=200)
    return fields.conversation(name, chosen)
