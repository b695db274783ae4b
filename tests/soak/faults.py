"""What goes wrong during a soak, and when. The sleeps here only pace the faults."""

import asyncio
from functools import partial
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
    "users.info",
]
SLACK_RATE = 0.01
"""For each of 429, 500, and 500 after the call has taken effect."""
MODEL_RATE = 0.01
"""For each of 429 and 500."""
AWAY_SECONDS = 20
"""Long enough for the other replica to take over."""
START_SECONDS = 60


class Faults:
    def __init__(self, slack, model, cluster, replicas, random, injected):
        self._slack = slack
        self._model = model
        self._cluster = cluster
        self._replicas = replicas
        self._random = random
        self._injected = injected
        self._errors = []
        self._killed = WeakSet()

    def plan(self, requests, kills):
        """Each fault, by the number of the request that it comes with. With no kills there are none."""
        rare = {3: self._kill_for_long, 5: self._kill_with_the_database}
        faults = [rare.get(number % 20, self._kill) for number in range(kills)]
        faults += [self._drop_sockets] * -(-kills // 5) + [self._restart_database] * -(-kills // 10)
        self._random.shuffle(faults)
        assert len(faults) < requests, "Ask for more requests, or fewer kills"
        marks = (requests * (number + 1) // (len(faults) + 1) for number in range(len(faults)))
        return {mark: partial(self._inject, fault) for mark, fault in zip(marks, faults, strict=True)}

    def begin_errors(self):
        for method in SLACK_METHODS:
            for status, after in ((429, False), (500, False), (500, True)):
                when = partial(self._strikes, f"{status} from Slack", SLACK_RATE)
                self._errors.append(self._slack.fail(method, status=status, after=after, times=None, when=when))
        self._model.failure = lambda: next(
            (status for status in (429, 500) if self._strikes(f"{status} from the model", MODEL_RATE)), None
        )

    def end_errors(self):
        for error in self._errors:
            error.clear()

    async def revive(self):
        """Start whichever replica is down, as a supervisor would."""
        for replica in self._replicas:
            if not (replica.server and replica.server.is_alive()):
                self._injected["exits without a kill"] += bool(replica.server) and replica.server not in self._killed
                replica.start()
        await self._slack.until(lambda: all(each.is_ready for each in self._replicas), START_SECONDS)

    def _strikes(self, name, rate, _arguments=None):
        strikes = self._random.random() < rate
        self._injected[name] += strikes
        return strikes

    async def _inject(self, fault):
        await asyncio.sleep(self._random.uniform(0, 0.3))
        await fault()
        await self.revive()

    async def _kill(self):
        self._injected["kills"] += 1
        replica = self._random.choice(self._replicas)
        replica.kill()
        self._killed.add(replica.server)

    async def _kill_for_long(self):
        await self._kill()
        await asyncio.sleep(AWAY_SECONDS)

    async def _kill_with_the_database(self):
        await self._restart_database(meanwhile=self._kill)

    async def _restart_database(self, meanwhile=None):
        self._injected["database restarts"] += 1
        await asyncio.to_thread(self._cluster.stop)
        try:
            await (meanwhile() if meanwhile else asyncio.sleep(self._random.uniform(0, 1)))
        finally:
            await asyncio.to_thread(self._cluster.start)

    async def _drop_sockets(self):
        self._injected["dropped sockets"] += 1
        await self._slack.drop_socket()
        await self._slack.until(lambda: self._slack.connections >= len(self._replicas), START_SECONDS)
