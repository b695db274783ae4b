"""Runs a model's code in a capped process of its own, which can ask for attachments and for nothing else."""

import asyncio
import json
import os
import signal
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any, Protocol

from bot.errors import Problem
from bot.reading import start_program
from bot.slots import Slots, asker


@dataclass(frozen=True)
class Limits:
    code_seconds: int = 10
    code_bytes: int = 512 * 2**20
    seconds: int = 60
    """For the whole call, with the reading and writing of files."""
    bytes: int = 2**30
    printed_characters: int = 1_000_000
    files: int = 10
    file_bytes: int = 25 * 2**20


LIMITS = Limits()
_RUNNERS = Slots(3)


@dataclass(frozen=True)
class Given:
    text: str
    data: bytes = b""
    caveat: str = ""
    is_exact: bool = False
    """It is a table that Behalf wrote from typed values."""


class Files(Protocol):
    async def read(self, name: str, *, with_data: bool) -> Given:
        """A `Problem` becomes an error in the code."""

    async def name_for(self, wanted: str) -> str:
        """The name under which a new file is kept."""


class NoFiles:
    async def read(self, name: str, *, with_data: bool) -> Given:
        raise Problem("There is no such attachment.")

    async def name_for(self, wanted: str) -> str:
        return wanted


@dataclass(frozen=True)
class MadeFile:
    name: str
    shape: str
    advice: str
    text: str
    data: bytes | None


@dataclass(frozen=True)
class Outcome:
    error: str = ""
    printed: str = ""
    notes: str = ""
    """What the tables held, and what was assumed or left out in reading them."""
    files: tuple[MadeFile, ...] = ()


async def run_code(code: str, files: Files, zone: str = "UTC", limits: Limits = LIMITS) -> Outcome:
    async with _RUNNERS.taken(asker.get()):
        process = await start_program("converter.computing")
        try:
            async with asyncio.timeout(limits.seconds):
                return await _serve(process, {"code": code, "zone": zone, "limits": asdict(limits)}, files)
        except TimeoutError:
            return Outcome(f"TimeoutError: With its files, it took over the limit of {limits.seconds} seconds.")
        except (asyncio.IncompleteReadError, ConnectionError):
            return Outcome("It crashed the interpreter, probably for lack of memory.")
        finally:
            # The interpreter is a child of that process, and shares its group.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.communicate()


async def _serve(process: asyncio.subprocess.Process, job: dict[str, Any], files: Files) -> Outcome:
    to, back = process.stdin, process.stdout
    assert to and back

    async def exchange(head: dict[str, Any], *pieces: bytes) -> dict[str, Any]:
        for piece in (json.dumps(head | {"sizes": list(map(len, pieces))}).encode() + b"\n", *pieces):
            to.write(piece)
            await to.drain()
        return dict(json.loads(await back.readuntil()))

    said = await exchange(job)
    while "ask" in said:
        if said["ask"] == "name":
            said = await exchange({"name": await files.name_for(said["name"])})
            continue
        try:
            given = await files.read(said["name"], with_data=said["with_data"])
        except Problem as problem:
            said = await exchange({"problem": str(problem)})
        else:
            said = await exchange({"caveat": given.caveat, "is_exact": given.is_exact}, given.text.encode(), given.data)
    error, printed, notes, *contents = [await back.readexactly(size) for size in said["sizes"]]
    made = (
        MadeFile(file["name"], file["shape"], file["advice"], text.decode(), data or None)
        for file, text, data in zip(said["files"], contents[::2], contents[1::2], strict=True)
    )
    return Outcome(error.decode(), printed.decode(), notes.decode(), tuple(made))
