"""Buttons that work once, for one person."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from bot.access.access import Access, People
from bot.errors import NoAccess, Problem
from bot.gate.judge import PolicyChanged
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.outbox import Outbox
from storage.base import Json
from storage.database import Database
from storage.notices import Notice, Offer, OfferKind
from storage.records import record_refusal, refusal
from storage.runs import Run
from storage.transaction import Transaction

OFFER = "offer"
LABELS = {
    OfferKind.CONTINUE: "Continue in DM",
    OfferKind.REST: "Show me the rest",
    OfferKind.SHARE: "Share",
    OfferKind.ASK_ADMIN: "Ask an admin",
    OfferKind.UNDO: "Undo",
    OfferKind.CONFIRM: "That was me",
    OfferKind.TURN_ON: "Turn on",
    OfferKind.RUN_THEM: "Run them",
    OfferKind.ACCEPT_ITEM: "Accept",
    OfferKind.DECLINE_ITEM: "Decline",
}
PRIMARY = (OfferKind.CONTINUE, OfferKind.GRANT, OfferKind.CONFIRM, OfferKind.TURN_ON, OfferKind.ACCEPT_ITEM)
WAITS_FOR_DM = "The next step is in a DM with me."
"""All that a channel is told of a request that needs the DM. It goes once the button is pressed."""

Change = Callable[[Transaction], str]
"""Does what was offered, and returns the line that takes the button's place."""

Prepare = Callable[[Access, Json], Awaitable[Change]]
"""Asks Slack for whatever the change needs. If it raises `Problem`, the button can be pressed again."""


def offer_button(offer: Offer, label: str | None = None) -> Json:
    if offer.kind is OfferKind.CONTINUE and offer.about.get("in_place"):
        label = "Continue"
    style = "primary" if offer.kind in PRIMARY else None
    return blocks.button(label or LABELS[offer.kind], f"{OFFER}.{offer.id}", offer.id, style)


async def unexpired_run(db: Database, run_id: str) -> Run:
    run = await db.read(lambda tx: tx.one(Run, run_id))
    if run.expired:
        raise Problem("This request is too old for that. Ask me again.")
    return run


class Offers:
    def __init__(self, db: Database, people: People, outbox: Outbox, kinds: Mapping[OfferKind, Prepare]) -> None:
        self._db = db
        self._people = people
        self._outbox = outbox
        self._kinds = kinds

    async def take(self, offer_id: str, *, by: str) -> str:
        offer = await self._db.read(lambda tx: tx.get(Offer, offer_id))
        if offer is None:
            raise Problem("This button is too old to use. Ask me again.")
        if offer.person != by:
            raise Problem("Only the person who asked can use this button.")
        while True:
            with suppress(PolicyChanged):
                return await self._take(offer, by)

    async def _take(self, offer: Offer, by: str) -> str:
        try:
            # Sharing is decided on what Slack says now, as an approved call is.
            access = await self._people.access(by, fresh=offer.kind is OfferKind.SHARE)
            change = await self._kinds[offer.kind](access, offer.about)
        except NoAccess:
            # The refusal's words are left out, since they can name a resource and would be kept for good.
            refused = refusal(by, f"button {offer.kind}", "")
            await self._db.write(lambda tx: record_refusal(tx, refused))
            raise

        def commit(tx: Transaction) -> str:
            if not tx.update(Offer, Offer.id == offer.id, ~Offer.used, used=True):
                raise Problem("You have already used this button.")
            note = change(tx)
            self._outbox.revise(tx, offer.notice, _without(offer, tx.one(Notice, offer.notice).blocks, note))
            return note

        return await self._db.write(commit, urgent=True)


def _without(offer: Offer, content: list[Block], note: str) -> list[Block]:
    revised: list[Block] = []
    for block in content:
        if offer.kind is OfferKind.CONTINUE and blocks.text_of(block) == WAITS_FOR_DM:
            continue
        buttons = block["elements"] if block["type"] == "actions" else []
        others = [button for button in buttons if button["value"] != offer.id]
        revised += [block] if others == buttons else [_note_for(offer, note), *blocks.actions(*others)]
    return revised


def revise_note(tx: Transaction, outbox: Outbox, offer: Offer, note: str) -> None:
    """Change the line that took a used button's place."""
    content = tx.one(Notice, offer.notice).blocks
    revised = [_note_for(offer, note) if block.get("block_id") == offer.id else block for block in content]
    outbox.revise(tx, offer.notice, revised)


def _note_for(offer: Offer, note: str) -> Block:
    return blocks.small_print(note) | {"block_id": offer.id}
