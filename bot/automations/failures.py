"""An author hears of a failure at once, and of those that follow it together."""

import time
from collections.abc import Iterable

from bot.slack import blocks
from bot.slack.outbox import Address, Outbox
from bot.wording import clip, counted
from storage.automations import Automation
from storage.base import Json
from storage.database import Database
from storage.records import Record
from storage.transaction import Transaction

QUIET_SECONDS = 6 * 60 * 60


class Failures:
    def __init__(self, db: Database, outbox: Outbox) -> None:
        self._db = db
        self._outbox = outbox

    def tell(
        self,
        tx: Transaction,
        seen: Automation,
        why: str,
        sources: Iterable[Json] | None = None,
        *,
        at_once: bool = False,
        in_part: bool = False,
    ) -> None:
        """Without `sources`, no step has run, so `why` quotes nothing that was read and goes on the record."""
        automation = tx.first(Automation, Automation.id == seen.id)
        if automation is None:
            return
        outcome, cause = "failed in part" if in_part else "failed", clip(why, 500) if sources is None else ""
        tx.insert(Record(event="automation", who=automation.author, what=automation.name, outcome=outcome, why=cause))
        if at_once or automation.told_at < time.time() - QUIET_SECONDS:
            self._post(tx, automation, f"Your automation {automation.name} {outcome}. {clip(why, 1500)}", sources or ())
        else:
            tx.update(Automation, Automation.id == automation.id, untold=automation.untold + 1)

    async def tell_the_rest(self) -> None:
        def due(tx: Transaction) -> list[Automation]:
            return tx.all(Automation, Automation.untold > 0, Automation.told_at < time.time() - QUIET_SECONDS)

        def tell(tx: Transaction) -> None:
            for automation in due(tx):
                times = counted(automation.untold, "more time")
                self._post(
                    tx, automation, f"Your automation {automation.name} has failed {times} since I last told you.", ()
                )

        if await self._db.read(due):
            await self._db.write(tell)

    def _post(self, tx: Transaction, automation: Automation, text: str, sources: Iterable[Json]) -> None:
        tx.update(Automation, Automation.id == automation.id, told_at=time.time(), untold=0)
        note = f"I'll hold further failures for six hours. For its runs: /behalf automation show {automation.name}"
        self._outbox.post(
            tx, Address(automation.author), [*blocks.paragraph(text), blocks.small_print(note)], sources=sources
        )
