"""Limits on a driver's socket, for libpq, which has none: it waits for ever, and buffers whatever it is sent."""

import os
import selectors
import socket
import threading
import time
from contextlib import suppress


class SocketProxy:
    """Passes bytes between the driver and the server, until either side closes or a limit is reached."""

    def __init__(self, descriptor: int, *, seconds: float, max_bytes: int) -> None:
        self._deadline = time.monotonic() + seconds
        self._bytes_left = max_bytes
        server = socket.socket(fileno=os.dup(descriptor))
        stand_in, driver = socket.socketpair()
        with stand_in:
            stand_in.setblocking(False)
            os.dup2(stand_in.fileno(), descriptor, inheritable=False)
        threading.Thread(target=self._pass_on, args=(driver, server), name="database-proxy", daemon=True).start()

    @property
    def has_passed_too_much(self) -> bool:
        return self._bytes_left < 0

    def _pass_on(self, driver: socket.socket, server: socket.socket) -> None:
        with driver, server, selectors.DefaultSelector() as selector, suppress(OSError):
            selector.register(driver, selectors.EVENT_READ, (driver, server))
            selector.register(server, selectors.EVENT_READ, (server, driver))
            while not self.has_passed_too_much and (seconds_left := self._deadline - time.monotonic()) > 0:
                for key, _ in selector.select(seconds_left):
                    source, sink = key.data
                    if not (chunk := source.recv(2**16)):
                        return
                    self._bytes_left -= len(chunk)
                    sink.settimeout(seconds_left)
                    sink.sendall(chunk)
