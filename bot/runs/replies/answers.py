"""Ends a run with its answer, and with a receipt that does not depend on what the model said."""

from dataclasses import dataclass

from bot import parts
from bot.access.access import People
from bot.approvals.approvals import Approvals
from bot.errors import Problem
from bot.jobs import Jobs
from bot.models.meter import spent
from bot.runs.buttons.share import share_back
from bot.runs.conversations import asks_a_question
from bot.runs.replies.delivery import Reply, deliver
from bot.runs.replies.destination import Destination, destination_of
from bot.runs.replies.receipt import receipt_for
from bot.runs.start import Ended, continuing, start_run
from bot.runs.state import RunState
from bot.runs.stop import end_run
from bot.slack import blocks
from bot.slack.outbox import Outbox
from bot.wording import clip, listed
from storage.content import Text
from storage.database import Database
from storage.origins import ToCaller, ToReport
from storage.records import record
from storage.runs import Run, RunStatus, calls_of
from storage.transaction import Transaction

# This is more than the largest document, so that an answer can show one whole.
ANSWER_CHARACTERS = 110_000


@dataclass(frozen=True)
class Answer:
    text: str
    status: RunStatus = RunStatus.DONE
    by_model: bool = False
    is_refusal: bool = False
    """The run failed because the asker has no active account, or no access."""
    destination: Destination = Destination.WHERE_ASKED
    """The destination that was chosen before the model wrote this."""


class Answers:
    def __init__(self, db: Database, people: People, outbox: Outbox, jobs: Jobs, approvals: Approvals) -> None:
        self._db = db
        self._people = people
        self._outbox = outbox
        self._jobs = jobs
        self._approvals = approvals

    async def give(self, state: RunState, answer: Answer) -> None:
        run, calls, directory = state.run, state.own_calls, self._people.directory
        try:
            private = await self._destination(run, answer) is Destination.ASKERS_DM
        except Problem as problem:
            return await self.give_up(run, str(problem))
        text, made = clip(answer.text, ANSWER_CHARACTERS), parts.handed_back(calls)
        cut_short = answer.status is not RunStatus.DONE
        receipt = await receipt_for(self._db, run, calls, cut_short=cut_short)
        if isinstance(run.reply_to, ToCaller):
            text = parts.as_text([Text(text), *made, *map(Text, receipt)])
        body = parts.as_blocks([Text(text, run.sources), *made], directory.staff.known, is_markdown=answer.by_model)
        body += map(blocks.small_print, receipt)
        where = await directory.label_of(run.channel) if private or isinstance(run.reply_to, ToReport) else ""
        asks = answer.by_model and asks_a_question(text)
        share = None if cut_short else await share_back(self._db, self._people, run, private=private)

        def commit(tx: Transaction) -> None:
            ending = {"answer": text, "answered_privately": private, "expects_reply": asks and not private}
            if state.is_overtaken(tx) or not self._end(tx, run, answer, **ending):
                return
            deliver(tx, self._outbox, Reply(run, calls, body, where, private=private, share=share))
            # The person will answer in their DM, so the DM's conversation needs a copy of the question.
            if private and asks:
                start_run(tx, self._jobs, continuing(run, f"question:{run.id}"), Ended(question=text))

        return await self._db.write(commit)

    async def give_up(self, run: Run, why: str) -> None:
        """End a run without showing anything that it read."""

        def commit(tx: Transaction) -> None:
            made = [f"{call.tool} ({call.state})" for call in calls_of(tx, [run.id]) if call.changed]
            told = why + (f" Before you ask again, check what I had already run: {listed(made)}." if made else "")
            kept = told if isinstance(run.reply_to, ToCaller) else None
            if self._end(tx, run, Answer(why, RunStatus.FAILED), answer=kept):
                deliver(tx, self._outbox, Reply(run, [], blocks.paragraph(told)))

        await self._db.write(commit)

    async def end_quietly(self, run: Run) -> None:
        """End a run without an answer, because its cards already say how it ended."""
        await self._db.write(lambda tx: self._end(tx, run, Answer("")))

    async def _destination(self, run: Run, answer: Answer) -> Destination:
        """The audience is checked once more, since a channel can gain a reader while the model writes."""
        if not run.sources:
            return answer.destination
        return await destination_of(self._people, await self._people.access(run.principal), run, answer.destination)

    def _end(self, tx: Transaction, run: Run, ending: Answer, **values: object) -> bool:
        read = {"text": run.text, "surface": run.surface, "agent": run.agent, "sources": run.sources}
        if not end_run(tx, run, ending.status, **read, **spent(run), **values):
            return False
        if ending.status is RunStatus.FAILED:
            record(tx, "request", run, outcome=ending.status, why=clip(ending.text, 200), is_refusal=ending.is_refusal)
            self._approvals.withdraw_open(tx, run)
        return True
