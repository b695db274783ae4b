"""When Slack refuses a notice even by DM, the person still hears of it, and no run waits on a lost card."""

from bot.approvals.approvals import Approvals
from bot.slack.outbox import Address, Outbox
from bot.wording import clip
from storage.database import Database
from storage.notices import Notice
from storage.runs import EndReason
from storage.transaction import Transaction

BARE_TEXT_CHARACTERS = 3500


async def report_undelivered(db: Database, outbox: Outbox, approvals: Approvals, notice_id: str) -> None:
    def report(tx: Transaction) -> None:
        notice = tx.get(Notice, notice_id)
        if notice is None or not notice.blocks:
            return
        text = f"Slack wouldn't take this message as I wrote it. Here is its text.\n\n{notice.text}"
        for card in approvals.waiting_for(tx, notice.person):
            if card.notice == notice.id:
                approvals.end(tx, card, EndReason.CARD_REFUSED)
                text = f"Slack refused the approval card, so I haven't done this: {clip(card.summary, 300)}"
        tx.delete(Notice, Notice.id == notice.id)
        for start in range(0, len(text), BARE_TEXT_CHARACTERS):
            piece = text[start : start + BARE_TEXT_CHARACTERS]
            outbox.post(tx, Address(notice.person), [], text=piece, run=notice.run, sources=notice.sources)

    await db.write(report)
