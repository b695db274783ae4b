"""Secrets, encrypted at rest. Each is bound to its own key, so one person's row cannot stand in for another's."""

import base64
import secrets
import time
from functools import partial

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from bot.errors import Problem
from storage.accounts import Secret
from storage.connections import Connection
from storage.transaction import Transaction

NONCE_BYTES = 12
WRONG_KEY = (
    "The stored credentials were encrypted with another BEHALF_SECRET_KEY. "
    "The operator puts that key back, or removes every connection and adds them again."
)


def derived_key(secret_key: str, purpose: str) -> bytes:
    return HKDF(SHA256(), length=32, salt=None, info=f"behalf/{purpose}".encode()).derive(secret_key.encode())


class Vault:
    def __init__(self, secret_key: str) -> None:
        self._cipher = AESGCM(derived_key(secret_key, "credentials"))
        self.derive = partial(derived_key, secret_key)
        """A secret for a purpose, which need not be stored."""

    def get(self, tx: Transaction, key: str) -> str | None:
        """Raises `Problem` if it was stored under another key."""
        secret = tx.get(Secret, key)
        return None if secret is None or _has_expired(secret) else self._opened(secret)

    def put(
        self,
        tx: Transaction,
        key: str,
        value: str,
        *,
        connection: str | None = None,
        account: str | None = None,
        seconds: float | None = None,
    ) -> None:
        # Under two keys, no process could read them all.
        self.check_key(tx)
        nonce = secrets.token_bytes(NONCE_BYTES)
        sealed = base64.b64encode(nonce + self._cipher.encrypt(nonce, value.encode(), key.encode())).decode()
        expires_at = None if seconds is None else time.time() + seconds
        tx.delete(Secret, Secret.key == key)
        tx.insert(Secret(key=key, sealed=sealed, connection=connection, account=account, expires_at=expires_at))

    def check_key(self, tx: Transaction) -> None:
        if secret := tx.first(Secret, Secret.connection.is_not(None)):
            self._opened(secret)

    def address_of(self, tx: Transaction, connection: Connection) -> str:
        """A URL, or a command as a shell would quote it."""
        address = self.get(tx, f"address/{connection.id}")
        if address is None:
            raise Problem(f"The {connection.name} connection has just been removed.")
        return address

    def keep_address(self, tx: Transaction, connection: Connection, address: str) -> None:
        self.put(tx, f"address/{connection.id}", address, connection=connection.id)

    def _opened(self, secret: Secret) -> str:
        sealed = base64.b64decode(secret.sealed)
        try:
            return self._cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], secret.key.encode()).decode()
        except InvalidTag:
            raise Problem(WRONG_KEY) from None


def _has_expired(secret: Secret) -> bool:
    return secret.expires_at is not None and secret.expires_at <= time.time()
