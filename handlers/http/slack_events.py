"""`/slack/events`. The signature is checked on the raw bytes, before anything parses them."""

from collections.abc import Awaitable, Callable

from pydantic import SecretStr
from slack_bolt.adapter.starlette.async_handler import to_async_bolt_request, to_starlette_response
from slack_bolt.async_app import AsyncApp
from slack_sdk.signature import SignatureVerifier
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from handlers.http.bodies import read_body

BODY_BYTES = 2 * 1024 * 1024


def slack_events(bolt: AsyncApp, signing_secret: SecretStr | None) -> Callable[[Request], Awaitable[Response]]:
    verifier = SignatureVerifier(signing_secret.get_secret_value()) if signing_secret else None

    async def receive(request: Request) -> Response:
        body = await read_body(request, BODY_BYTES)
        if verifier is None or not _is_signed(verifier, body, request):
            return PlainTextResponse("The signature is missing, wrong or too old.", 401)
        try:
            parsed = to_async_bolt_request(request, body)
        except ValueError:
            return PlainTextResponse("The body is not what its content type says.", 400)
        return to_starlette_response(await bolt.async_dispatch(parsed))

    return receive


def _is_signed(verifier: SignatureVerifier, body: bytes, request: Request) -> bool:
    try:
        return verifier.is_valid_request(body, dict(request.headers))
    except (ValueError, TypeError, OverflowError):
        # The SDK raises on a timestamp, signature or body that is not even well formed.
        return False
