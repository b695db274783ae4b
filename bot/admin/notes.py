"""Deleting a note by hand, with its check of rights and its record."""

from bot.access.access import Access
from bot.access.notes import channel_of, managed_by
from bot.admin.actor import Edit
from bot.errors import NoAccess, Problem
from bot.tools.workspace.notes import notes_forget
from policy.facts import WORKSPACE, Effect
from policy.resources import Resource
from storage import notes
from storage.notes import Note
from storage.records import Record
from storage.transaction import Transaction

GONE = "That note is gone already."


async def deletion(access: Access, note: Note | None) -> Edit:
    if note is None:
        raise Problem(GONE)
    if note.holder not in access.alone:
        await _check_may_delete(access, note)
    me, channel, why = access.person.id, channel_of(note), f"Deleted the note {note.tag} in App Home."

    def forget(tx: Transaction) -> str:
        if not notes.forget(tx, note):
            raise Problem(GONE)
        tx.insert(Record(event="note", who=me, what=notes_forget.name, outcome="done", why=why, channel=channel))
        return "Deleted the note."

    return forget


async def _check_may_delete(access: Access, note: Note) -> None:
    """Nothing keeps a person from deleting their own note, but a channel's is a change that others rely on."""
    channel = channel_of(note)
    if channel is None or not await managed_by(access, [note.holder]):
        raise NoAccess("Only its owner can delete a note, or for a channel's note, a full member who is in it.")
    resources = (Resource("channel", channel), Resource("connection", WORKSPACE))
    if any(access.ruled(Effect.NEVER, notes_forget.facts, each) for each in resources):
        raise NoAccess("A rule forbids you to change this channel's notes.")
    if access.policy.paused:
        raise Problem("An admin has paused all changes.")
