"""`/webhooks/huddles`: signed lines from a meeting recorder, in our own payload or Recall.ai's."""

import json
from typing import Any

from pydantic import BaseModel, Field, SecretStr, ValidationError
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from bot.huddles.live import LiveFeed, NotAttending, Utterance
from bot.validation import HTTP_REQUEST, in_words
from handlers.http.bodies import UNSIGNED, is_signed, read_body
from storage.base import Json

BODY_BYTES = 256 * 1024


class Payload(BaseModel):
    channel: str = Field(min_length=1, max_length=40)
    thread_ts: str | None = Field(None, max_length=40)
    user_id: str | None = Field(None, pattern=r"^[UW][A-Z0-9_]+$", max_length=40)
    speaker: str | None = Field(None, max_length=200)
    text: str = Field(max_length=10_000)
    start_ms: float | None = Field(None, ge=0, allow_inf_nan=False)


def huddle_lines(secret: SecretStr | None, feed: LiveFeed) -> Route:
    async def receive(request: Request) -> Response:
        if secret is None:
            return PlainTextResponse("The live feed is off until BEHALF_HUDDLE_SECRET is set.", 404)
        body = await read_body(request, BODY_BYTES)
        if not is_signed(secret.get_secret_value(), body, request):
            return PlainTextResponse(UNSIGNED, 401)
        try:
            line = _parse(json.loads(body))
        except ValidationError as failure:
            return PlainTextResponse(in_words(failure.errors()[0], HTTP_REQUEST), 422)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            return PlainTextResponse("The body is neither a line nor a transcript.data event of Recall.ai.", 422)
        if line is None:
            return PlainTextResponse("ignored")

        at = None if line.start_ms is None else line.start_ms / 1000
        delivery = request.headers["webhook-id"][:200]
        try:
            await feed.receive(
                Utterance(delivery, line.channel, line.thread_ts, line.user_id, line.speaker or "", line.text, at)
            )
        except NotAttending as refusal:
            return PlainTextResponse(str(refusal), 409)
        return PlainTextResponse("stored")

    return Route("/webhooks/huddles", receive, methods=["POST"])


def _parse(body: Any) -> Payload | None:
    if not isinstance(body, dict) or "event" not in body:
        return Payload.model_validate(body)
    # Partial results come again as final ones, and other events hold no words.
    return _from_recall(body["data"]) if body["event"] == "transcript.data" else None


def _from_recall(event: Json) -> Payload:
    """Recall.ai numbers its participants itself, so its lines have only a name."""
    words, metadata = event["data"]["words"], event["bot"].get("metadata") or {}
    start = (words[0].get("start_timestamp") or {}).get("relative") if words else None
    return Payload.model_validate(
        {
            "channel": metadata.get("channel"),
            "thread_ts": metadata.get("thread_ts"),
            "speaker": (event["data"].get("participant") or {}).get("name"),
            "text": " ".join(word["text"].strip() for word in words),
            "start_ms": None if start is None else float(start) * 1000,
        }
    )
