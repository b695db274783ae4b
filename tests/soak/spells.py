"""Faults that last a while: an outage of Slack, Slack's rate limits, and a full disk."""

import asyncio
import resource
from contextlib import asynccontextmanager, suppress
from functools import partial

import aiohttp

from sandbox.api.faults import EVERY_METHOD
from tests.soak.programs import origin_of

OUTAGE = [
    {"error": "service_unavailable", "status": 503},
    {"drop": True},
    {"error": "team_added_to_org"},
    {"error": "org_login_required"},
]
"""In an outage, each call meets one of these."""
RECOVERY_SECONDS = 20
GATHERING_SECONDS = 0.5
CAN_FILL_THE_DISK = hasattr(resource, "prlimit")


class Cue:
    """Left to chance, a spell would seldom begin just as a card is approved, a huddle ends or the model answers.

    So whoever is about to take such a step waits here while a spell is being made ready.
    """

    def __init__(self):
        self._given = asyncio.Event()
        self._given.set()
        self._is_awaited = asyncio.Event()

    async def wait(self):
        self._is_awaited.set()
        await self._given.wait()

    async def gather(self):
        """Those who wait go on when the caller next yields."""
        self._given.clear()
        self._is_awaited.clear()
        # The servers may still be getting over the last fault, and a spell that finds them idle shows nothing.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._is_awaited.wait(), RECOVERY_SECONDS)
        await asyncio.sleep(GATHERING_SECONDS)
        self._given.set()


class Spells:
    def __init__(self, slack, servers, cue, random, injected):
        self.is_on = False
        self.ready_on_a_full_disk = []
        self.dropped_calls = []
        self._slack = slack
        self._servers = servers
        self._cue = cue
        self._random = random
        self._injected = injected
        self._is_slack_down = False
        for number, failure in enumerate(OUTAGE):
            slack.fail(EVERY_METHOD, times=None, when=partial(self._meets, failure, len(OUTAGE) - number), **failure)

    async def outage(self, seconds, meanwhile=None):
        """Events and clicks still arrive, but no call to Slack gets through."""
        async with self._spell("Slack outages", seconds):
            self._is_slack_down = True
            await asyncio.sleep(seconds / 2)
            if meanwhile:
                await meanwhile()
            await asyncio.sleep(seconds / 2)
            self._is_slack_down = False

    async def rate_limits(self, seconds):
        async with self._spell("spells of rate limits", seconds):
            self._slack.settings.rate_limits = True
            await asyncio.sleep(seconds)
            self._slack.settings.rate_limits = False

    async def full_disk(self, seconds):
        """The kernel refuses the server every write to a file, which on SQLite includes the database."""
        [behalf] = self._servers
        limit = partial(resource.prlimit, behalf.server.pid, resource.RLIMIT_FSIZE)
        async with self._spell("full disks", seconds):
            usual = limit((0, limit()[1]))
            await asyncio.sleep(seconds)
            async with aiohttp.request("GET", f"{origin_of(behalf)}/readyz") as response:
                self.ready_on_a_full_disk.append(response.status)
            limit(usual)

    @asynccontextmanager
    async def _spell(self, name, seconds):
        await self._cue.gather()
        self._injected[name] += 1
        self._injected[f"{name}, seconds"] += round(seconds)
        self.is_on = True
        yield
        self.is_on = False

    def _meets(self, failure, one_in, arguments):
        meets = self._is_slack_down and self._random.randrange(one_in) == 0
        if meets and "drop" in failure:
            self.dropped_calls.append(arguments)
        return meets
