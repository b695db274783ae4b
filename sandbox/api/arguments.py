"""Reads a call's arguments from the query, a form or a JSON body."""

import json
from contextlib import suppress

from aiohttp import web

from sandbox.wire import Json, Refusal

NESTED = ("blocks", "view", "metadata")


async def read_arguments(request: web.Request) -> Json:
    args: Json = dict(request.query)
    if request.content_type != "application/json":
        args |= await request.post()
    elif body := await request.text():
        args |= _parse_object(body)
    for name in NESTED:
        if isinstance(args.get(name), str):
            with suppress(ValueError):  # Left as a string, it fails validation with a better message.
                args[name] = json.loads(args[name])
    return {name: value for name, value in args.items() if value is not None}


def _parse_object(body: str) -> Json:
    try:
        parsed = json.loads(body)
    except ValueError:
        raise Refusal("invalid_json") from None
    if not isinstance(parsed, dict):
        raise Refusal("json_not_object")
    return parsed
