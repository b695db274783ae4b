"""Setting, listing and cancelling reminders. They reach only the asker, so no private source makes one ask."""

from dataclasses import replace

from pydantic import Field

from bot.access.speakers import quoted
from bot.automations.reminders import keeping
from bot.automations.reminders.times import ONCE, REPEATS, described, parse_repeat, parse_time
from bot.errors import NoAccess, Problem
from bot.reading.transcripts import holds_transcript
from bot.tools.tool import Caller, Input, Local, Plan, Result, ready, tool
from bot.tools.workspace.note_text import stands_in
from bot.wording import clip, one_line
from policy.facts import WORKSPACE, Kind
from policy.resources import fold
from policy.sources import Source, Sources
from storage import reminders
from storage.origins import Continuation
from storage.reminders import Reminder
from storage.runs import Run, is_dm
from storage.transaction import Transaction

TEXT_CHARACTERS = 2000
TEXT_QUOTED = 60


class Setting(Input):
    at: str = Field(
        min_length=1, max_length=100, description="When it first comes, on their clock: YYYY-MM-DDTHH:MM, no offset."
    )
    text: str = Field(
        "", max_length=TEXT_CHARACTERS, description="What to tell them, in their words. Needed unless moving one."
    )
    repeat: str = Field("", max_length=100, description=f"{ONCE}, {REPEATS}.")
    replaces: str = Field(
        "",
        max_length=TEXT_CHARACTERS,
        description="To move or change one: its tag or text. What you leave out is kept. To snooze, set a new one.",
    )


class Cancelling(Input):
    reminder: str = Field(min_length=1, max_length=TEXT_CHARACTERS, description="Its tag, or its text.")


@tool(WORKSPACE, Kind.WRITE)
async def reminders_set(caller: Caller, args: Setting) -> Plan:
    """Remind the person by DM at a time, once or repeating, or move a reminder. It links to this thread by itself."""
    person = caller.access.person
    if not person.has_authority:
        raise NoAccess("Only people can have reminders.")
    old = await _find(caller, args.replaces) if args.replaces else None
    at, repeat = parse_time(args.at), parse_repeat(args.repeat) if args.repeat else old.repeat if old else ""
    new = keeping.timed(await _worded(caller, args.text, old), at, repeat, person)
    when = f"{described(new, person.zone)} ({person.zone})"
    # The result tells how the old one repeats, which a channel has not been told.
    told = _own(caller) if repeat and not args.repeat and not caller.is_private else frozenset()

    def apply(tx: Transaction) -> Result:
        keeping.keep(tx, new, old)
        if old:
            return Result(f"Moved the reminder{_as_named(args.text or args.replaces, old)} to {when}.", told)
        return Result(f"Set a reminder{_as_named(args.text, new)} for {when}.", told)

    given = {"at": at.isoformat(), "text": args.text, "repeat": args.repeat, "replaces": old.tag if old else ""}
    given = {name: value for name, value in given.items() if value}
    plan = Plan(f"{'Move your reminder to' if old else 'Remind you on'} {when}", Local(apply), given)
    return await _showing(caller, plan, "replaces", old) if old else plan


@tool(WORKSPACE, Kind.READ)
async def reminders_list(caller: Caller, args: Input) -> Plan:
    """List the person's reminders that are still to come."""
    kept, zone = await _kept(caller), caller.access.person.zone
    shown = await keeping.readable(caller.access, kept)
    texts = {each.id: quoted(each.text) for each in shown}
    lines = [
        f"• [{each.tag}] {described(each, zone)}: {texts.get(each.id, keeping.HIDDEN)} {each.link}".rstrip()
        for each in kept
    ]
    # Even an empty list is private, or a channel would learn whether there are any.
    sources = _own(caller).union(*(each.sources for each in shown))
    return Plan("List your reminders", ready(Result("\n".join(lines) or "You have no reminders.", sources)), {})


@tool(WORKSPACE, Kind.WRITE)
async def reminders_cancel(caller: Caller, args: Cancelling) -> Plan:
    """Cancel one of the person's reminders, with all its repeats."""
    reminder = await _find(caller, args.reminder)

    def apply(tx: Transaction) -> Result:
        keeping.cancel(tx, reminder)
        return Result(f"Cancelled the reminder{_as_named(args.reminder, reminder)}.")

    plan = Plan("Cancel your reminder", Local(apply), {"reminder": reminder.tag})
    return await _showing(caller, plan, "reminder", reminder)


REMINDER_TOOLS = [reminders_set, reminders_list, reminders_cancel]


def _as_named(typed: str, reminder: Reminder) -> str:
    """A receipt tells reminders apart by the call's own words. The stored text could be private."""
    return "" if _plain(typed).strip("[]") == reminder.tag else f" “{clip(one_line(typed), TEXT_QUOTED)}”"


def _own(caller: Caller) -> Sources:
    return frozenset([Source("dm", caller.access.person.id, "your reminders")])


async def _kept(caller: Caller) -> list[Reminder]:
    return await caller.services.db.read(lambda tx: reminders.kept_for(tx, caller.access.person.id))


async def _find(caller: Caller, typed: str) -> Reminder:
    """In a channel, a part of a text finds a reminder only if the asker said it. Many guesses would spell it out."""
    kept, wanted = await _kept(caller), _plain(typed)
    found = [each for each in kept if each.tag == wanted.strip("[]")]
    if not found and wanted:
        shown = await keeping.readable(caller.access, kept)
        found = [each for each in shown if wanted == _plain(each.text)]
        if not found and (caller.is_private or stands_in(typed, caller.situation.own_words)):
            found = [each for each in shown if wanted in _plain(each.text)]
    if len(found) != 1:
        problem = "Several reminders have those words" if found else "I found no such reminder"
        raise Problem(f"{problem}. List them, and give its tag. One that has come for the last time is gone.")
    return found[0]


async def _worded(caller: Caller, text: str, old: Reminder | None) -> Reminder:
    """A reminder with its text, sources and link, which has no time yet."""
    if old and text in ("", old.text):
        return old
    if not text:
        raise Problem("A reminder needs its text.")
    said = caller.situation.own_words
    is_own = stands_in(text, said) and not holds_transcript(said) and not caller.is_relayed
    sources = frozenset() if is_own else caller.possible_sources
    link = old.link if old else await _thread_link(caller)
    person = caller.access.person.id
    return Reminder(person=person, text=text, sources=sources, link=link, starts="", repeat="", zone="", next_at=0)


async def _thread_link(caller: Caller) -> str:
    run = caller.run
    if run and isinstance(origin := run.origin, Continuation):
        run = await caller.services.db.read(lambda tx: tx.one(Run, origin.run))
    if run is None or run.channel is None or is_dm(run.channel) or not (ts := run.thread or run.message_ts):
        return ""
    return caller.access.directory.installation.permalink(run.channel, ts)


async def _showing(caller: Caller, plan: Plan, field: str, reminder: Reminder) -> Plan:
    """A card shows the reminder's text, and not its tag."""
    if not await keeping.readable(caller.access, [reminder]):
        return replace(plan, summary_sources=_own(caller))
    return replace(plan, shown={field: reminder.text}, summary_sources=_own(caller) | reminder.sources)


def _plain(text: str) -> str:
    return one_line(fold(text)).rstrip(".!。")
