"""Reads a request's body without trusting its length."""

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request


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
