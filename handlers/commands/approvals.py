from urllib.parse import urljoin

from bot.admin.who import name_of
from bot.approvals.cards import expiry
from bot.slack import blocks
from bot.slack.blocks import Span
from bot.wording import clip
from handlers.commands.command import Invocation, Reply, command
from policy import principals
from storage.approvals import Card, CardState
from storage.notices import Notice
from storage.runs import Call
from storage.transaction import Transaction


@command("approvals")
async def approvals(asked: Invocation) -> Reply:
    """The cards that wait for you."""
    asked.words.end()
    directory, is_person = asked.core.directory, asked.actor.access is not None

    def waiting(tx: Transaction) -> list[tuple[Card, Call, Notice | None]]:
        mine = [Card.principal == asked.actor.id] if is_person else []
        cards = tx.all(Card, Card.state == CardState.WAITING, *mine, order_by=[Card.id])
        return [(card, tx.one(Call, card.call), tx.get(Notice, card.notice)) for card in cards]

    spans: list[Span] = []
    for card, proposed, notice in await asked.core.db.read(waiting):
        # The operator sees who and which tool, but not the input.
        asker = await name_of(directory, principals.user(card.principal))
        what = blocks.revealed(clip(card.summary, 200)) if is_person else f"{proposed.tool} for {asker}"
        spans.append(f"\n• {what}. {expiry(card)} ")
        if is_person and notice and notice.ts and directory.installation.url:
            path = f"archives/{notice.channel}/p{notice.ts.replace('.', '')}"
            spans.append({"type": "link", "url": urljoin(directory.installation.url, path), "text": "Open the card"})
    if not spans:
        return blocks.paragraph("Nothing is waiting for approval.")
    return blocks.paragraph(blocks.bold("Waiting for approval"), *spans)
