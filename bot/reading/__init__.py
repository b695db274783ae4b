"""Files that anyone may have made, as text and pictures. A capped process of its own reads each one."""

import asyncio
import io
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from bot.reading.converter.formats import claimed_format
from bot.reading.converter.result import Image, Reading, Unreadable
from bot.slots import Slots, asker

__all__ = ["FILE_BYTES", "Image", "Reading", "Unreadable", "can_read", "convert", "start_program"]

FILE_BYTES = 50 * 2**20
SECONDS = 30
CPU_SECONDS = 15
MEMORY_BYTES = 2**30
TOO_HARD = "It takes too much time or memory to read."

_CONVERTERS = Slots(3)


def can_read(name: str, media_type: str) -> bool:
    """Whether a file is worth downloading. Video, sound and archives are not."""
    return claimed_format(name, media_type) is not None


async def convert(
    data: bytes, *, name: str = "", media_type: str = "", charset: str = "", address: str = "", first_page: int = 1
) -> Reading:
    """The whole text, and pictures from `first_page` on. Links are relative to `address`. Raises `Unreadable`."""
    if len(data) > FILE_BYTES:
        raise Unreadable(f"It is over {FILE_BYTES // 2**20} MB.")
    file = {"name": name, "media_type": media_type, "charset": charset, "address": address, "first_page": first_page}
    job = {"file": file, "cpu_seconds": CPU_SECONDS, "memory_bytes": MEMORY_BYTES}
    async with _CONVERTERS.taken(asker.get()):
        output = io.BytesIO(await _run_converter(json.dumps(job).encode() + b"\n" + data))
    head = json.loads(output.readline())
    if "problem" in head:
        raise Unreadable(head["problem"])
    pictures = tuple(Image(output.read(size), kind, label) for size, kind, label in head["pictures"])
    return Reading(output.read().decode(), pictures, head["shape"], head["caveat"])


async def start_program(module: str) -> asyncio.subprocess.Process:
    """Starts a program of the `converter` package, in a process group of its own and without Behalf's environment."""
    command, folder = (sys.executable, "-E", "-s", "-m", module), Path(__file__).parent
    pipe, nowhere = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    # Some builds of Python do not start without it.
    environment = {name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"}
    return await asyncio.create_subprocess_exec(
        *command, cwd=folder, stdin=pipe, stdout=pipe, stderr=nowhere, env=environment, start_new_session=True
    )


async def _run_converter(given: bytes) -> bytes:
    process = await start_program("converter")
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
