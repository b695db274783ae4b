"""Making, checking and revoking keys. A key is never worth more than its owner's account is now."""

import secrets
import time
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from bot.access.access import Access, People
from bot.admin.actor import Actor
from bot.errors import Mistake, NoAccess, Problem
from bot.runs.stop import Stopping
from bot.slack.identity import Person
from bot.wording import one_line, quoted
from storage.base import digest
from storage.database import Database
from storage.keys import Key, KeyKind
from storage.records import Record
from storage.runs import OPEN_STATUSES, Run
from storage.transaction import Transaction

PREFIX = "bhf_"
PER_PERSON = 50
LABEL_CHARACTERS = 80
NO_SUCH_KEY = "This key is unknown or revoked. Make one in Slack with /behalf key create."


class BadKey(Problem):
    """The token opens nothing here."""


class Keys:
    def __init__(self, db: Database, people: People, stopping: Stopping) -> None:
        self._db = db
        self._people = people
        self._stopping = stopping

    async def authenticate(self, token: str, kinds: Collection[KeyKind]) -> tuple[Key, Access]:
        """The key and its owner's access. Raises `BadKey`, or `SlackUnavailable` if the owner cannot be checked."""
        key = await self._db.read(lambda tx: tx.first(Key, Key.digest == digest(token)))
        if key is None:
            raise BadKey(NO_SUCH_KEY)
        owner = await self._owner_of(key)
        if key.kind not in kinds:
            raise BadKey(f"This key is only for {'/mcp' if key.kind is KeyKind.MCP else 'the HTTP API'}.")
        return key, owner

    async def create(
        self, actor: Actor, owner: Person, kind: KeyKind, *, label: str, decides: bool, allowlist: list[str] | None
    ) -> tuple[Key, str]:
        """The key and its token, which is kept nowhere."""
        if not _may_hold(owner, kind):
            raise NoAccess(f"Only {'admins' if kind is KeyKind.ORG else 'people'} can have an {kind} key.")
        if decides and kind is KeyKind.MCP:
            raise Mistake("Nothing asks for approval at /mcp, so an mcp key has nothing to decide.")
        if allowlist is not None and kind is not KeyKind.MCP:
            raise Mistake("--tools is for mcp keys.")
        if len(label) > LABEL_CHARACTERS:
            raise Mistake(f"A label has up to {LABEL_CHARACTERS} characters.")
        token = PREFIX + secrets.token_hex(24)
        key = Key(
            digest=digest(token),
            kind=kind,
            owner=owner.id,
            label=one_line(label),
            decides=decides,
            allowlist=allowlist,
        )

        def store(tx: Transaction) -> None:
            if tx.count(Key, Key.owner == owner.id) >= PER_PERSON:
                raise Problem(f"A person can have {PER_PERSON} keys. Revoke one first: /behalf key list")
            tx.insert(key)
            _record(tx, "create", key, actor.id, "It may decide approvals." if decides else "")

        await self._db.write(store)
        return key, token

    async def visible_to(self, actor: Actor) -> list[Key]:
        theirs = [] if actor.is_admin else [Key.owner == actor.id]
        return await self._db.read(lambda tx: tx.all(Key, *theirs, order_by=[Key.created_at]))

    async def revoke(self, actor: Actor, key_id: str) -> None:
        key = await self._db.read(lambda tx: tx.get(Key, key_id.lower()))
        if key is None or not (actor.is_admin or key.owner == actor.id):
            raise NoAccess(f"You have no key {quoted(key_id)}. /behalf key list shows yours.")
        await self._db.write(partial(self._revoke, key, actor.id, ""))

    async def revoke_lapsed(self, owner: Person) -> None:
        """Revokes the keys that they may no longer hold, so that getting the account or role back revives none."""
        if lapsed := [kind for kind in KeyKind if not _may_hold(owner, kind)]:
            why = "Its owner is no longer an admin." if owner.has_authority else "Its owner has left."
            for key in await self._db.read(lambda tx: tx.all(Key, Key.owner == owner.id, Key.kind.in_(lapsed))):
                await self._db.write(partial(self._revoke, key, owner.id, why))

    async def revoke_all_lapsed(self) -> None:
        """Catches changes whose event was lost. The roster can be old, so Slack is asked before a key is revoked."""
        directory, keys = self._people.directory, await self._db.read(lambda tx: tx.all(Key))
        with suppress(Problem):
            listed = await directory.roster()
            for key in keys:
                is_doubted = key.owner in listed and not _may_hold(listed[key.owner], key.kind)
                if is_doubted and (owner := await directory.people.get(key.owner, since=time.monotonic())):
                    await self.revoke_lapsed(owner)

    async def _owner_of(self, key: Key) -> Access:
        """Slack is asked anew before a key is ended: another process may have made it on newer facts than ours."""
        for fresh in (False, True):
            with suppress(NoAccess):
                owner = await self._people.access(key.owner, fresh=fresh)
                if _may_hold(owner.person, key.kind):
                    return owner
        person = await self._people.directory.people.get(key.owner)
        if person is None:
            raise BadKey("Slack doesn't know this key's owner.")
        await self.revoke_lapsed(person)
        raise BadKey(NO_SUCH_KEY)

    def _revoke(self, key: Key, by: str, why: str, tx: Transaction) -> None:
        """Also stops its calls that are under way at `/mcp`, so that its holder gets nothing more."""
        if tx.delete(Key, Key.id == key.id):
            _record(tx, "revoke", key, by, why)
            for run in tx.all(Run, Run.conversation == key.name, Run.status.in_(OPEN_STATUSES)):
                self._stopping.stop_run(tx, run)


def _may_hold(owner: Person, kind: KeyKind) -> bool:
    return owner.is_admin if kind is KeyKind.ORG else owner.has_authority


def _record(tx: Transaction, verb: str, key: Key, by: str, why: str) -> None:
    what = f"{verb} {key.kind} key {key.id} of {key.owner}"
    tx.insert(Record(event="account", who=by, what=what, outcome="done", why=why))
