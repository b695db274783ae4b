"""Why a request to the API was refused, as a code for programs and a sentence for people."""

from enum import StrEnum

from bot.errors import Problem


class Cause(StrEnum):
    BAD_KEY = "bad_key"
    FORBIDDEN = "forbidden"
    NOT_FOUND = "not_found"
    METHOD_NOT_ALLOWED = "method_not_allowed"
    ALREADY_ENDED = "already_ended"
    NOT_SEEN = "not_seen"
    IDEMPOTENCY_KEY_REUSED = "idempotency_key_reused"
    TOO_LARGE = "too_large"
    INVALID = "invalid"
    RATE_LIMITED = "rate_limited"
    TOO_MANY_OPEN_RUNS = "too_many_open_runs"
    INTERNAL = "internal"
    SLACK_UNAVAILABLE = "slack_unavailable"
    DATABASE_UNAVAILABLE = "database_unavailable"


class Refusal(Problem):
    def __init__(self, cause: Cause, message: str, *, retry_after: int | None = None) -> None:
        super().__init__(message)
        self.cause = cause
        self.retry_after = retry_after
