"""The installed `behalf demo` command, run as a newcomer would run it."""

import asyncio
import os
import re
import sysconfig
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.harness.process import Finished, without_settings

BEHALF = Path(sysconfig.get_path("scripts"), "behalf")
START_SECONDS = 60
STOP_SECONDS = 10


@dataclass(frozen=True)
class Demo:
    process: asyncio.subprocess.Process
    url: str

    async def stop(self, signal):
        """The output is all that followed the address."""
        self.process.send_signal(signal)
        output, _ = await asyncio.wait_for(self.process.communicate(), STOP_SECONDS)
        return Finished(self.process.returncode, output.decode())


@asynccontextmanager
async def running_demo(folder, **settings):
    """`folder` is both where it runs and where it keeps its temporary data."""
    env = without_settings(os.environ) | {"BEHALF_PORT": "0", "TMPDIR": str(folder)} | settings
    process = await asyncio.create_subprocess_exec(
        BEHALF, "demo", cwd=folder, env=env, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.STDOUT
    )
    try:
        yield Demo(process, await asyncio.wait_for(_address(process.stdout), START_SECONDS))
    finally:
        if process.returncode is None:
            process.kill()
            await process.communicate()


async def _address(output):
    first_line = await output.readline()
    found = re.fullmatch(r"Open (http://\S+)\n", first_line.decode())
    assert found, first_line.decode()
    return found[1]
