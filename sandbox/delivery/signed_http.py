"""Delivery to a request URL, signed as Slack signs it."""

import hashlib
import hmac
import json
import time
from urllib.parse import urlencode

import aiohttp

from sandbox.wire import Envelope, Json, NotAcknowledged

FORM = "application/x-www-form-urlencoded"


async def post_signed(envelope: Envelope, url: str, signing_secret: str) -> Json:
    """Return the body of the ack."""
    content_type, body = _serialise(envelope)
    timestamp = str(int(time.time()))
    signature = hmac.new(signing_secret.encode(), f"v0:{timestamp}:{body}".encode(), hashlib.sha256)
    headers = {
        "Content-Type": content_type,
        "X-Slack-Request-Timestamp": timestamp,
        "X-Slack-Signature": f"v0={signature.hexdigest()}",
    }
    if envelope.retry_number:
        headers |= {"X-Slack-Retry-Num": str(envelope.retry_number), "X-Slack-Retry-Reason": "http_timeout"}
    try:
        async with aiohttp.request("POST", url, data=body, headers=headers, allow_redirects=False) as response:
            if not 200 <= response.status < 300:
                raise NotAcknowledged(f"The app answered with status {response.status}.")
            text = await response.text()
    except aiohttp.ClientError as error:
        raise NotAcknowledged("The app could not be reached.") from error
    if not text:
        return {}
    return dict(json.loads(text)) if response.content_type == "application/json" else {"text": text}


def _serialise(envelope: Envelope) -> tuple[str, str]:
    match envelope.type:
        case "events_api":
            return "application/json", json.dumps(envelope.payload)
        case "interactive":
            return FORM, urlencode({"payload": json.dumps(envelope.payload)})
        case "slash_commands":
            return FORM, urlencode(envelope.payload)
