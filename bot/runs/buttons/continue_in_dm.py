"""Carrying a run on: in the asker's DM with Continue in DM or Show me the rest, and in place with Continue."""

from dataclasses import replace

import sqlalchemy as sa

from bot import ledger
from bot.access.access import Access
from bot.errors import Problem
from bot.jobs import Jobs
from bot.models.meter import check_costs
from bot.runs.buttons.offers import Change, unexpired_run
from bot.runs.replies.reports import show_sequel
from bot.runs.start import continuing, start_run
from bot.runs.state import Proposal
from bot.slack import blocks
from bot.slack.outbox import Address, Outbox
from bot.wording import clip, one_line
from storage.base import Json
from storage.database import Database
from storage.notices import Notice, Offer, OfferKind
from storage.runs import Run, calls_of, run_with_key
from storage.transaction import Transaction


async def continue_in_dm(db: Database, outbox: Outbox, jobs: Jobs, access: Access, about: Json) -> Change:
    """Start a run that has all that this one read and did. One answer's buttons start only one between them."""
    began = await unexpired_run(db, about["run"])
    await unexpired_run(db, began.lineage[0])
    if not await access.may_read(began.sources):
        raise Problem("You can no longer read something that this request used. Ask me again in a DM.")
    key, in_place = f"continue:{began.id}", bool(about.get("in_place"))
    if in_place:
        await check_costs(db, access.policy, began)
    where = "" if in_place else await access.directory.label_of(began.channel)

    def change(tx: Transaction) -> str:
        if run_with_key(tx, key):
            raise Problem("You have already continued this request. Use the buttons under its latest answer.")
        request = continuing(began, key, after_limit=in_place or _stopped_at_a_limit(tx, began))
        for_dm = [call for call in calls_of(tx, [began.id]) if call.needs_dm or call.withheld]
        if in_place:
            place: Json = {name: getattr(began, name) for name in ("channel", "thread", "conversation", "quotes")}
            run = start_run(tx, jobs, replace(request, **place))
            # The next answer offers the DM for these, since this one no longer can.
            for call in for_dm:
                ledger.hand_on(tx, run, call)
            show_sequel(tx, outbox, run)
            return "Continued."
        run = start_run(tx, jobs, replace(request, calls=tuple(Proposal(call.tool, call.input) for call in for_dm)))
        intro = blocks.small_print(f"Continuing from {where}: “{clip(one_line(began.text), 200)}”")
        outbox.post(tx, Address(run.principal), [intro], run=run.id)
        show_sequel(tx, outbox, run)
        return "Continued in a DM."

    return change


def _stopped_at_a_limit(tx: Transaction, run: Run) -> bool:
    answers = sa.select(Notice.id).where(Notice.run == run.id)
    offers = tx.all(Offer, Offer.notice.in_(answers), Offer.kind == OfferKind.CONTINUE)
    return any(offer.about.get("in_place") for offer in offers)
