"""Tells an author of a first failure at once, and of later ones in one message every six hours."""

import time

from bot.automations.events import link_to
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.directory import Directory
from bot.slack.outbox import Address, Outbox
from bot.wording import clip, counted
from policy.sources import Sources
from storage.automations import Automation
from storage.base import Json
from storage.database import Database
from storage.records import Record, record_refusal
from storage.transaction import Transaction

QUIET_SECONDS = 6 * 60 * 60
LINKS_HELD = 500


class Failures:
    def __init__(self, db: Database, directory: Directory, outbox: Outbox) -> None:
        self._db = db
        self._directory = directory
        self._outbox = outbox

    def tell(
        self,
        tx: Transaction,
        as_fired: Automation,
        why: str,
        sources: Sources | None = None,
        *,
        event: Json | None = None,
        at_once: bool = False,
        in_part: bool = False,
        is_refusal: bool = False,
    ) -> None:
        """`why` goes on the record only if `sources` is `None`: no step ran, so it quotes nothing private."""
        automation = tx.first(Automation, Automation.id == as_fired.id)
        if automation is None:
            return
        outcome, cause = "failed in part" if in_part else "failed", clip(why, 500) if sources is None else ""
        entry = Record(event="automation", who=automation.author, what=automation.name, outcome=outcome, why=cause)
        if is_refusal:
            record_refusal(tx, entry)
        else:
            tx.insert(entry)
        if at_once or automation.told_at < time.time() - QUIET_SECONDS:
            news = blocks.paragraph(f"Your automation {automation.name} {outcome}. {clip(why, 1500)}")
            self._post(tx, automation, [*news, *self.what_set_off(as_fired, event or {})], sources or frozenset())
        else:
            link = link_to(self._directory, as_fired, event or {})
            links = [*automation.untold_links, link][:LINKS_HELD] if link else automation.untold_links
            tx.update(Automation, Automation.id == automation.id, untold=automation.untold + 1, untold_links=links)

    def what_set_off(self, automation: Automation, event: Json) -> list[Block]:
        link = link_to(self._directory, automation, event)
        return blocks.paragraph("It was set off by ", _linked(link)) if link else []

    def tell_held(self, tx: Transaction, automation: Automation) -> None:
        if automation.untold:
            self._post(tx, automation, [], frozenset())

    async def tell_the_rest(self) -> None:
        def due(tx: Transaction) -> list[Automation]:
            return tx.all(Automation, Automation.untold > 0, Automation.told_at < time.time() - QUIET_SECONDS)

        def tell(tx: Transaction) -> None:
            for automation in due(tx):
                self.tell_held(tx, automation)

        if await self._db.read(due):
            await self._db.write(tell)

    def _post(self, tx: Transaction, automation: Automation, news: list[Block], sources: Sources) -> None:
        tx.update(Automation, Automation.id == automation.id, told_at=time.time(), untold=0, untold_links=[])
        note = f"I'll hold further failures for six hours. For its runs: /behalf automation show {automation.name}"
        content = [*news, *_held(automation), blocks.small_print(note)]
        self._outbox.post(tx, Address(automation.author), content, sources=sources)


def _held(automation: Automation) -> list[Block]:
    if not automation.untold:
        return []
    links = automation.untold_links
    times = counted(automation.untold, "more time")
    text = f"Your automation {automation.name} has failed {times} since I last told you."
    if links:
        text += f" {'The first were' if automation.untold > LINKS_HELD else 'It was'} set off by:"
    return blocks.paragraph(text, *(span for link in dict.fromkeys(links) for span in ("\n", _linked(link))))


def _linked(address: str) -> Json:
    return {"type": "link", "url": address}
