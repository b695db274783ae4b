"""Who wants a huddle's minutes: whoever asks in its thread or aloud, and whoever turned them on for its channel."""

from dataclasses import dataclass

from bot.errors import Problem
from bot.jobs import Job, Jobs
from bot.runs.conversations import thread_conversation
from bot.slack.rooms import Room
from bot.slack.threads import read_root
from bot.tools.tool import Caller, Input, Local, Plan, Result, Tool, tool
from policy.facts import Kind, Mark
from policy.resources import Resource
from storage.database import Database
from storage.huddles import Huddle, HuddleChannel
from storage.minutes import Minutes
from storage.transaction import Transaction

NO_HUDDLE = "This isn't a huddle's thread. Notes of a huddle are asked for in its own thread, or aloud during it."
POSTED = "This huddle's notes are already in its thread."
AT_ONCE = "The huddle's notes will be posted in this thread as soon as there is a transcript of it."
AT_THE_END = "The huddle's notes will be posted in this thread when it ends."
LED_BY_OTHERS = (
    "This request has read outside content from beyond this channel, so it can't have notes posted. "
    "The person can mention you here with only the word huddle_take_notes."
)
THEN = "Each action item then goes to its owner to accept."


@dataclass(frozen=True)
class MinutesRequests:
    db: Database
    jobs: Jobs

    def as_tool(self) -> Tool:
        # It counts as a read, since it only brings an answer later. Each task waits for its own owner.
        @tool("slack", Kind.READ)
        async def huddle_take_notes(caller: Caller, args: Input) -> Plan:
            """Take notes of this thread's huddle: its summary, decisions, open questions and action items.

            Call it before, during or after the huddle. The notes are posted once it has ended, and owners are asked \
to accept their items. So only confirm it: don't summarise, or create the tasks.
            """
            run = caller.run
            if run is None or run.in_dm or run.channel is None or run.thread is None:
                raise Problem(NO_HUDDLE)
            channel, thread = run.channel, run.thread
            # Guests' lines, uploads and Slack's own notices belong to a huddle's thread, and must not block its notes.
            outside = {(each.kind, each.value) for each in caller.situation.sources if each.mark is Mark.OUTSIDE}
            if outside - {("channel", channel)} and not caller.situation.is_command:
                raise Problem(LED_BY_OTHERS)
            root = await read_root(caller.services.api, channel, thread)
            if root is None or root.room is None:
                raise Problem(NO_HUDDLE)
            when = AT_ONCE if root.room.ended else AT_THE_END

            def apply(tx: Transaction) -> Result:
                if not _add_asker(tx, channel, thread, caller.access.person.id):
                    return Result(POSTED)
                self.wake(tx, thread_conversation(channel, thread))
                return Result(f"{when} {THEN}")

            return Plan("Take notes of this huddle", Local(apply), {}, targets=(Resource("channel", channel),))

        return huddle_take_notes

    def huddle_ended(self, tx: Transaction, huddle: Huddle, room: Room) -> bool:
        """Handles the end of a huddle, and the arrival of Slack's transcript. Returns what `wake` does."""
        switch = tx.get(HuddleChannel, huddle.channel)
        if switch and switch.minutes_for and (room.ended or 0) >= int(switch.since):
            _add_asker(tx, huddle.channel, huddle.thread, switch.minutes_for)
        return self.wake(tx, huddle.conversation)

    def wake(self, tx: Transaction, conversation: str) -> bool:
        """Has a transcript looked for, if anyone waits for minutes. Returns whether anyone does, or has them."""
        minutes = tx.get(Minutes, conversation)
        if minutes and minutes.askers:
            # In the thread's own lane, the minutes come after the answers to what was asked there.
            self.jobs.enqueue(tx, Job.MINUTES, conversation, lane=conversation)
        return minutes is not None and (minutes.posted or bool(minutes.askers))

    async def thread_grew(self, channel: str, thread: str) -> None:
        """Handles a reply that could hold a transcript, whether or not it mentions Behalf."""
        conversation = thread_conversation(channel, thread)
        if await self.db.read_by_key(lambda tx: _is_awaited(tx, conversation)):
            await self.db.write(lambda tx: self.wake(tx, conversation))


def _is_awaited(tx: Transaction, conversation: str) -> bool:
    minutes = tx.get(Minutes, conversation)
    return minutes is not None and bool(minutes.askers)


def _add_asker(tx: Transaction, channel: str, thread: str, person: str) -> bool:
    """Returns False if the minutes have been posted."""
    conversation = thread_conversation(channel, thread)
    minutes = tx.get(Minutes, conversation)
    if minutes is None:
        tx.insert(Minutes(conversation=conversation, channel=channel, thread=thread, askers=[person]))
    elif minutes.posted:
        return False
    else:
        askers = list(dict.fromkeys([*minutes.askers, person]))
        tx.update(Minutes, Minutes.conversation == conversation, askers=askers, excused=False)
    return True
