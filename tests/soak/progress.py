"""A line now and then, so that a long soak shows whether it is slowing down or swelling."""

import sys
import time

import psutil


class Progress:
    def __init__(self, name, requests, servers, injected):
        self._name = name
        self._requests = requests
        self._servers = servers
        self._injected = injected
        self._began = self._last_at = time.monotonic()
        self._last_asked = 0

    def show(self, asked):
        now = time.monotonic()
        rate = (asked - self._last_asked) / (now - self._last_at)
        self._last_asked, self._last_at = asked, now
        pids = [None, *(each.server.pid for each in self._servers if each.server.is_alive())]
        driver, *servers = (psutil.Process(pid).memory_info().rss // 2**20 for pid in pids)
        print(
            f"{self._name}: {asked} of {self._requests} asked in {now - self._began:.0f} s, "
            f"lately {rate:.1f} a second; {self._injected['kills']} kills; {driver} MB here, {servers} in the servers",
            file=sys.stderr,
        )
