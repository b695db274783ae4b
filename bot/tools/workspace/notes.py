"""Saving and forgetting notes, which are Behalf's memory."""

from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import AfterValidator, Field

from bot.access.notes import managed_by, shown_to
from bot.errors import NoAccess, Problem
from bot.reading.transcripts import holds_transcript
from bot.tools.slack.reach import NOT_INVITED, access_channel, source_of
from bot.tools.tool import Caller, Input, Local, Plan, Result, tool
from bot.tools.workspace.note_text import stands_in
from bot.tools.workspace.projects import HERE
from bot.wording import one_line
from policy import principals
from policy.facts import WORKSPACE, Kind, Mark
from policy.principals import Who
from policy.resources import Resource, fold
from policy.sources import Source, Sources, once_posted
from storage import notes
from storage.base import Json
from storage.notes import Note
from storage.transaction import Transaction

NOTE_CHARACTERS = 500
NOTES_KEPT = 50
FROM_OUTSIDE = (
    "This note was written from outside content, so while it is kept, changes need approval wherever it is used. "
    "To avoid that, have me forget it, and tell it to me in your own words."
)
NOT_SHOWN_HERE = "A person's own notes can't be seen from a channel. Ask in a DM, or use Behalf's Home tab."

Line = Annotated[str, AfterValidator(one_line)]


class Saving(Input):
    text: Line = Field(
        min_length=1,
        max_length=NOTE_CHARACTERS,
        description=f"One fact or preference, in their exact words if you can. Up to {NOTE_CHARACTERS} characters.",
    )
    channel: str = Field("", max_length=500, description=f'Only for a note for a whole channel: its name, or "{HERE}".')
    replaces: Line = Field("", max_length=NOTE_CHARACTERS, description="The tag of a note that this corrects.")


class Forgetting(Input):
    note: Line = Field(min_length=1, max_length=NOTE_CHARACTERS, description="Its tag, or its text.")
    channel: str = Field("", max_length=500, description="Only for a note of another channel than this.")


@dataclass(frozen=True)
class Holder:
    """Whom notes are kept for: the asker, or a channel whose notes they manage."""

    who: Who
    channel: Source | None = None

    def plan(self, summary: str, effect: Local, given: Json) -> Plan:
        if self.channel is None:
            return Plan(f"{summary} of your own", effect, given)
        return Plan(
            f"{summary} of {self.channel.label}",
            effect,
            given | {"channel": self.channel.value},
            {"channel": self.channel.label},
            summary_sources=frozenset([self.channel]),
            targets=(Resource("channel", self.channel.value),),
        )


@tool(WORKSPACE, Kind.WRITE, keeps_notes=True)
async def notes_save(caller: Caller, args: Saving) -> Plan:
    """Remember something for later conversations, for the person or for a channel.

    Use it only when asked to. You are shown a person's notes only in their DM, and a channel's only in that channel.
    """
    holder = await _holder(caller, args.channel)
    old = await _find(caller, holder, args.replaces) if args.replaces else None
    sources = await _written_from(caller, holder, args.text)
    new = Note(holder=holder.who, text=args.text, sources=sources, saved_by=caller.access.person.id)
    is_outside = any(source.mark is Mark.OUTSIDE for source in caller.access.as_trusted(sources))

    def apply(tx: Transaction) -> Result:
        if old:
            notes.forget(tx, old)
        _keep(tx, new)
        # The same words serve for a repeated note, or a channel could test what a person's notes say.
        used = "in that channel" if holder.channel else "where only you see my answer"
        text = f"Saved. I'll remember it {used}. It can be deleted in my Home tab."
        return Result(text, warning=FROM_OUTSIDE if is_outside else None)

    plan = holder.plan("Save a note", Local(apply), {"text": args.text} | ({"replaces": old.tag} if old else {}))
    plan = replace(plan, reaches=frozenset([holder.who]))
    return await _showing(caller, plan, "replaces", old) if old else plan


@tool(WORKSPACE, Kind.WRITE, keeps_notes=True)
async def notes_forget(caller: Caller, args: Forgetting) -> Plan:
    """Forget a note of the person's, or of a channel's."""
    holder = await _holder(caller, args.channel or await _here_if_it_has(caller, args.note))
    note = await _find(caller, holder, args.note)

    def apply(tx: Transaction) -> Result:
        notes.forget(tx, note)
        return Result("Forgotten.")

    return await _showing(caller, holder.plan("Forget a note", Local(apply), {"note": note.tag}), "note", note)


async def _holder(caller: Caller, typed: str) -> Holder:
    access = caller.access
    if not access.person.has_authority:
        raise NoAccess("Only people can keep notes.")
    if not typed:
        return Holder(principals.user(access.person.id))
    channel = await access_channel(caller, typed)
    who = principals.channel(channel.id)
    if not await managed_by(access, [who]):
        why = "You aren't in that channel." if access.person.is_member else "You are a guest."
        raise NoAccess(f"Only full members who are in a channel can change its notes. {why}")
    if not channel.has_behalf:
        raise Problem(NOT_INVITED)
    return Holder(who, source_of(channel))


async def _here_if_it_has(caller: Caller, typed: str) -> str:
    """A note that is named in a channel is that channel's if it has one like it, and otherwise the asker's own."""
    return HERE if not caller.is_private and await _matches(caller, min(caller.readers), typed) else ""


async def _find(caller: Caller, holder: Holder, typed: str) -> Note:
    found = await _matches(caller, holder.who, typed)
    if len(found) > 1:
        raise Problem("Several notes hold those words. Give the tag or the whole text of one.")
    if not found:
        hint = "My Home tab lists them all." if holder.channel or caller.is_private else NOT_SHOWN_HERE
        raise Problem(f"I found no such note. {hint}")
    return found[0]


async def _matches(caller: Caller, holder: Who, typed: str) -> list[Note]:
    """A part of its text finds a note only where it is shown, since many tries would spell out any other."""
    kept, wanted = await caller.services.db.read(lambda tx: notes.kept_for(tx, holder)), _plain(typed)
    exact = [note for note in kept if wanted.strip("[]") == note.tag or wanted == _plain(note.text)]
    if exact or not wanted or holder not in caller.readers:
        return exact
    return [note for note in await shown_to(caller.access, kept, caller.readers) if wanted in _plain(note.text)]


async def _showing(caller: Caller, plan: Plan, field: str, note: Note) -> Plan:
    """A card shows the text of the note that goes, and not its tag."""
    if not await shown_to(caller.access, [note], caller.access.alone):
        return plan
    read = plan.summary_sources | note.sources
    if note.holder in caller.access.alone:
        read |= {own_notes(caller)}
    return replace(plan, shown=plan.shown | {field: note.text}, summary_sources=read)


def own_notes(caller: Caller) -> Source:
    return Source("dm", caller.access.person.id, "your notes")


async def _written_from(caller: Caller, holder: Holder, text: str) -> Sources:
    """The sources that the note keeps. The asker's own words have none, whatever else the conversation has read."""
    said, person = caller.situation.own_words, caller.access.person
    if stands_in(text, f"{said} {person.name} {person.handle}") and not holds_transcript(said):
        return frozenset()
    read = caller.situation.sources
    if (channel := holder.channel) is None:
        return read
    # The gate lets a private source through only if the asker chooses to share it, and it is then as good as posted.
    shared = {source for source in read if not await caller.access.may_show([source], frozenset([holder.who]))}
    posted = once_posted(shared, channel.value, channel.label) if shared else ()
    return (read - shared) | {replace(source, label=f"the notes of {channel.label}") for source in posted}


def _keep(tx: Transaction, new: Note) -> None:
    kept = notes.kept_for(tx, new.holder)
    if same := next((note for note in kept if _plain(note.text) == _plain(new.text)), None):
        # Saying it again must not add sources to a note that needed none of them.
        if not same.sources <= new.sources:
            tx.update(Note, Note.id == same.id, sources=new.sources, saved_by=new.saved_by)
    elif len(kept) >= NOTES_KEPT:
        raise Problem(f"I keep at most {NOTES_KEPT} notes for a person or a channel. Have me forget one first.")
    else:
        tx.insert(new)


def _plain(text: str) -> str:
    return fold(text).rstrip(".!。")
