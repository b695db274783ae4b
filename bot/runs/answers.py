"""Ends a run: the audience check, the answer, and what the person is told whatever the model said."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from bot.access import sources
from bot.access.access import People
from bot.errors import Problem
from bot.gate.facts import place_of
from bot.gate.ledger import Ledger
from bot.models.meter import spent
from bot.outages import outlasting_outages
from bot.runs.conversations import asks_a_question, copy_into_dm
from bot.runs.delivery import Reply, deliver
from bot.runs.endings import end_run
from bot.runs.notes import ledger_notes, warnings
from bot.runs.rendering import ANSWER_CHARACTERS, rendered
from bot.runs.sharing import share_back
from bot.runs.transcript import Transcript
from bot.slack import blocks
from bot.slack.api import SlackUnavailable
from bot.slack.outbox import Outbox
from bot.wording import clip, listed
from storage.database import Database
from storage.records import record
from storage.runs import Run, RunStatus, calls_of
from storage.transaction import Transaction

LOST_ACCESS = "You can no longer read something that this request used, so I stopped it."
AUDIENCE_PATIENCE_SECONDS = 5


@dataclass(frozen=True)
class Answer:
    text: str
    status: RunStatus = RunStatus.DONE
    by_model: bool = False
    is_refusal: bool = False
    """The asker has no authority, or no access."""


class Answers:
    def __init__(self, db: Database, people: People, outbox: Outbox, ledger: Ledger) -> None:
        self._db = db
        self._people = people
        self._outbox = outbox
        self._ledger = ledger

    async def give(self, transcript: Transcript, answer: Answer) -> None:
        run, calls = transcript.run, transcript.own_calls
        try:
            private = await self._must_go_privately(run)
        except Problem as problem:
            return await self.give_up(run, str(problem))

        text = clip(answer.text, ANSWER_CHARACTERS)
        cut_short = answer.status is not RunStatus.DONE
        notes = warnings(calls) if run.typed else ledger_notes(calls, cut_short=cut_short)
        if not run.surface.answers_in_slack:
            text = "\n".join([text, *notes])
        body = rendered(text, self._people.directory, is_markdown=answer.by_model)
        body += map(blocks.small_print, notes)
        where = await self._people.directory.label_of(run.channel) if private or run.reported else ""
        asks = answer.by_model and asks_a_question(text)
        share = None if cut_short else await share_back(self._db, self._people, run, private=private)

        def commit(tx: Transaction) -> None:
            ending = {"answer": text, "answered_privately": private, "expects_reply": asks and not private}
            if transcript.is_overtaken(tx) or not self._end(
                tx, run, answer.status, answer.text if cut_short else "", is_refusal=answer.is_refusal, **ending
            ):
                return
            deliver(tx, self._outbox, Reply(run, calls, body, where, private=private, share=share))
            if private and asks:
                copy_into_dm(tx, run, text)

        return await self._db.write(commit)

    async def give_up(self, run: Run, why: str) -> None:
        """End a run without showing anything that it read."""

        def commit(tx: Transaction) -> None:
            made = [f"{call.tool} ({call.state})" for call in calls_of(tx, [run.id]) if call.changed]
            told = why + (f" Before you ask again, check what I had already run: {listed(made)}." if made else "")
            if self._end(tx, run, RunStatus.FAILED, why, answer=None if run.surface.answers_in_slack else told):
                deliver(tx, self._outbox, Reply(run, [], blocks.paragraph(told)))

        await self._db.write(commit)

    async def end_quietly(self, run: Run) -> None:
        """For a run whose cards already say how it ended."""
        await self._db.write(lambda tx: self._end(tx, run, RunStatus.DONE, ""))

    async def _must_go_privately(self, run: Run) -> bool:
        """The audience check. Raises `Problem` if not even the asker may be shown the answer."""
        read = sources.loaded(run.sources)
        if not read:
            return False
        access = await self._people.access(run.principal)
        if not await access.may_read(read):
            raise Problem(LOST_ACCESS)
        if run.in_dm:
            return False
        may_show = partial(access.may_show, read, place_of(run))
        try:
            with suppress(SlackUnavailable):
                return not await outlasting_outages(may_show, patience=AUDIENCE_PATIENCE_SECONDS)
        except Problem:
            return True
        # If all of Slack is down this raises, and the answer waits. One broken channel must not hold it up.
        await self._people.access(run.principal, fresh=True)
        try:
            # The outage may have ended just now.
            return not await may_show()
        except (SlackUnavailable, Problem):
            return True

    def _end(
        self, tx: Transaction, run: Run, status: RunStatus, why: str, *, is_refusal: bool = False, **values: object
    ) -> bool:
        progress = {"text": run.text, "surface": run.surface, "agent": run.agent, "sources": run.sources, **spent(run)}
        if not end_run(tx, run, status, **progress, **values):
            return False
        if status is RunStatus.FAILED:
            record(tx, "request", run, outcome=status, why=clip(why, 200), is_refusal=is_refusal)
            self._ledger.withdraw_open(tx, run, "The request ended before this could run.")
        return True
