"""Ends a run: the audience check, the answer, and what the person is told whatever the model said."""

from dataclasses import dataclass

from bot.access import sources
from bot.access.access import People
from bot.errors import Problem
from bot.gate.facts import place_of
from bot.gate.ledger import Ledger
from bot.runs.conversations import asks_a_question, copy_into_dm
from bot.runs.details import DETAILS
from bot.runs.notes import changed, ledger_notes, warnings
from bot.runs.offers import offer_button
from bot.runs.rendering import ANSWER_CHARACTERS, rendered
from bot.runs.transcript import Transcript
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.outbox import Address, Outbox
from bot.tools.catalog import Catalog
from bot.wording import clip, listed
from policy.decision import Row
from policy.facts import Surface
from storage.database import Database
from storage.notices import Offer, OfferKind
from storage.records import record
from storage.runs import Call, Run, RunStatus, calls_of, change_open_run
from storage.transaction import Transaction

LOST_ACCESS = "You can no longer read something that this request used, so I stopped it."


@dataclass(frozen=True)
class Answer:
    text: str
    status: RunStatus = RunStatus.DONE
    by_model: bool = False


class Answers:
    def __init__(self, db: Database, people: People, outbox: Outbox, ledger: Ledger, catalog: Catalog) -> None:
        self._db = db
        self._people = people
        self._outbox = outbox
        self._ledger = ledger
        self._catalog = catalog

    async def give(self, transcript: Transcript, answer: Answer) -> None:
        run, calls = transcript.run, transcript.own_calls
        try:
            private = await self._must_go_privately(run)
        except Problem as problem:
            return await self.give_up(run, str(problem))

        directory = self._people.directory
        text = clip(answer.text, ANSWER_CHARACTERS)
        content = rendered(text, directory, is_markdown=answer.by_model)
        cut_short = answer.status is not RunStatus.DONE
        notes = warnings(calls) if run.typed else ledger_notes(calls, self._catalog, cut_short=cut_short)
        content += map(blocks.small_print, notes)
        if private:
            where = await directory.label_of(run.channel or "")
            content.insert(0, blocks.small_print(f"You asked in {where}, where not everyone may read this."))
        offers = _offers(run, calls, shareable=(private or bool(run.continues)) and not cut_short)
        details = [blocks.button("Details", DETAILS, run.id)] if calls else []
        content += blocks.actions(*map(offer_button, offers), *details)
        asks = answer.by_model and asks_a_question(text)

        def commit(tx: Transaction) -> None:
            ending = {"answer": text, "answered_privately": private, "expects_reply": asks and not private}
            if not self._end(tx, run, answer.status, text if cut_short else "", **ending):
                return
            here = Address(run.principal, run.channel, run.thread)
            to = Address(run.principal) if private else here
            self._outbox.post(tx, to, content, run=run.id, sources=run.sources, offers=offers)
            if private:
                self._outbox.post(tx, here, blocks.paragraph("I've answered you in a DM."))
            if private and asks:
                copy_into_dm(tx, run, text)
            if any(call.withheld for call in calls) and not any(call.needs_dm for call in calls):
                self._offer_the_rest(tx, run)

        return await self._db.write(commit)

    async def give_up(self, run: Run, why: str) -> None:
        """End a run without showing anything that it read."""

        def commit(tx: Transaction) -> None:
            if self._end(tx, run, RunStatus.FAILED, why):
                made = [
                    f"{call.tool} ({call.state})" for call in calls_of(tx, [run.id]) if changed(call, self._catalog)
                ]
                note = f" Before you ask again, check what I had already run: {listed(made)}." if made else ""
                to = Address(run.principal, run.channel, run.thread)
                self._outbox.post(tx, to, blocks.paragraph(why + note), run=run.id)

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
        try:
            return run.surface is not Surface.DM and not await access.may_show(read, place_of(run))
        except Problem:
            return True

    def _end(self, tx: Transaction, run: Run, status: RunStatus, why: str, **values: object) -> bool:
        progress = {"text": run.text, "sources": run.sources, "steps": run.steps, "tokens": run.tokens}
        if not change_open_run(tx, run.id, status=status, **progress, **values):
            return False
        if status is RunStatus.FAILED:
            record(tx, "request", run, outcome=status, why=clip(why, 200))
            self._ledger.withdraw_open(tx, run, "The request ended before this could run.")
        return True

    def _offer_the_rest(self, tx: Transaction, run: Run) -> None:
        # Even that there is more is not the channel's to know.
        offer = Offer(kind=OfferKind.REST, person=run.principal, about={"run": run.id})
        content: list[Block] = blocks.paragraph("I left out some results that this channel can't be shown.")
        to = Address(run.principal, run.channel, run.thread, ephemeral=True)
        self._outbox.post(tx, to, content + blocks.actions(offer_button(offer)), offers=[offer])


def _offers(run: Run, calls: list[Call], *, shareable: bool) -> list[Offer]:
    about = {"run": run.id}
    offers = []
    if any(call.needs_dm for call in calls):
        offers.append(Offer(kind=OfferKind.CONTINUE, person=run.principal, about=about))
    if shareable:
        offers.append(Offer(kind=OfferKind.SHARE, person=run.principal, about=about))
    if ungranted := next((call for call in calls if call.row == Row.NOT_GRANTED), None):
        wanted = {"tool": ungranted.tool, "agent": run.agent}
        offers.append(Offer(kind=OfferKind.ASK_ADMIN, person=run.principal, about=wanted))
    return offers
