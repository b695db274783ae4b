"""Presses on twenty everyday requests: python -m tests.benchmarks.presses

Each request has a new installation with the default settings, in which everyone may send email and read the web.
People press the widest button that fits, until nothing waits. The exit code is 1 if a request misses its aim.
"""

import argparse
import asyncio
import shutil
import sys
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from handlers.startup import manifest
from sandbox import Sandbox
from tests.benchmarks.everyday import REQUESTS
from tests.harness.app import FakeApp
from tests.harness.model import ScriptedModel
from tests.harness.office import Office
from tests.harness.process import Behalf, office_settings
from tests.web.site import Site

FILESYSTEM_SERVER = Path(__file__).parents[1] / "harness/node_modules/@modelcontextprotocol/server-filesystem"
# How the labels begin, widest first. Always allow is left out, since it changes the policy.
WIDEST_FIRST = (
    "Approve and tell",
    "Approve all",
    "Allow for this task",
    "Approve",
    "Send to approvers",
    "Continue in DM",
)


class Day:
    """Priya's office, with a web site and an app that a request may use."""

    def __init__(self, office, folder, site, app):
        self.office, self.folder, self.site, self.app = office, folder, site, app
        self.priya, self.mail = office.priya, office.slack.mail
        self.filesystem_server = [shutil.which("node"), FILESYSTEM_SERVER / "dist/index.js"]
        self.tomorrow = datetime.now(UTC).date() + timedelta(days=1)
        self.pressed = []

    async def ask(self, words, *turns, channel=None):
        self.office.model.on(words, *turns)
        # Every scripted call is one that was asked for. The reviewer's message holds the words too, so it comes last.
        self.office.model.on('{"request": ', *["yes"] * 20)
        await (self.office.mention(self.priya, channel, words) if channel else self.office.dm(self.priya, words))
        while button := self._widest(WIDEST_FIRST) or self._share():
            person, message, label = button
            self.pressed.append(label)
            assert len(self.pressed) < 12, message.plain
            await self.office.press(person, message, label)

    def _widest(self, beginnings):
        slack, maya = self.office.slack, self.office.maya
        for beginning in beginnings:
            for message in slack.bot_messages:
                if label := next((each for each in message.buttons if each.startswith(beginning)), None):
                    return maya if message.channel is slack.dm(maya) else self.priya, message, label
        return None

    def _share(self):
        """Whoever asked in a channel wants its thread to hear how it ended."""
        return None if any(each.startswith("Approve and tell") for each in self.pressed) else self._widest(["Share in"])


@asynccontextmanager
async def new_day():
    with TemporaryDirectory() as name:
        folder, url = Path(name), f"sqlite:///{name}/behalf.sqlite"
        async with Sandbox(manifest()) as slack, ScriptedModel() as model, Site() as site, FakeApp() as app:
            office = Office(slack, Behalf(folder, office_settings(slack, model, folder, url)), model, url)
            try:
                await office.start(BEHALF_PRIVATE_HOSTS="127.0.0.1")
                await office.grant_email()
                assert "Granted" in await office.slash(office.maya, "grant add web")
                yield Day(office, folder, site, app)
            finally:
                office.behalf.kill()
                office.db.close()


async def main(names):
    total, missed = 0, False
    for request, aim in REQUESTS:
        if names and request.__name__ not in names:
            continue
        async with new_day() as day:
            try:
                await request(day)
                verdict = "" if len(day.pressed) <= aim else " OVER ITS AIM"
            except AssertionError:
                verdict = " NOT DONE"
            print(f"{len(day.pressed)} (aim {aim}){verdict}  {request.__doc__}: {', '.join(day.pressed) or 'no press'}")
            if verdict:
                print(*(f"    > {each.plain!r}" for each in day.office.slack.bot_messages[-4:]), sep="\n")
            total, missed = total + len(day.pressed), missed or bool(verdict)
    print(f"{total} presses in all")
    return missed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="functions of tests/benchmarks/everyday.py; by default, all")
    sys.exit(asyncio.run(main(parser.parse_args().names)))
