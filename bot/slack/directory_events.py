"""Slack's change events, passed on so that every replica's mirror forgets what is no longer true."""

import sqlalchemy as sa

from bot.slack.directory import Directory
from storage.database import Database
from storage.replicas import DirectoryChange
from storage.transaction import Transaction

KEPT = 10_000
_LAST = sa.select(sa.func.coalesce(sa.func.max(DirectoryChange.number), 0))


class DirectoryEvents:
    def __init__(self, db: Database, directory: Directory) -> None:
        self._db = db
        self._forget = {
            "user": directory.staff.doubt,
            "channel": directory.conversations.changed,
            "group": directory.groups.changed,
        }
        self._seen = 0
        self.announced = 0
        """How many changes Slack has told this server of."""

    async def announce(self, kind: str, slack_id: str) -> None:
        def store(tx: Transaction) -> None:
            number = tx.connection.scalars(_LAST).one() + 1
            tx.insert(DirectoryChange(number=number, kind=kind, slack_id=slack_id))
            # Old changes are dropped by count, since a wrong clock would drop what another replica has yet to read.
            tx.delete(DirectoryChange, DirectoryChange.number <= number - KEPT)

        self._forget[kind](slack_id)
        self.announced += 1
        if not self._db.is_sqlite:
            await self._db.write(store)

    async def catch_up(self) -> None:
        """Apply the changes that other replicas announced. Call this before looking up anyone's access."""
        if self._db.is_sqlite:
            return
        for change in await self._db.read(lambda tx: tx.all(DirectoryChange, DirectoryChange.number > self._seen)):
            self._forget[change.kind](change.slack_id)
            self._seen = max(self._seen, change.number)
