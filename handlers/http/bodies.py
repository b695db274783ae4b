"""Reads a request's body without trusting its length, and checks a webhook's signature."""

from standardwebhooks import Webhook, WebhookVerificationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

UNSIGNED = "The signature is missing, wrong or more than five minutes old."


def is_signed(secret: str, body: bytes, request: Request) -> bool:
    """Checks a Standard Webhooks signature."""
    try:
        Webhook(secret).verify(body, dict(request.headers), json_parse=False)
    except (WebhookVerificationError, ValueError):
        return False
    return True


async def read_body(request: Request, limit: int) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise HTTPException(413, f"The body is over {limit} bytes.")
    except ClientDisconnect:
        raise HTTPException(400, "The body is cut short.") from None
    return bytes(body)
