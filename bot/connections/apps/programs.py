"""An MCP server that is a program of this machine, spoken to over its standard streams.

The SDK's own transport would hold a line of any length in memory.
"""

import asyncio
import os
import shlex
import shutil
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.client.stdio import get_default_environment
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from bot.errors import Problem
from bot.network import Buffer
from bot.wording import clip

Incoming = MemoryObjectReceiveStream[SessionMessage | Exception]
Outgoing = MemoryObjectSendStream[SessionMessage]

EXIT_SECONDS = 1
STDERR_BYTES = 1000


def anchored(words: list[str]) -> str:
    """The command as it is stored. It runs in an empty folder, so paths from this one are made whole."""
    program = shutil.which(words[0])
    if program is None:
        raise Problem(f"I can't find the program “{clip(words[0].partition('=')[0], 80)}”.")

    def whole(word: str) -> str:
        is_path = not word.startswith("-") and ("." in word or "/" in word) and os.path.exists(word)  # noqa: PTH110
        return str(Path(word).absolute()) if is_path else word

    return shlex.join([str(Path(program).absolute()), *map(whole, words[1:])])


@asynccontextmanager
async def started(
    command: str, variables: dict[str, str], stderr_end: bytearray
) -> AsyncIterator[tuple[Incoming, Outgoing]]:
    """It gets none of Behalf's environment but the likes of PATH, and a folder with no `.env` to pick up.

    `stderr_end` is kept filled with the end of what it writes to standard error.
    """
    with TemporaryDirectory(prefix="behalf-app-", ignore_cleanup_errors=True) as folder:
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            *shlex.split(command),
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env=get_default_environment() | variables,
            cwd=folder,
            start_new_session=True,
        )
        assert process.stdin and process.stdout and process.stderr
        heard, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outgoing, to_say = anyio.create_memory_object_stream[SessionMessage]()
        try:
            async with heard, incoming, outgoing, to_say, anyio.create_task_group() as tasks:
                tasks.start_soon(_listen, process.stdout, heard)
                tasks.start_soon(_speak, process.stdin, to_say)
                tasks.start_soon(_keep_end, process.stderr, stderr_end)
                yield incoming, outgoing
                tasks.cancel_scope.cancel()
        finally:
            with anyio.CancelScope(shield=True):
                await _end(process)


async def _listen(stdout: asyncio.StreamReader, heard: MemoryObjectSendStream[SessionMessage | Exception]) -> None:
    while True:
        # Some servers print their banner or their log among the messages.
        with Buffer() as buffer, suppress(ValueError):
            message = jsonrpc_message_adapter.validate_json(await _line(stdout, buffer), by_name=False)
            await heard.send(SessionMessage(message))
            # An idle program must not keep its last answer in memory.
            del message


async def _line(stdout: asyncio.StreamReader, buffer: Buffer) -> bytearray:
    line = bytearray()
    while not line.endswith(b"\n"):
        try:
            piece = await stdout.readuntil()
        except asyncio.LimitOverrunError as overrun:
            piece = await stdout.read(overrun.consumed)
        except asyncio.IncompleteReadError:
            raise ConnectionResetError from None
        await buffer.grow(len(piece))
        line += piece
    return line


async def _speak(stdin: asyncio.StreamWriter, to_say: MemoryObjectReceiveStream[SessionMessage]) -> None:
    async for each in to_say:
        stdin.write(f"{each.message.model_dump_json(by_alias=True, exclude_unset=True)}\n".encode())
        await stdin.drain()


async def _keep_end(stderr: asyncio.StreamReader, stderr_end: bytearray) -> None:
    while chunk := await stderr.read(2**16):
        stderr_end[:] = (stderr_end + chunk)[-STDERR_BYTES:]


async def _end(process: asyncio.subprocess.Process) -> None:
    assert process.stdin and process.stdout and process.stderr
    process.stdin.close()
    with anyio.move_on_after(EXIT_SECONDS):
        await process.wait()
    # The whole group, since `npx` and `uvx` start the real server as their child.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    with anyio.move_on_after(EXIT_SECONDS):
        await process.stdout.read()
        await process.stderr.read()
        await process.wait()
