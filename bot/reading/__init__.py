"""Bytes that anyone may have made, as text. A process of their own reads them, so they cost the server little."""

import asyncio
import json
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bot.slots import Slots, asker

SECONDS = 30
CPU_SECONDS = 15
MEMORY_BYTES = 512 * 2**20
TOO_HARD = "It takes too much time or memory to read."

_PROGRAM = Path(__file__).with_name("converter.py")
_FORMATS = {"application/pdf": "pdf", "text/html": "html", "application/xhtml+xml": "html"}
_TEXT_SUBTYPES = {"json", "ndjson", "xml", "csv", "yaml", "toml", "sql", "javascript", "sh"}
_CONVERTERS = Slots(3)


class Unreadable(Exception):
    """Its message is for the person, and quotes nothing of the data."""


@dataclass(frozen=True)
class Reading:
    text: str
    is_cut: bool
    caveat: str
    """Why the text may be wrong or have gaps. It quotes nothing."""


def format_of(media_type: str) -> str | None:
    """`None` for a type that cannot be read."""
    family, _, subtype = media_type.partition("/")
    is_text = family == "application" and subtype.rpartition("+")[2].removeprefix("x-") in _TEXT_SUBTYPES
    return _FORMATS.get(media_type) or ("text" if is_text or family == "text" else None)


async def read(data: bytes, form: str, *, length: int, start: int = 0, charset: str = "", address: str = "") -> Reading:
    """`length` characters from `start`, with links relative to `address`. Raises `Unreadable`."""
    job = {"form": form, "start": start, "end": start + length, "charset": charset, "address": address}
    limits = {"cpu_seconds": CPU_SECONDS, "memory_bytes": MEMORY_BYTES}
    async with _CONVERTERS.taken(asker.get()):
        answer = json.loads(await _convert(json.dumps(job | limits).encode() + b"\n" + data))
    if "problem" in answer:
        raise Unreadable(answer["problem"])
    return Reading(**answer)


async def _convert(given: bytes) -> bytes:
    pipe, nowhere = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    # Some builds of Python do not start without it.
    environment = {name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"}
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-I", _PROGRAM, stdin=pipe, stdout=pipe, stderr=nowhere, env=environment
    )
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(SECONDS):
                output, _ = await process.communicate(given)
            if process.returncode == 0:
                return output
        raise Unreadable(TOO_HARD)
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
