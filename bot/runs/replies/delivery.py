"""Posts an answer that has passed the audience check, with the buttons that it needs."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.approvals.approvals import Approvals
from bot.runs.buttons.offers import WAITS_FOR_DM, offer_button
from bot.runs.buttons.share import Share
from bot.runs.buttons.undo import undo_offers
from bot.runs.replies.details import details_buttons
from bot.runs.replies.reports import CAN_CARRY_ON
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.outbox import Address, Outbox
from bot.wording import clip, counted, one_line
from policy.decision import Row
from policy.facts import Surface
from storage.approvals import Card, waiting_cards
from storage.content import Upload
from storage.database import Database
from storage.notices import Notice, Offer, OfferKind
from storage.origins import ToForm, ToReport, ToThread
from storage.runs import Call, EndReason, Run
from storage.transaction import Transaction

HEARD_CHARACTERS = 600
BARE_TEXT_CHARACTERS = 3500
LEFT_OUT = "There may be more, which this channel can't be shown."


@dataclass(frozen=True)
class Reply:
    run: Run
    calls: list[Call]
    body: list[Block]
    where: str = ""
    """The name of the channel in which it was asked, for an answer that is shown elsewhere."""
    private: bool = False
    """It holds something that the channel may not read, so it goes by DM."""
    share: Share | None = None
    offers: tuple[Offer, ...] = ()
    files: Sequence[Upload] = ()


def deliver(tx: Transaction, outbox: Outbox, reply: Reply) -> None:
    match reply.run.reply_to:
        case ToThread():
            _to_thread(tx, outbox, reply)
        case ToForm(view):
            _to_form(tx, outbox, reply, view)
        case ToReport():
            _to_report(tx, outbox, reply)


async def report_undelivered(db: Database, outbox: Outbox, approvals: Approvals, notice_id: str) -> None:
    """Slack has refused a notice even by DM. The person gets its bare text, and no run waits on a lost card."""

    def report(tx: Transaction) -> None:
        notice = tx.get(Notice, notice_id)
        if notice is None or not notice.blocks:
            return
        text = f"Slack wouldn't take this message as I wrote it. Here is its text.\n\n{notice.text}"
        for card in waiting_cards(tx, Card.principal == notice.person, Card.notice == notice.id):
            approvals.end(tx, [card], EndReason.CARD_REFUSED)
            text = f"Slack refused the approval card, so I haven't done this: {clip(card.summary, 300)}"
        tx.delete(Notice, Notice.id == notice.id)
        for start in range(0, len(text), BARE_TEXT_CHARACTERS):
            piece = text[start : start + BARE_TEXT_CHARACTERS]
            outbox.post(tx, Address(notice.person), [], text=piece, run=notice.run, sources=notice.sources)

    await db.write(report)


def _to_thread(tx: Transaction, outbox: Outbox, reply: Reply) -> None:
    run = reply.run
    here = Address.where_asked(run)
    offers = [*_offers(reply), *undo_offers(run, reply.calls)]
    heard = _heard(run) if run.surface is Surface.VOICE else []
    if reply.private:
        _post(tx, outbox, Address(run.principal), reply, [_why_private(reply), *heard, *reply.body], offers)
        outbox.post(tx, here, blocks.paragraph("I've answered you in a DM."))
    else:
        _post(tx, outbox, here, reply, [*heard, *reply.body], offers)
    # Only the asker is told that results were left out, since even that tells the channel something.
    for rest in _the_rest(reply):
        content = blocks.paragraph(LEFT_OUT) + blocks.actions(offer_button(rest))
        outbox.post(tx, Address.where_asked(run, ephemeral=True), content, offers=[rest])


def _to_report(tx: Transaction, outbox: Outbox, reply: Reply) -> None:
    """The huddle's report shows the outcome. The speaker gets any private answer, file or button by DM."""
    run, offers, rest = reply.run, _offers(reply), _the_rest(reply)
    outcome = blocks.paragraph("Answered by DM.") if reply.private else reply.body
    if any(offer.kind is OfferKind.CONTINUE for offer in offers) and not run.in_dm:
        outcome = [
            *(each for each in outcome if blocks.text_of(each) != WAITS_FOR_DM),
            blocks.small_print(CAN_CARRY_ON),
        ]
    if reply.files and not reply.private:
        outcome = [*outcome, blocks.small_print(f"The speaker has {counted(len(reply.files), 'file')} by DM.")]
    tx.update(Run, Run.id == run.id, outcome=outcome)
    if reply.private or offers or rest or reply.files:
        intro = _why_private(reply) if reply.private else blocks.small_print(f"From what you said in {reply.where}:")
        left_out = [blocks.small_print(LEFT_OUT)] if rest else []
        _post(tx, outbox, Address(run.principal), reply, [intro, *_heard(run), *reply.body, *left_out], offers + rest)


def _to_form(tx: Transaction, outbox: Outbox, reply: Reply, view: str) -> None:
    """A form can be closed at any moment, so the answer goes to the DM as well."""
    run = reply.run
    outbox.post(tx, Address(run.principal), reply.body, run=run.id, sources=run.sources, files=reply.files)
    first, *more = blocks.batches(reply.body, blocks.MESSAGE_CHARACTERS - 100, blocks.MESSAGE_BLOCKS - 1)
    note = blocks.small_print("The rest is in our DM." if more or reply.files else "This is also in our DM.")
    outbox.post(tx, Address(run.principal, view=view), [*first, note], run=run.id, sources=run.sources)


def _post(
    tx: Transaction, outbox: Outbox, to: Address, reply: Reply, content: list[Block], offers: list[Offer]
) -> None:
    run, buttons = reply.run, [offer_button(each) for each in offers]
    if share := reply.share:
        content, buttons, offers = [*content, share.warning], [*buttons, share.button], [*offers, share.offer]
    content = [*content, *blocks.actions(*buttons, *details_buttons(run, reply.calls))]
    outbox.post(tx, to, content, run=run.id, sources=run.sources, offers=offers, files=reply.files)


def _offers(reply: Reply) -> list[Offer]:
    run = reply.run
    offers = list(reply.offers)
    if any(call.needs_dm for call in reply.calls):
        offers.append(Offer(kind=OfferKind.CONTINUE, person=run.principal, about={"run": run.id}))
    if ungranted := next((call for call in reply.calls if call.row == Row.NOT_GRANTED), None):
        wanted = {"tool": ungranted.tool, "agent": run.agent}
        offers.append(Offer(kind=OfferKind.ASK_ADMIN, person=run.principal, about=wanted))
    return offers


def _the_rest(reply: Reply) -> list[Offer]:
    """Show me the rest is not offered beside Continue in DM, which shows the withheld results too."""
    if any(call.needs_dm for call in reply.calls) or not any(call.withheld for call in reply.calls):
        return []
    return [Offer(kind=OfferKind.REST, person=reply.run.principal, about={"run": reply.run.id})]


def _heard(run: Run) -> list[Block]:
    return blocks.quote(clip(one_line(run.text), HEARD_CHARACTERS))


def _why_private(reply: Reply) -> Block:
    return blocks.small_print(f"You asked in {reply.where}, where not everyone may read this.")
