"""A person's own notes, and those of the channels in which they are a full member."""

from datetime import datetime

from bot.access.access import Access
from bot.access.notes import channel_of, managed_by, shown_to
from bot.admin.notes import deletion
from bot.slack import blocks
from bot.slack.blocks import Block
from handlers.slack.home import lists
from handlers.slack.home.section import Section, joined
from handlers.slack.home.visit import Visit
from policy.facts import Mark
from storage import notes
from storage.base import made_at
from storage.notes import Note

NONE_YET = "None. Tell me “remember that I prefer…”, or in a channel, “remember for this channel…”."
HIDDEN = "(This note is hidden from you, by a rule or because you can't read what it was written from.)"

section = Section(position=45)


@section.listing("Notes")
async def mine(visit: Visit) -> list[Block]:
    access = visit.access
    channels = await managed_by(access, await visit.read(notes.channels_with_any))
    kept = await visit.read(notes.kept_for, *access.alone, *channels)
    texts = {note.id: note.text for note in await shown_to(access, kept, access.alone)}
    places = {note.holder: await _place(access, note) for note in kept}

    async def row(note: Note) -> list[Block]:
        day = datetime.fromtimestamp(made_at(note.id), access.person.zone)
        by = f" by {await visit.name_of(note.saved_by)}" if channel_of(note) else ""
        is_outside = any(source.mark is Mark.OUTSIDE for source in access.as_trusted(note.sources))
        warning = "⚠ From outside content, so it makes changes ask" if is_outside else ""
        about = joined(places[note.holder], f"Saved {day.day} {day:%b %Y}{by}", warning)
        return blocks.row(texts.get(note.id, HIDDEN), about, delete.button("Delete", note.id))

    own_first = sorted(kept, key=lambda note: (bool(channel_of(note)), places[note.holder], -made_at(note.id)))
    return await lists.listed(
        visit, own_first, row, words=lambda note: f"{places[note.holder]} {texts.get(note.id, '')}", empty=NONE_YET
    )


@section.action
async def delete(visit: Visit, note_id: str) -> str:
    return await visit.commit(await deletion(visit.access, await visit.read(notes.with_id, note_id)))


async def _place(access: Access, note: Note) -> str:
    channel = channel_of(note)
    return f"For {await access.directory.label_of(channel)}" if channel else "Only for you"
