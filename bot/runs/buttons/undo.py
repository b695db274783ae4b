"""The Undo button, for tasks and documents. It makes ordinary calls through the gate, approved by the click."""

from bot.access.access import Access
from bot.errors import Problem
from bot.jobs import Jobs
from bot.runs.buttons.offers import Change, offer_button, revise_note
from bot.runs.start import Request, start_run
from bot.runs.state import Proposal
from bot.slack import blocks
from bot.slack.outbox import Outbox
from bot.wording import counted
from storage.approvals import Card
from storage.base import Json
from storage.notices import Notice, Offer, OfferKind
from storage.origins import FromControl, ToThread
from storage.runs import Call, Run, UndoStep, calls_of, is_dm
from storage.transaction import Transaction

KEY = "undo:"


def undo_offers(run: Run, calls: list[Call]) -> list[Offer]:
    return [Offer(kind=OfferKind.UNDO, person=run.principal, about={"run": run.id})] if _steps(calls) else []


def offer_undo_on_card(tx: Transaction, outbox: Outbox, run: Run) -> None:
    """For a run that has no answer but its card."""
    calls = calls_of(tx, [run.id])
    if not (isinstance(run.reply_to, ToThread) and calls and calls[-1].approval):
        return
    notice = tx.get(Notice, tx.one(Card, calls[-1].approval).notice)
    if notice is None:
        return
    for offer in undo_offers(run, calls):
        offer.notice = notice.id
        tx.insert(offer)
        outbox.revise(tx, notice.id, [*notice.blocks, *blocks.actions(offer_button(offer))])


async def undo(jobs: Jobs, access: Access, about: Json) -> Change:
    def change(tx: Transaction) -> str:
        run = tx.one(Run, about["run"])
        steps = _steps(calls_of(tx, [run.id]))
        if not steps:
            raise Problem("That is too old to undo.")
        # It runs in their DM, since a channel may not be allowed to read what is restored.
        notice = tx.one(Notice, _offer_for(tx, run.principal, run.id)[0].notice)
        thread = notice.thread if is_dm(notice.channel) else None
        request = Request(
            f"{KEY}{run.id}",
            run.principal,
            FromControl(),
            "Undo",
            channel=notice.channel if thread else None,
            thread=thread,
            agent=run.agent,
            sources=frozenset(source for step in steps for source in step.sources),
            calls=tuple(Proposal(step.tool, step.input, undoes=step.left) for step in steps),
        )
        start_run(tx, jobs, request)
        return "You pressed Undo." if is_dm(notice.channel) else f"{access.person.name} pressed Undo."

    return change


def show_undo_outcome(tx: Transaction, outbox: Outbox, run: Run) -> None:
    """If this run was an Undo in a channel or a huddle's report, count there how it went. A DM has its answer."""
    if not run.key.startswith(KEY):
        return
    calls = calls_of(tx, [run.id])
    done, changes = sum(call.changed for call in calls), counted(len(calls), "change")
    if done == len(calls):
        note = f"Undone: {changes} taken back."
    elif done:
        note = f"Partly undone: {done:,} of {changes} taken back. I've said why by DM."
    else:
        note = "Not undone. I've said why by DM."
    for offer in _offer_for(tx, run.principal, run.key.removeprefix(KEY)):
        notice = tx.one(Notice, offer.notice)
        if not is_dm(notice.channel) or notice.run is None:
            revise_note(tx, outbox, offer, note)


def undo_told(call: Call) -> str:
    return f"{'Undone' if call.changed else 'Not undone'}: {call.result}"


def _steps(calls: list[Call]) -> list[UndoStep]:
    """The newest comes first, so that each step finds things as its own change left them."""
    return [call.undo for call in reversed(calls) if call.undo and not call.undoes]


def _offer_for(tx: Transaction, person: str, run_id: str) -> list[Offer]:
    """The used button. There is none if its message has been forgotten since."""
    is_theirs = (Offer.kind == OfferKind.UNDO, Offer.person == person, Offer.used)
    return tx.all(Offer, *is_theirs, Offer.about["run"].as_string() == run_id)
