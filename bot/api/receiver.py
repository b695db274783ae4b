"""The webhook's receiver. Its address is encrypted like its secret, since many addresses hold a token."""

import base64
import json
import secrets
from contextlib import suppress
from dataclasses import asdict, dataclass

import httpx2

from bot.connections.vault import Vault
from bot.errors import Mistake, Problem
from bot.network import Network, PrivateAddress, has_valid_port
from bot.wording import clip
from storage.accounts import Secret
from storage.api import WebhookEvent
from storage.records import Record
from storage.transaction import Transaction

STORED_AS = "webhook"


@dataclass(frozen=True)
class Receiver:
    url: str
    secret: str


async def new_receiver(network: Network, typed: str) -> Receiver:
    try:
        url = httpx2.URL(typed)
        is_whole = url.scheme in ("http", "https") and bool(url.host) and not url.userinfo and has_valid_port(url)
    except (httpx2.InvalidURL, UnicodeError):
        is_whole = False
    if not is_whole:
        raise Mistake("URL is the receiver's address, with no user name, such as https://ops.example.com/behalf.")
    if url.scheme == "http" and not network.is_listed(url):
        raise Problem(f"{clip(url.host, 80)} needs https, unless the operator lists it in BEHALF_PRIVATE_HOSTS.")
    # A host that does not resolve yet is accepted, since every delivery checks it again.
    with suppress(httpx2.ConnectError):
        try:
            await network.addresses(url)
        except PrivateAddress as refusal:
            raise Problem(str(refusal)) from None
    return Receiver(str(url), f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}")


def has_receiver(tx: Transaction) -> bool:
    return tx.get(Secret, STORED_AS) is not None


def load_receiver(tx: Transaction, vault: Vault) -> Receiver | None:
    try:
        stored = vault.get(tx, STORED_AS)
    except Problem:
        raise Problem("The webhook was set under another BEHALF_SECRET_KEY. Set it again.") from None
    return Receiver(**json.loads(stored)) if stored else None


def set_receiver(tx: Transaction, vault: Vault, receiver: Receiver, *, by: str) -> None:
    """Events whose delivery has failed are tried at the new address at once."""
    vault.put(tx, STORED_AS, json.dumps(asdict(receiver)))
    tx.update(WebhookEvent, WebhookEvent.due_at.is_not(None), WebhookEvent.failure != "", due_at=0)
    host = httpx2.URL(receiver.url).host
    tx.insert(Record(event="policy", who=by, what="webhook set", outcome="done", why=f"Events go to {host}."))


def clear_receiver(tx: Transaction, *, by: str) -> None:
    if not tx.delete(Secret, Secret.key == STORED_AS):
        raise Problem("No webhook is set.")
    tx.delete(WebhookEvent)
    tx.insert(Record(event="policy", who=by, what="webhook clear", outcome="done"))
