"""What every request passes before FastAPI reads it: the key, its rate, and only then the body."""

import hashlib
import json
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json
from starlette.datastructures import MutableHeaders
from starlette.types import Message

from bot.access.access import Access
from bot.admin.keys import Keys
from bot.api.refusals import Cause, Refusal
from handlers.http.bodies import read_body
from storage.keys import Key, KeyKind

BODY_BYTES = 256 * 1024


@dataclass(frozen=True)
class Admitted:
    key: Key
    owner: Access
    fingerprint: str
    """Equal for two requests to one path with the same JSON, however it is laid out."""


class AdmittingRoute(APIRoute):
    """A dependency would be too late: FastAPI reads the body before it runs any."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def admit(request: Request) -> Response:
            keys: Keys = request.app.state.keys
            authenticate = partial(keys.authenticate, _token(request), (KeyKind.API, KeyKind.ORG))
            key, owner = await authenticate()
            if wait := request.app.state.limit.wait_for(key.id):
                told = f"This key may make {request.app.state.limit.per_minute:,} requests a minute."
                raise Refusal(Cause.RATE_LIMITED, told, retry_after=wait)
            body = b""
            if request.method == "POST":
                body = await read_body(request, BODY_BYTES)
                # The key is checked again, since a sender can hold the body back until after a revocation.
                key, owner = await authenticate()
            # The key's kind is included, or a repeat would show a person's run to their organisation key.
            asked = json.dumps([key.kind, request.scope["path"], _parsed(body)], sort_keys=True)
            request.state.admitted = Admitted(key, owner, hashlib.sha256(asked.encode()).hexdigest())
            response = await handle(_as_json(request, body))
            response.headers["Cache-Control"] = "no-store"
            return response

        return admit


def _token(request: Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Refusal(Cause.BAD_KEY, "Send a key, as Authorization: Bearer bhf_…")
    return token.strip()


def _parsed(body: bytes) -> Any:
    """Unlike Python's parser, this one refuses lone surrogates, NaN and deep nesting."""
    try:
        return from_json(body, allow_inf_nan=False) if body else None
    except ValueError as error:
        raise Refusal(Cause.INVALID, f"The body is not JSON: {error}.") from None


def _as_json(request: Request, body: bytes) -> Request:
    """Ignores the content type. That is safe, since no browser sends a key by itself with a forged form."""

    async def receive() -> Message:
        return {"type": "http.request", "body": body}

    MutableHeaders(scope=request.scope)["Content-Type"] = "application/json"
    return Request(request.scope, receive)
