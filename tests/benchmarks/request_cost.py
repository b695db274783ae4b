"""CPU and time per request, beside a bare bot: python -m tests.benchmarks.request_cost

A request is a mention, two turns of an instant model and one change. Each bot is a process of its own, and
they take turns in rounds, so that both meet the same noise.
"""

import argparse
import asyncio
import os
import platform
import statistics
import sys
import tempfile
import time
from contextlib import asynccontextmanager

import psutil

from handlers.startup import manifest
from sandbox import Sandbox
from tests.harness.model import ScriptedModel, task
from tests.harness.process import without_settings

WARM_UP = 30


class Contender:
    def __init__(self, slack, model, process):
        self.slack, self.model, self.process = slack, model, process
        self.cpu_seconds = []
        self.answer_seconds = []

    async def ask(self):
        """The seconds from the mention to the answer."""
        slack = self.slack
        self.model.on("add a task", task("Write the release notes"))
        self.model.prompts.clear()
        seen, start = len(slack.calls), time.perf_counter()
        await slack.say(slack.people["priya"], slack.channels["launch"], "@Behalf add a task")
        posted = await slack.until(lambda: [args for name, args in slack.calls[seen:] if name == "chat.postMessage"])
        elapsed = time.perf_counter() - start
        assert "Created general-" in posted[0]["text"], posted
        assert len(self.model.prompts) == 2
        return elapsed

    async def round(self, requests):
        before = self._cpu()
        self.answer_seconds += [await self.ask() for _ in range(requests)]
        self.cpu_seconds.append((self._cpu() - before) / requests)

    def _cpu(self):
        times = self.process.cpu_times()
        return times.user + times.system


@asynccontextmanager
async def contender(*command, database_url=None):
    async with Sandbox(manifest()) as slack, ScriptedModel() as model:
        with tempfile.TemporaryDirectory() as folder:
            env = without_settings(os.environ) | {
                "SLACK_BOT_TOKEN": slack.bot_token,
                "SLACK_APP_TOKEN": slack.app_token,
                "SLACK_API_URL": slack.api_url,
                "BEHALF_MODEL": "scripted",
                "BEHALF_MODEL_URL": model.url,
                "BEHALF_DATABASE_URL": database_url or "",
                "BEHALF_PORT": "0",
                "PYDANTIC_AI_NO_VERSION_CHECK": "1",
                "PYDANTIC_AI_NO_BANNER": "1",
                "PYTHONPATH": os.pathsep.join(sys.path),
            }
            process = await asyncio.create_subprocess_exec(sys.executable, "-m", *command, env=env, cwd=folder)
            try:
                await slack.until(lambda: slack.connected, timeout=60)
                bot = Contender(slack, model, psutil.Process(process.pid))
                for _ in range(WARM_UP):
                    await bot.ask()
                yield bot
            finally:
                process.kill()
                await process.wait()


def figures(bot):
    """CPU as the median of the rounds, then the median and 95th percentile of the time, in milliseconds."""
    cuts = statistics.quantiles(bot.answer_seconds, n=20)
    return [1000 * seconds for seconds in (statistics.median(bot.cpu_seconds), cuts[9], cuts[18])]


async def main(args):
    async with (
        contender("tests.benchmarks.bare_bot") as bare,
        contender("handlers", "serve", database_url=args.database_url) as behalf,
    ):
        for _ in range(args.rounds):
            for bot in (bare, behalf):
                await bot.round(args.requests)

    machine = f"Python {platform.python_version()}, {os.cpu_count()} cores"
    print(f"\n{args.rounds} rounds of {args.requests} requests; {machine}")
    print(f"{'':10}{'CPU ms':>10}{'median ms':>12}{'p95 ms':>10}")
    ratios = [ours / theirs for ours, theirs in zip(figures(behalf), figures(bare), strict=True)]
    for name, (cpu, median, p95) in {"Bare bot": figures(bare), "Behalf": figures(behalf), "Ratio": ratios}.items():
        print(f"{name:10}{cpu:10.2f}{median:12.2f}{p95:10.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--requests", type=int, default=100)
    parser.add_argument("--database-url", help="an empty PostgreSQL database; its server's CPU is not counted")
    asyncio.run(main(parser.parse_args()))
