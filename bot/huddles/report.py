"""The one reply that quotes each spoken request with its speaker and outcome."""

from bot.runs.buttons.offers import offer_button
from bot.runs.buttons.undo import undo_offers
from bot.runs.replies.details import details_buttons
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.outbox import Address, Outbox
from bot.wording import clip, counted
from policy.facts import Mark
from policy.sources import Source
from storage.database import Database
from storage.huddles import Attribution, Spoken
from storage.notices import Offer
from storage.runs import Run, calls_of, is_dm
from storage.transaction import Transaction

QUOTE_CHARACTERS = 400


async def write_report(db: Database, outbox: Outbox, report_id: str) -> None:
    """The runs have all ended by now, since this job is queued behind theirs and none waits for a card."""

    def write(tx: Transaction) -> None:
        requests = tx.all(Spoken, Spoken.report == report_id, order_by=[Spoken.id])
        if not requests:
            return
        tx.update(Spoken, Spoken.report == report_id, report=None)
        content = [blocks.small_print(f"I heard {counted(len(requests), 'request')}.")] if len(requests) > 1 else []
        offers: list[Offer] = []
        read: set[Source] = set()
        for spoken in requests:
            content += [blocks.DIVIDER] if content else []
            content += blocks.quote(blocks.bold(spoken.name), f": {clip(spoken.said, QUOTE_CHARACTERS)}")
            read.add(_source_of(spoken))
            if spoken.run is None:
                content.append(blocks.small_print(_why_not_run(spoken)))
                continue
            run = tx.one(Run, spoken.run)
            read.update(() if run.answered_privately else run.sources)
            content += _outcome(tx, run, offers)

        first = requests[0]
        to = Address(first.contact, first.channel, first.thread)
        outbox.post(tx, to, content, sources=frozenset(read), offers=offers)

    await db.write(write)


def _outcome(tx: Transaction, run: Run, offers: list[Offer]) -> list[Block]:
    calls = calls_of(tx, [run.id])
    undo = undo_offers(run, calls)
    offers += undo
    details = details_buttons(run, calls)
    return [*(run.outcome or blocks.paragraph("Stopped.")), *blocks.actions(*map(offer_button, undo), *details)]


def _why_not_run(spoken: Spoken) -> str:
    if spoken.attribution is Attribution.UNATTRIBUTED:
        return "Not run: I can't tell which one person of this workspace said it."
    return f"Not run yet: I've asked {spoken.name} by DM to confirm it."


def _source_of(spoken: Spoken) -> Source:
    mark = Mark.COLLEAGUE if spoken.by_member else Mark.OUTSIDE
    kind, value = ("pasted", spoken.contact) if is_dm(spoken.channel) else ("channel", spoken.channel or "")
    return Source(kind, value, f"a line under the name {spoken.name}", mark)
