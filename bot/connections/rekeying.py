"""Moves a database from one secret key to another."""

from bot.access.policies import OPERATOR
from bot.connections.vault import FINGERPRINTS, Vault
from storage.automations import Automation
from storage.clients import Registration
from storage.records import ChainEnd, Record
from storage.transaction import Transaction
from storage.verification import FormerKey, retire


def webhook_purpose(automation: Automation) -> str:
    """It changes with the author, so an earlier one can no longer set it off."""
    return f"webhook/{automation.id}/{automation.author}"


def client_purpose(client_id: str) -> str:
    return f"client/{client_id}"


def rotate(old: Vault, new: Vault, tx: Transaction) -> None:
    old.check_key(tx)
    old.chain.start(tx)
    old.chain.seal_waiting(tx)
    former = [*old.former_keys(tx), retire(old.chain, tx)]
    # Others hold these secrets, and a call's fingerprint must be the same before and after.
    in_use = [FINGERPRINTS, *map(webhook_purpose, tx.all(Automation))]
    old.hand_over(tx, new, [*in_use, *(client_purpose(each.id) for each in tx.all(Registration))])
    _take_up(tx, new, former, "The secret key was changed.")


def give_up_lost_key(new: Vault, tx: Transaction) -> FormerKey:
    """Deletes nothing. Whatever an earlier version stored under `new` can still be read."""
    lost = retire(None, tx)
    why = f"The secret key was given up as lost. The seals of the first {lost.length} entries can't be checked."
    _take_up(tx, new, [lost], why)
    return lost


def _take_up(tx: Transaction, new: Vault, former: list[FormerKey], why: str) -> None:
    tx.update(ChainEnd, key_check=new.chain.key_check)
    new.keep_former_keys(tx, former)
    new.chain.seal_waiting(tx)
    entry = Record(event="policy", who=OPERATOR, what="rotate-secret", outcome="done", why=why)
    new.chain.seal_new(tx, entry)
    tx.insert(entry)
