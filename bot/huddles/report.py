"""The one reply that quotes each spoken request with its speaker and outcome."""

from bot.runs.buttons.offers import offer_button
from bot.runs.buttons.undo import undo_offers
from bot.runs.context.passing import was_in_passing
from bot.runs.replies.details import details_buttons
from bot.runs.replies.reports import HEARD_AGAIN, UNCONFIRMED, quote_of, show_outcome
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.outbox import Address, Outbox
from bot.wording import counted
from policy.facts import Mark
from policy.sources import Source
from storage.database import Database
from storage.huddles import Attribution, Spoken, TranscriptKind
from storage.notices import Offer
from storage.runs import Run, calls_of, is_dm
from storage.transaction import Transaction


async def write_report(db: Database, outbox: Outbox, report_id: str) -> None:
    """The runs have all ended by now, since this job is queued behind theirs and none waits for a card."""

    def write(tx: Transaction) -> None:
        heard = tx.all(Spoken, Spoken.report == report_id, order_by=[Spoken.id])
        if not heard:
            return
        tx.update(Spoken, Spoken.report == report_id, report=None)
        runs = {run.id: run for run in tx.all(Run, Run.id.in_([each.run for each in heard if each.run]))}
        requests = [each for each in heard if not (each.run and was_in_passing(runs[each.run]))]
        to = Address(heard[0].contact, heard[0].channel, heard[0].thread)
        if requests:
            _post(tx, outbox, to, requests, runs)
        elif heard[0].transcript is TranscriptKind.PASTED:
            # Someone sent it, and waits for an answer.
            outbox.post(tx, to, blocks.paragraph("I read that, and found nothing addressed to me."))
        # A speaker may have confirmed a request, or carried one on, before this report was due.
        for spoken in heard:
            if spoken.run:
                show_outcome(tx, outbox, spoken)

    await db.write(write)


def _post(tx: Transaction, outbox: Outbox, to: Address, requests: list[Spoken], runs: dict[str, Run]) -> None:
    content = [blocks.small_print(f"I heard {counted(len(requests), 'request')}.")] if len(requests) > 1 else []
    offers: list[Offer] = []
    read: set[Source] = set()
    for spoken in requests:
        content += [blocks.DIVIDER] if content else []
        content += quote_of(spoken)
        read.add(_source_of(spoken))
        if spoken.run is None:
            content.append(blocks.small_print(_why_not_run(spoken)))
            continue
        run = runs[spoken.run]
        read.update(() if run.answered_privately else run.sources)
        content += _outcome(tx, run, offers)
    outbox.post(tx, to, content, sources=frozenset(read), offers=offers)


def _outcome(tx: Transaction, run: Run, offers: list[Offer]) -> list[Block]:
    calls = calls_of(tx, [run.id])
    undo = undo_offers(run, calls)
    offers += undo
    details = details_buttons(run, calls)
    return [*(run.outcome or blocks.paragraph("Stopped.")), *blocks.actions(*map(offer_button, undo), *details)]


def _why_not_run(spoken: Spoken) -> str:
    if spoken.attribution is Attribution.UNATTRIBUTED:
        return "Not run: I can't tell which one person of this workspace said it."
    if spoken.attribution is Attribution.REPEAT:
        return HEARD_AGAIN
    return f"{UNCONFIRMED} {spoken.name} by DM to confirm it."


def _source_of(spoken: Spoken) -> Source:
    mark = Mark.COLLEAGUE if spoken.by_member else Mark.OUTSIDE
    kind, value = ("pasted", spoken.contact) if is_dm(spoken.channel) else ("channel", spoken.channel or "")
    return Source(kind, value, f"a line under the name {spoken.name}", mark)
