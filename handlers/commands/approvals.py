from urllib.parse import urljoin

from bot.approvals.cards import expiry
from bot.approvals.deciding import Deciding
from bot.slack import blocks
from bot.slack.blocks import Span
from bot.wording import clip
from handlers.commands.command import Invocation, Reply, command
from storage.approvals import call_of, notice_for, waiting_cards


@command("approvals")
async def approvals(asked: Invocation, deciding: Deciding) -> Reply:
    """The cards that wait for you."""
    asked.words.end()
    directory, access = asked.directory, asked.actor.access
    cards = await deciding.waiting_for(access) if access else await asked.read(waiting_cards)
    found = await asked.read(
        lambda tx: [(card, call_of(tx, card), notice_for(tx, card, asked.actor.id)) for card in cards]
    )
    spans: list[Span] = []
    for card, proposed, notice in found:
        # The operator sees who and which tool, but not the input.
        what = blocks.revealed(clip(card.summary, 200)) if access else proposed.tool
        spans.append(f"\n• {what}{'' if card.principal == asked.actor.id else f' for {card.asker}'}. {expiry(card)} ")
        if access and notice and notice.ts and directory.installation.url:
            path = f"archives/{notice.channel}/p{notice.ts.replace('.', '')}"
            spans.append({"type": "link", "url": urljoin(directory.installation.url, path), "text": "Open the card"})
    if not spans:
        return blocks.paragraph("Nothing is waiting for approval.")
    return blocks.paragraph(blocks.bold("Waiting for approval"), *spans)
