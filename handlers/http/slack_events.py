"""`/slack/events`. The signature is checked on the raw bytes, before anything parses them."""

import time

from pydantic import SecretStr
from slack_bolt.adapter.starlette.async_handler import to_async_bolt_request, to_starlette_response
from slack_bolt.async_app import AsyncApp
from slack_sdk.signature import Clock, SignatureVerifier
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from bot.slack.api import SlackApi
from bot.slack.cache import Cache
from handlers.http.bodies import read_body

BODY_BYTES = 2 * 1024 * 1024
# Slack's own allowance for a signature's age.
SIGNATURE_SECONDS = 5 * 60
CLOCK_CHECK_SECONDS = 10


class _StoppedClock(Clock):
    def __init__(self, at: float) -> None:
        self._at = at

    def now(self) -> float:
        return self._at


def slack_events(signing_secret: SecretStr | None, bolt: AsyncApp, api: SlackApi) -> Route:
    slack_times = Cache(lambda _key: api.clock(), CLOCK_CHECK_SECONDS)

    async def is_recent(signed_at: float) -> bool:
        """If this machine's clock says no, Slack's own has the last word."""
        if abs(time.time() - signed_at) <= SIGNATURE_SECONDS:
            return True
        return abs(await slack_times.get() - signed_at) <= SIGNATURE_SECONDS

    async def receive(request: Request) -> Response:
        body = await read_body(request, BODY_BYTES)
        signed_at = _signed_at(signing_secret.get_secret_value(), body, request) if signing_secret else None
        if signed_at is None or not await is_recent(signed_at):
            return PlainTextResponse("The signature is missing, wrong or too old.", 401)
        try:
            parsed = to_async_bolt_request(request, body)
        except ValueError:
            return PlainTextResponse("The body is not what its content type says.", 400)
        return to_starlette_response(await bolt.async_dispatch(parsed))

    return Route("/slack/events", receive, methods=["POST"])


def _signed_at(secret: str, body: bytes, request: Request) -> float | None:
    """When Slack signed it, however long ago, or `None` if Slack did not."""
    try:
        at = float(request.headers.get("X-Slack-Request-Timestamp", ""))
        is_signed = SignatureVerifier(secret, _StoppedClock(at)).is_valid_request(body, dict(request.headers))
    except (ValueError, TypeError, OverflowError):
        # The SDK raises on a timestamp, signature or body that is not even well formed.
        return None
    return at if is_signed else None
