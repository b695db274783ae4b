"""Whatever goes wrong leaves in one shape, with the status that a client expects."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from bot.admin.keys import BadKey
from bot.api.refusals import Cause, Refusal
from bot.errors import Problem
from bot.slack.api import SlackRefused, SlackUnavailable
from bot.validation import HTTP_REQUEST, in_words
from storage.database import DatabaseUnavailable, Outage

OUTAGE_SECONDS = 5
CAUSES = {
    401: [Cause.BAD_KEY],
    403: [Cause.FORBIDDEN],
    404: [Cause.NOT_FOUND],
    405: [Cause.METHOD_NOT_ALLOWED],
    409: [Cause.ALREADY_ENDED, Cause.NOT_SEEN, Cause.IDEMPOTENCY_KEY_REUSED],
    413: [Cause.TOO_LARGE],
    422: [Cause.INVALID],
    429: [Cause.RATE_LIMITED, Cause.TOO_MANY_OPEN_RUNS],
    500: [Cause.INTERNAL],
    503: [Cause.SLACK_UNAVAILABLE, Cause.DATABASE_UNAVAILABLE],
}
STATUSES = {cause: status for status, causes in CAUSES.items() for cause in causes}
HEADERS = {401: "WWW-Authenticate", 429: "Retry-After", 503: "Retry-After"}


class Error(BaseModel):
    code: Cause
    message: str


class Failure(BaseModel):
    error: Error


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For the OpenAPI document."""
    return {
        status: {"model": Failure, "description": " or ".join(f"`{cause}`" for cause in CAUSES[status])}
        | (
            {"headers": {HEADERS[status]: {"required": True, "schema": {"type": "string"}}}}
            if status in HEADERS
            else {}
        )
        for status in statuses
    }


def answer_errors(app: FastAPI) -> None:
    # Starlette still logs what only `Exception` catches.
    for kind in (Problem, Outage, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    refusal, headers = _as_refusal(error), {}
    if refusal.retry_after:
        headers["Retry-After"] = str(refusal.retry_after)
    if refusal.cause is Cause.BAD_KEY:
        headers["WWW-Authenticate"] = 'Bearer realm="Behalf"'
    if refusal.cause is Cause.METHOD_NOT_ALLOWED:
        headers["Allow"] = _allowed(request)
    failure = Failure(error=Error(code=refusal.cause, message=str(refusal)))
    return Response(failure.model_dump_json(), STATUSES[refusal.cause], headers, "application/json")


def _as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case BadKey():
            return Refusal(Cause.BAD_KEY, str(error))
        case RequestValidationError():
            return Refusal(Cause.INVALID, in_words(error.errors()[0], HTTP_REQUEST))
        case HTTPException(status_code=404):
            return Refusal(Cause.NOT_FOUND, "There is no such path. /api/v1/openapi.json lists them.")
        case HTTPException(status_code=405):
            return Refusal(Cause.METHOD_NOT_ALLOWED, "This path takes only the methods in the Allow header.")
        case HTTPException():
            return Refusal(Cause.TOO_LARGE if error.status_code == 413 else Cause.INVALID, error.detail)
        case SlackUnavailable() | SlackRefused():
            return Refusal(Cause.SLACK_UNAVAILABLE, str(error), retry_after=OUTAGE_SECONDS)
        case DatabaseUnavailable():
            return Refusal(Cause.DATABASE_UNAVAILABLE, str(error), retry_after=OUTAGE_SECONDS)
    return Refusal(Cause.INTERNAL, "Something went wrong on my side. An admin can find the cause in my log.")


def _allowed(request: Request) -> str:
    """The router would name only the first of a path's routes."""
    methods = request.app.openapi()["paths"].get(request.scope["route"].path, ["get"])
    return ", ".join([*map(str.upper, methods), *["HEAD"] * ("get" in methods)])
