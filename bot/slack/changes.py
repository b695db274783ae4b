"""Slack's change events, passed on so that every replica's mirror forgets what is no longer true."""

import time

import sqlalchemy as sa

from bot.slack.directory import FACT_SECONDS, Directory
from storage.database import Database
from storage.replicas import DirectoryChange
from storage.transaction import Transaction

KEPT_SECONDS = 60 * FACT_SECONDS
_LAST = sa.select(sa.func.coalesce(sa.func.max(DirectoryChange.number), 0))


class Changes:
    def __init__(self, db: Database, directory: Directory) -> None:
        self._db = db
        self._forget = {
            "user": directory.person_changed,
            "channel": directory.channel_changed,
            "group": directory.group_changed,
        }
        self._seen = 0

    async def announce(self, kind: str, slack_id: str) -> None:
        def store(tx: Transaction) -> None:
            tx.insert(DirectoryChange(number=tx.connection.scalars(_LAST).one() + 1, kind=kind, slack_id=slack_id))
            tx.delete(DirectoryChange, DirectoryChange.at < time.time() - KEPT_SECONDS)

        self._forget[kind](slack_id)
        if not self._db.is_sqlite:
            await self._db.write(store)

    async def catch_up(self) -> None:
        """Before anyone's access is looked up."""
        if self._db.is_sqlite:
            return
        for change in await self._db.read(lambda tx: tx.all(DirectoryChange, DirectoryChange.number > self._seen)):
            self._forget[change.kind](change.slack_id)
            self._seen = max(self._seen, change.number)
