"""An `Idempotency-Key` stands for one request of one key's owner."""

from dataclasses import dataclass

from bot.api.refusals import Cause, Refusal
from storage.api import Attempt
from storage.transaction import Transaction


@dataclass(frozen=True)
class Idempotency:
    """Both methods refuse an `Idempotency-Key` that was used for a different request."""

    owner: str
    key: str
    fingerprint: str

    def earlier(self, tx: Transaction) -> Attempt | None:
        attempt = tx.first(Attempt, Attempt.owner == self.owner, Attempt.idempotency_key == self.key)
        if attempt and attempt.fingerprint != self.fingerprint:
            raise Refusal(Cause.IDEMPOTENCY_KEY_REUSED, "This Idempotency-Key was used for a different request.")
        return attempt

    def remember(self, tx: Transaction) -> Attempt:
        """Returns the first attempt, storing this one if there is none. Writers take turns, so none races it."""
        if first := self.earlier(tx):
            return first
        attempt = Attempt(owner=self.owner, idempotency_key=self.key, fingerprint=self.fingerprint)
        tx.insert(attempt)
        return attempt
