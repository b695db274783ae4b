"""Checks the record against its seals, one entry at a time."""

from dataclasses import dataclass

import sqlalchemy as sa

from storage.records import SEALED, UNSEALED, ChainEnd, Record
from storage.seal import BATCH, ENTRIES, FIRST_LINK, Chain, Entry
from storage.transaction import Transaction

# Far longer than any transaction, by which an entry can follow a later one.
LATE_SECONDS = 60 * 60


class Tampered(Exception):
    """The message names the first entry that is not as it was sealed."""


@dataclass(frozen=True)
class Head:
    """The last entry's number and seal, which vouch for every entry before it."""

    number: int = 0
    seal: str = "0" * 64

    def __str__(self) -> str:
        return f"{self.number}:{self.seal}"


@dataclass(frozen=True)
class Verified:
    head: Head
    unsealed: int
    backdated: int | None
    """The first entry that is dated long before the one that it follows."""


def head_of(tx: Transaction) -> Head:
    last = tx.connection.execute(ENTRIES.where(SEALED).order_by(Record.number.desc()).limit(1)).first()
    return Head(last.number, last.seal) if last else Head()


def verify(chain: Chain, kept: Head | None, tx: Transaction) -> Verified:
    """Raises `Tampered`. `kept` is an earlier head, which the chain must still pass through."""
    # Read first, so that what a server seals meanwhile only adds to it.
    end = tx.first(ChainEnd)
    if end is None:
        raise Tampered("The row that marks the end of the chain was removed.")
    number, seal, link = 0, Head().seal, FIRST_LINK
    previous_at, backdated = 0.0, None
    with tx.connection.execute(
        ENTRIES.where(SEALED).order_by(Record.number).execution_options(yield_per=BATCH)
    ) as rows:
        for number, entry in enumerate(rows, 1):
            _check(chain, entry, number, link)
            seal, link = entry.seal, chain.link_after(entry.seal)
            if kept and kept.number == number and kept.seal != seal:
                raise Tampered(f"Entry {number} (id {entry.id}) is not that head: it or an earlier one was replaced.")
            if end.length == number and end.link != link:
                raise Tampered(f"Entry {number + 1} and any after it were removed, and the chain was wound back.")
            if entry.at < previous_at - LATE_SECONDS:
                backdated = backdated or number
            previous_at = entry.at
    if number < (reached := max(end.length, kept.number if kept else 0)):
        raise Tampered(f"Entry {number + 1} and any after it were removed: the record had reached entry {reached}.")
    if not tx.first(ChainEnd, ChainEnd.length >= number):
        raise Tampered(f"The chain was wound back, so entry {number + 1} and any after it may have been removed.")
    unsealed = tx.connection.execute(sa.select(sa.func.count()).select_from(Record).where(UNSEALED)).scalar_one()
    return Verified(Head(number, seal), unsealed, backdated)


def _check(chain: Chain, entry: Entry, number: int, link: str) -> None:
    if isinstance(entry.number, int) and entry.number > number:
        raise Tampered(f"Entry {number} was removed or moved.")
    if entry.number != number:
        raise Tampered(f"Entry {entry.number} (id {entry.id}) was inserted, or another with its number was.")
    if entry.seal != chain.seal_of(entry, number, entry.digest, link):
        fault = "does not match its seal: it was altered, inserted or moved"
    elif entry.text_removed_at is None and entry.removal_seal is None:
        if entry.digest == chain.digest_of(entry):
            return
        fault = "has had its text altered or removed"
    elif entry.removal_seal != chain.removal_seal_of(entry, entry.text_removed_at):
        fault = "has had its text removed, and not by retention"
    elif entry.why == "" and entry.facts is None:
        return
    else:
        fault = "was given text after retention had removed its own"
    raise Tampered(f"Entry {number} (id {entry.id}) {fault}.")
