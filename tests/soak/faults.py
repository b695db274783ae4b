"""What goes wrong during a soak, and when. The sleeps here only pace the faults."""

import asyncio
import time
from functools import partial
from itertools import cycle, islice
from weakref import WeakSet

SLACK_METHODS = [
    "apps.connections.open",
    "chat.delete",
    "chat.postMessage",
    "chat.update",
    "conversations.history",
    "conversations.info",
    "conversations.members",
    "conversations.open",
    "conversations.replies",
    "files.completeUploadExternal",
    "files.getUploadURLExternal",
    "files.info",
    "upload",
    "users.info",
]
SLACK_RATE = 0.01
"""For each of 429, 500, and 500 after the call has taken effect."""
MODEL_RATE = 0.01
"""For each of 429 and 500."""
AWAY_SECONDS = 20
"""Long enough for the other replica to take over."""
START_SECONDS = 60
SPELL_SHARES = (1, 1 / 24, 1 / 4, 1 / 12, 1 / 60)
"""The lengths of one kind of spell, as shares of its longest."""
LONGEST_FULL_DISK_SECONDS = 30
LONGEST_RATE_LIMITS_SECONDS = 60


class Faults:
    def __init__(self, slack, model, cluster, servers, spells, random, injected):
        """With no `cluster`, the database is SQLite."""
        self.crashes = []
        self.calls_given_500 = []
        self._slack = slack
        self._model = model
        self._cluster = cluster
        self._servers = servers
        self._spells = spells
        self._random = random
        self._injected = injected
        self._errors = []
        self._killed = WeakSet()

    def plan(self, requests, kills, outage):
        """Each fault, by the number of the request that it comes with. With no kills there are none."""

        def one_for(each):
            return -(-kills // each)

        def lengths(longest):
            return [share * min(longest, outage) for share in islice(cycle(SPELL_SHARES), one_for(10))]

        spells = self._spells
        rare = {7: partial(spells.outage, outage / 12, meanwhile=self._kill)}
        faults = [partial(spells.outage, seconds) for seconds in lengths(outage)]
        faults += [partial(spells.rate_limits, min(outage, LONGEST_RATE_LIMITS_SECONDS))] * (kills // 40)
        faults += [self._drop_sockets] * one_for(5)
        if self._cluster:
            rare |= {3: self._kill_for_long, 5: self._kill_with_the_database}
            faults += [self._restart_database] * one_for(10)
        else:
            faults += [partial(spells.full_disk, seconds) for seconds in lengths(LONGEST_FULL_DISK_SECONDS)]
        faults += [rare.get(number % 20, self._kill) for number in range(kills)]
        self._random.shuffle(faults)
        assert len(faults) < requests, "Ask for more requests, or fewer kills"
        marks = (requests * (number + 1) // (len(faults) + 1) for number in range(len(faults)))
        return {mark: partial(self._inject, fault) for mark, fault in zip(marks, faults, strict=True)}

    def begin_errors(self):
        for method in SLACK_METHODS:
            for status, after in ((429, False), (500, False), (500, True)):
                when = partial(self._strikes_slack, status)
                self._errors.append(self._slack.fail(method, status=status, after=after, times=None, when=when))
        self._model.failure = lambda: next(
            (status for status in (429, 500) if self._strikes(f"{status} from the model", MODEL_RATE)), None
        )

    def end_errors(self):
        for error in self._errors:
            error.clear()

    async def revive(self):
        """Start whichever server is down, as a supervisor would."""
        for behalf in self._servers:
            if not (behalf.server and behalf.server.is_alive()):
                self._injected["exits without a kill"] += bool(behalf.server) and behalf.server not in self._killed
                behalf.start()
        await self._slack.until(lambda: all(each.is_ready for each in self._servers), START_SECONDS)

    def _strikes_slack(self, status, arguments):
        strikes = self._strikes(f"{status} from Slack", SLACK_RATE)
        if strikes and status == 500:
            self.calls_given_500.append(arguments)
        return strikes

    def _strikes(self, name, rate):
        strikes = self._random.random() < rate
        self._injected[name] += strikes
        return strikes

    async def _inject(self, fault):
        await fault()
        await self.revive()

    async def _let_work_begin(self):
        await asyncio.sleep(self._random.uniform(0, 0.3))

    async def _kill(self):
        await self._let_work_begin()
        self._injected["kills"] += 1
        behalf = self._random.choice(self._servers)
        self.crashes.append(time.monotonic())
        behalf.kill()
        self._killed.add(behalf.server)

    async def _kill_for_long(self):
        await self._kill()
        await asyncio.sleep(AWAY_SECONDS)

    async def _kill_with_the_database(self):
        await self._restart_database(meanwhile=self._kill)

    async def _restart_database(self, meanwhile=None):
        await self._let_work_begin()
        self._injected["database restarts"] += 1
        self.crashes.append(time.monotonic())
        await asyncio.to_thread(self._cluster.stop)
        self.crashes.append(time.monotonic())
        try:
            await (meanwhile() if meanwhile else asyncio.sleep(self._random.uniform(0, 1)))
        finally:
            await asyncio.to_thread(self._cluster.start)

    async def _drop_sockets(self):
        await self._let_work_begin()
        self._injected["dropped sockets"] += 1
        await self._slack.drop_socket()
        await self._slack.until(lambda: self._slack.connections >= len(self._servers), START_SECONDS)
