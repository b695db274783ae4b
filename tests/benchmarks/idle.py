"""What a server costs while nobody asks, and the time of `behalf --help`: python -m tests.benchmarks.idle"""

import asyncio
import statistics
import subprocess
import sys
import timeit

import psutil

from tests.benchmarks.contender import MACHINE, contender

IDLE_SECONDS = 30


async def idle():
    async with contender() as bot:
        await bot.warm_up()
        before = bot.cpu()
        await asyncio.sleep(IDLE_SECONDS)
        share, memory = (bot.cpu() - before) / IDLE_SECONDS, psutil.Process(bot.process.pid).memory_info().rss
    print(f"Idle for {IDLE_SECONDS} s, after some requests: {memory / 1e6:.0f} MB, {share:.1%} of a core")


def ask_for_help():
    subprocess.run([sys.executable, "-m", "handlers", "--help"], check=True, capture_output=True)


if __name__ == "__main__":
    print(MACHINE)
    print(f"behalf --help: {statistics.median(timeit.repeat(ask_for_help, number=1, repeat=11)):.2f} s")
    asyncio.run(idle())
