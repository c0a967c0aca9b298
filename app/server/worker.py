"""A gunicorn worker in which waiting for a client costs a socket and no thread.

The `gthread` worker reads and writes in its threads, so a few dozen stalled clients stop it. The event loop of the ASGI
worker does not mind them, but it never drops them, and waits for idle ones when it stops. This adds both.
"""

import asyncio
import os
import resource
import signal
import time
from typing import Any

from gunicorn.asgi.protocol import ASGIProtocol
from gunicorn.workers.gasgi import ASGIWorker

PATIENCE_SECONDS = 75  # Longer than proxies keep idle connections, so that they are the side that closes.
MIN_BYTES_PER_SECOND = 10_000  # What a request must average once the patience is used up.
MAX_CONNECTIONS = 2000
SPARE_FILES = 500  # For the database, uploads, and connections that are accepted before others are dropped.
PARTING_SECONDS = 1  # When stopping: an idle client may be sending its next request already.
TICK_SECONDS = 0.25


class Connection(ASGIProtocol):  # type: ignore[misc]
    stalled_since: float  # Each byte that arrives moves it forward a little.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.renew()
        self.worker.admit(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self.worker.connections.discard(self)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self.stalled_since = min(time.monotonic(), self.stalled_since + len(data) / MIN_BYTES_PER_SECOND)
        super().data_received(data)
        if not self.waits_for_client:
            self.renew()

    def resume_writing(self) -> None:
        self.renew()
        super().resume_writing()

    def renew(self) -> None:
        self.stalled_since = time.monotonic()

    @property
    def is_idle(self) -> bool:
        return self._current_request is None and not self.transport.get_write_buffer_size()

    @property
    def waits_for_client(self) -> bool:
        is_receiving = self._current_request is None or not (self._callback_parser.is_complete or self._reading_paused)
        return is_receiving or self.transport.get_write_buffer_size() > 0

    def drop(self) -> None:
        self.worker.connections.discard(self)
        self.transport.abort()


class Worker(ASGIWorker):  # type: ignore[misc]
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.connections: set[Connection] = set()
        self.capacity = _allow_files(MAX_CONNECTIONS + SPARE_FILES) - SPARE_FILES

    def admit(self, connection: Connection) -> None:
        """At capacity the most stalled client makes room, so stalled ones cannot keep a new one out."""
        self.connections.add(connection)
        if len(self.connections) > self.capacity:
            min((each for each in self.connections if each.waits_for_client), key=lambda c: c.stalled_since).drop()

    async def _serve(self) -> None:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])  # The master held it across the fork.
        [listener] = self.sockets
        server = await self.loop.create_server(lambda: Connection(self), sock=listener.sock, backlog=self.cfg.backlog)
        while self.alive and self.ppid == os.getppid():
            await self._tick(idle_seconds=self.cfg.keepalive)
        self.alive: bool = False  # Every answer now closes its connection.
        server.close()
        give_up_at = time.monotonic() + self.cfg.graceful_timeout
        while self.nr_conns and not self._quick_shutdown and time.monotonic() < give_up_at:
            await self._tick(idle_seconds=PARTING_SECONDS)

    async def _tick(self, idle_seconds: float) -> None:
        await asyncio.sleep(TICK_SECONDS)
        self.notify()
        present = time.monotonic()
        for connection in list(self.connections):
            if not connection.waits_for_client:
                connection.renew()
            elif present - connection.stalled_since > (idle_seconds if connection.is_idle else self.cfg.keepalive):
                connection.drop()


def _allow_files(wanted: int) -> int:
    """How many of them this process may open. The usual limit is 1,024, and may be raised."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))
    return allowed
